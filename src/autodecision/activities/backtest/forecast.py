"""One forecast. It reads the question as posed, and never the answer key."""

from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.signatures.backtest import (
    FORECAST,
    KEEP_FORECASTS,
    Forecast,
    ForecastTerms,
    QuestionResult,
    forecast_seat,
)
from autodecision.analysis.backtest.selection import without_addresses
from autodecision.analysis.tokens import count_tokens
from autodecision.calls.stored import stored_reply
from autodecision.prompts.compose import compose
from autodecision.schemas.backtest import ATTEMPTS, POSED, ForecastReply, Posed
from autodecision.schemas.models import Model
from autodecision.schemas.runs import STATE
from autodecision.schemas.steps import Nothing, place_of
from autodecision.store.members import member_config
from autodecision.store.runs import RunFolder

_SMALL_MODEL_TOKENS = 200


@implements(FORECAST)
async def forecast(step: StepContext, terms: ForecastTerms) -> Forecast:
    posed, config = await step.folder.load(POSED.at(number=terms.number)), step.config
    seated = {persona.id: (position, persona) for position, persona in enumerate(config.personas)}
    position, persona = seated.get(terms.persona or "", (0, None))
    model = config.casting.seat(persona.id, position) if persona else config.casting.models[0]
    first = await _first_round(step, terms.number) if terms.second_round else {}
    prompt = compose(
        "backtest/forecast",
        posed=posed,
        background=_fitting(posed.material, model),
        analysis=await _analysis(step, posed) if persona else "",
        persona=persona,
        summary="\n".join(sorted(f"{each.probability}%: {each.reason}" for each in first.values())),
        own=first[persona.id].probability if persona and persona.id in first else None,
    )
    reply = await step.models.ask(model, prompt, ForecastReply, max_tokens=3000)
    return Forecast(probability=reply.probability / 100)


@implements(KEEP_FORECASTS)
async def keep_forecasts(step: StepContext, result: QuestionResult) -> Nothing:
    await step.folder.save(ATTEMPTS.at(number=result.number), result.attempts)
    return Nothing()


async def _first_round(step: StepContext, number: int) -> dict[str, ForecastReply]:
    replies = {}
    for persona in step.config.personas:
        seat = forecast_seat(ForecastTerms(number=number, persona=persona.id))
        call = place_of(FORECAST.name, seat=seat)
        if reply := await stored_reply(step.folder, call, ForecastReply):
            replies[persona.id] = reply
    return replies


async def _analysis(step: StepContext, posed: Posed) -> str:
    if posed.decision is None:
        return ""
    member = await member_config(step.folder, posed.decision)
    state = await RunFolder(step.folder.store, member.name).load(STATE)
    return without_addresses("\n".join(state.summary))


def _fitting(material: str, model: Model) -> str:
    room, length = (
        _SMALL_MODEL_TOKENS if model.small else model.context_tokens // 2,
        count_tokens(material),
    )
    if length <= room:
        return material
    return f"{material[: len(material) * room // length]}… (the rest is left out for length)"

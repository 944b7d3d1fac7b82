"""Estimates which calls a run will make, and what they will cost."""

from collections.abc import Sequence

from autodecision.analysis.text.tokens import MODEL_EFFORT, thinking_tokens
from autodecision.schemas.models import Model, ModelEffort, Spend, Usage
from autodecision.schemas.requests import PlannedPhase, Preview, PreviewedPhase
from autodecision.schemas.runs import RunConfig

# Caching and short replies at one end; long replies, repairs and all the thinking at the other.
_LOW, _HIGH = 0.5, 2.0
_ROLES_WITHOUT_THINKING = ("extractor", "tribunal")
_TURN_OUTPUT_TOKENS, _TURN_RESULT_TOKENS = 1000, 3000


def preview(config: RunConfig, phases: Sequence[PlannedPhase]) -> Preview:
    assignment, total, thinking = config.casting, Spend(), Spend()
    effort = MODEL_EFFORT[config.policy.contract.effort]
    called: dict[str, list[str]] = {}
    turns: list[Spend] = []
    further: list[Spend] = []
    seats = [persona.id for persona in config.personas] or [""]
    for phase in phases:
        models = [
            assignment.role(phase.role) if phase.role else assignment.seat(seats[n % len(seats)], n)
            for n in range(phase.calls)
        ]
        usage = Usage(
            input_tokens=phase.input_tokens,
            output_tokens=phase.output_tokens,
            searches=phase.searches,
        )
        total = sum((model.cost(usage) for model in models), total)
        thinking = sum((_most_thinking(model, phase, effort) for model in models), thinking)
        most = phase.look_up_turns.get(config.policy.contract.effort, 0)
        turns += [cost for model in models for cost in _look_up_turns(model, phase, most)]
        further += [model.cost(usage) for model in models] * phase.further_calls
        called.setdefault(phase.phase, []).extend(model.id for model in models)
    rows = [
        PreviewedPhase(phase=name, calls=len(ids), models=list(dict.fromkeys(ids)))
        for name, ids in called.items()
        if ids
    ]
    usd = total.known_usd
    return Preview(
        protocol=config.protocol,
        phases=rows,
        calls=sum(row.calls for row in rows),
        look_up_turns=len(turns),
        models=list(dict.fromkeys(model for row in rows for model in row.models)),
        search=config.search,
        cost_expected_usd=None if usd is None else round(usd, 4),
        cost_low_usd=None if usd is None else round(usd * _LOW, 4),
        cost_high_usd=None
        if usd is None
        else round(usd * _HIGH + sum([*turns, *further], thinking).usd, 4),
        max_cost_usd=config.policy.limit.usd,
    )


def _look_up_turns(model: Model, phase: PlannedPhase, most: int) -> list[Spend]:
    """Returns each turn's cost. A turn sends the prompt again, with all the results so far."""
    turns = most if model.profile.looks_up else 0
    sent = (phase.input_tokens + n * _TURN_RESULT_TOKENS for n in range(1, turns + 1))
    return [model.cost(Usage(input_tokens=n, output_tokens=_TURN_OUTPUT_TOKENS)) for n in sent]


def _most_thinking(model: Model, phase: PlannedPhase, effort: ModelEffort) -> Spend:
    thinks = phase.searches > 0 or phase.role not in _ROLES_WITHOUT_THINKING
    tokens = thinking_tokens(model, effort, thinking=thinks)
    return model.cost(Usage(output_tokens=min(tokens, model.max_output_tokens)))

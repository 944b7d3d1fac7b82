"""Pre-flight and framing, in one call."""

from autodecision.activities.attached import load_documents, over_documents
from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.signatures.debate import FRAME_DEBATE, FramedDebate, Reframing
from autodecision.analysis.debate.framing import framing_of, names_a_choice, research_angles
from autodecision.analysis.material import fitted, room_for_text
from autodecision.analysis.tokens import reply_tokens
from autodecision.prompts.compose import compose
from autodecision.schemas.debate import DEBATE_FRAMING, FramingReply

_CONTEXT_TOKENS = 12_000


@implements(FRAME_DEBATE)
async def frame_debate(step: StepContext, reframing: Reframing) -> FramedDebate:
    model, topic = step.config.casting.role("planner"), reframing.topic or step.config.question
    documents = await load_documents(step.folder, step.config)
    room = min(room_for_text(model), _CONTEXT_TOKENS)
    context, _ = await over_documents(step.config, lambda: fitted(documents, topic, room))
    reply = await step.models.ask(
        model,
        compose("debate/frame", topic=topic, context=context, small=model.small),
        FramingReply,
        max_tokens=reply_tokens(model, 3000),
        thinking=False,
    )
    framing = framing_of(topic, reply, small=model.small)
    await step.folder.save(DEBATE_FRAMING, framing)
    own_words = step.config.question if reframing.suggested else topic
    return FramedDebate(
        angles=research_angles(framing, own_words, saw_documents=bool(documents)),
        reservation=framing.reservation,
        turned_back=reply.topic_kind != "choice",
        names_a_choice=names_a_choice(topic),
        better_topic=reply.better_topic[:500],
    )

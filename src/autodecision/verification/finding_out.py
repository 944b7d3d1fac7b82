"""Checks what a run found against its replies, and what it was told against its gates' answers."""

from autodecision.activities.loop.find_out import answered_in
from autodecision.analysis.council.finding_out import estimable, findings_in
from autodecision.analysis.council.open_items import open_items
from autodecision.calls.stored import stored_reply
from autodecision.schemas.case import Case
from autodecision.schemas.loop.finding_out import ANSWERED, SOUGHT, FindOutReply, Round
from autodecision.schemas.loop.picture import Picture
from autodecision.schemas.loop.steps import FIND_OUT, questions_gate_id
from autodecision.schemas.steps import place_of
from autodecision.store.case import load_case
from autodecision.store.finding_out import load_rounds
from autodecision.store.picture import load_picture
from autodecision.verification.audit import FROM_REPLIES, Audit


async def check_finding_out(audit: Audit) -> None:
    case, iterations = await load_case(audit.folder), (await load_picture(audit.folder)).iterations
    rounds = await load_rounds(audit.folder, len(iterations))
    for position, each in enumerate(rounds):
        if each.sought:
            picture = Picture(iterations[: each.iteration])
            await _check_findings(audit, case, picture, each, rounds[:position])
        _check_answers(audit, case, each)
    if rounds:
        audit.checked.append(f"Rounds of finding out, against replies and answers: {len(rounds)}")


async def _check_findings(
    audit: Audit, case: Case, picture: Picture, this: Round, earlier: list[Round]
) -> None:
    file, result = SOUGHT.at(iteration=this.iteration), await audit.model.result(picture.slate)
    items = [each.item for each in this.findings]
    directions = [each.text for each in items if each.kind == "direction"]
    ranked = open_items(picture, result, case, earlier, directions)
    # Only the inputs, since a run that wraps up here adds attacks that the round did not see.
    stored, ranked = ([each for each in some if each.input] for some in (items, ranked))
    audit.compare(file.path, stored, ranked, "the decision model gives")
    reply = await stored_reply(audit.folder, place_of(FIND_OUT.name, this.iteration), FindOutReply)
    # A tag that the reply made up may have been given to a fact since.
    tags = {tag for each in this.findings for tag in each.sources} & {f.tag for f in case.facts}
    wanted = reply and findings_in(reply, items, tags, estimable(result))
    audit.compare(file.path, this.findings, wanted, FROM_REPLIES)


def _check_answers(audit: Audit, case: Case, this: Round) -> None:
    gate = questions_gate_id(this.iteration)
    decision = next((e for e in audit.state.course.decisions if e.gate_id == gate), None)
    wanted = answered_in(decision, this.asking) if decision and this.asking else None
    if wanted:
        said = {fact.tag: fact.quotation for fact in case.facts if fact.kind == "user"}
        tags = {name: e.tag for name, e in this.told.items() if said.get(e.tag) == e.text}
        told = [e.model_copy(update={"tag": tags.get(e.question, "")}) for e in wanted.told]
        wanted = wanted.model_copy(update={"told": told})
    file = ANSWERED.at(iteration=this.iteration)
    audit.compare(file.path, this.answered, wanted, "the gate's answer gives")

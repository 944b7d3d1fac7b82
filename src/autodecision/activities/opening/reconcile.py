"""Reconciles a case's sources: computes the key figures, and names conflicts and constraints."""

from autodecision.activities.look_ups.session import LOCAL_TOOLS, LookUps
from autodecision.activities.look_ups.web import WEB_TOOLS, held_queries
from autodecision.activities.opening.case import gathered_case
from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.brief.wording import Wording
from autodecision.analysis.reconciling import flaw_in_reconciling, reconciled, reconcilers_wording
from autodecision.prompts.compose import compose
from autodecision.schemas.opening import RECONCILE, RECONCILED, CaseInputs, Reconciling
from autodecision.schemas.reconciling import ReconcileReply


@implements(RECONCILE)
async def reconcile(step: StepContext, inputs: CaseInputs) -> Reconciling:
    model = step.config.casting.role("planner")
    if not model.profile.looks_up:
        return Reconciling(done=False)
    case = await gathered_case(step, inputs)
    look_ups = await LookUps.open(step, model, case, (*LOCAL_TOOLS, *WEB_TOOLS))

    def wording() -> Wording:
        return reconcilers_wording(case.question, look_ups.known)

    reply = await step.models.ask(
        model,
        compose("opening/reconcile", case=case, model=model),
        ReconcileReply,
        look_ups=look_ups,
        flaw_in=lambda reply: flaw_in_reconciling(reply, wording()),
    )
    await step.folder.save(RECONCILED, reconciled(reply, wording(), look_ups.cited_in(reply)))
    return Reconciling(done=True, held=held_queries(look_ups.held))

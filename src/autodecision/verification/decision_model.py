"""Compares a run's stored decision model with the one that its replies give."""

from autodecision.analysis.brief.limits import ruled_out
from autodecision.analysis.council.movement import option_values
from autodecision.analysis.decision_model.text import write_model
from autodecision.schemas.loop.judge import JUDGE_SCORE
from autodecision.schemas.model_results import MODEL_RESULT, MODEL_YAML
from autodecision.store.picture import load_picture
from autodecision.verification.audit import FROM_REPLIES, Audit


async def check_decision_model(audit: Audit) -> None:
    if (stored := await audit.folder.find(MODEL_RESULT)) is None:
        return
    iterations = (await load_picture(audit.folder)).iterations
    judged, result = [each for each in iterations if each.score], None
    for each in judged or iterations[:1]:  # A quick run has no judge.
        result = await audit.model.result(each.slate)
        if score := each.score:
            file = JUDGE_SCORE.at(iteration=score.iteration)
            audit.compare(file.path, score.values, option_values(result), FROM_REPLIES)
            if each.pool:
                passed_over = each.pool.passed_over(ruled_out(result))
                audit.compare(file.path, score.passed_over, passed_over, FROM_REPLIES)
    if judged:
        result = await audit.model.result(judged[-1].slate, after=True)
    assert result
    audit.compare(MODEL_RESULT.path, stored, result, FROM_REPLIES)
    if result.model:
        await audit.compare_text(MODEL_YAML, write_model(result.model), FROM_REPLIES)
        inputs = len(result.model.inputs)
        audit.checked.append(f"Inputs of the decision model, pooled and evaluated anew: {inputs}")

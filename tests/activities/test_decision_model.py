from types import SimpleNamespace

from autodecision.activities.decision_model import draft_model
from autodecision.analysis.decision_model.drafting import read_draft
from autodecision.schemas.case import CASE, Case
from autodecision.schemas.loop.hypotheses import HYPOTHESES, Hypothesis, Slate
from autodecision.schemas.modelling import MODEL_DRAFT, DraftOrder, ModelDraftReply
from autodecision.settings import load_settings
from autodecision.store.base import open_store
from autodecision.store.runs import RunFolder
from tests.support.decision_models import draft_reply


async def test_a_revision_takes_over_the_draft_by_title_and_pins_inputs(tmp_path):
    store = open_store(load_settings({"home": tmp_path}))
    old, new = RunFolder(store, "old"), RunFolder(store, "new")
    reply = ModelDraftReply(**draft_reply(["H1", "H2"], ["churn", "margin"]))
    await old.save(MODEL_DRAFT, read_draft(reply, [], {"H1": "Hold", "H2": "Cut"}, {}))
    titles = {"H1": "Bundle", "H2": "Hold", "H3": "Cut"}
    slate = Slate(hypotheses=[Hypothesis(hypothesis_id=k, title=v) for k, v in titles.items()])
    await new.save(HYPOTHESES.at(iteration=1), slate)
    await new.save(CASE, Case(question="Should we cut prices?"))
    step_with_no_models = SimpleNamespace(folder=new, services=SimpleNamespace(store=store))

    order = DraftOrder(pins={"churn": 0.05}, like_run="old")
    drafted = await draft_model.perform(step_with_no_models, order)

    model = (await new.load(MODEL_DRAFT)).model
    assert model.options == {"H2": "churn", "H3": "margin"}
    assert (model.inputs["churn"].value, drafted.to_estimate) == (0.05, 1)

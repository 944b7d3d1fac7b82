"""Reading all that a brief is assembled from."""

from datetime import datetime

from autodecision.analysis.brief.dossier import Dossier
from autodecision.schemas.brief import Circumstances, RunDigest
from autodecision.schemas.case import Case
from autodecision.schemas.decision_model import MODEL_RESULT
from autodecision.schemas.journal import TRACK_RECORDS
from autodecision.schemas.runs import RunConfig
from autodecision.store.picture import load_picture
from autodecision.store.runs import RunFolder


async def load_dossier(
    folder: RunFolder,
    config: RunConfig,
    case: Case,
    circumstances: Circumstances,
    *,
    written: datetime,
    quick_run: RunDigest | None = None,
) -> Dossier:
    records = await folder.find(TRACK_RECORDS)
    return Dossier(
        config=config,
        case=case,
        picture=await load_picture(folder, with_analyses=True),
        decision_model=await folder.find(MODEL_RESULT),
        circumstances=circumstances,
        quick_run=quick_run,
        written=written,
        track_records=records.by_assumption if records else {},
    )

"""Consensus: two models, one decision."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autodecision.analysis.consensus import (
    NEARLY_IDENTICAL,
    filtered_warning,
    leaning_warning,
    model_of_side,
    question_of,
)
from autodecision.analysis.repository import numbered
from autodecision.analysis.text.words import wording
from autodecision.decoding import from_system, read_text, system_path
from autodecision.documents.prose import text_document
from autodecision.errors import BadInput, not_one_of
from autodecision.journal.events import MOST_ASSUMPTIONS, MOST_EFFECTS, Findings
from autodecision.protocols.base import Design, checking_phases
from autodecision.protocols.git import read_change
from autodecision.protocols.models import assign_models
from autodecision.protocols.snapshot import PackedSnapshot, offer_repository
from autodecision.publishing.outputs import check_free, write_files
from autodecision.registry import ProtocolSpec
from autodecision.schemas.consensus import (
    BRIEF_COPY,
    CHANGED_COPY,
    CONSENSUS_RESULT,
    DECISION_MARKDOWN,
    DIFF_COPY,
    REVIEWED_CHANGE,
    TURN_LOG,
    AssumptionKind,
    Consensus,
    ConsensusResult,
    ConsensusTerms,
    ReviewedChange,
)
from autodecision.schemas.journal import JournalAssumption, JournalEffect
from autodecision.schemas.look_ups import TURNS_BY_EFFORT
from autodecision.schemas.repository import attached_as
from autodecision.schemas.requests import PlannedPhase
from autodecision.schemas.runs import CONFIG, ModelAssignment, RunConfig, RunState
from autodecision.session import Session
from autodecision.store.consensus_index import like_briefs
from autodecision.store.runs import RunFolder

if TYPE_CHECKING:
    from autodecision.verification.audit import Checks

_MOST_BYTES = 1 << 20


async def design(session: Session, request: Consensus) -> Design:
    brief = read_text(request.brief, _MOST_BYTES)
    if not (question := question_of(brief)):
        raise BadInput(f"{request.brief} is empty. A brief holds the question and its material.")
    change, change_files = await asyncio.to_thread(_change_files, session, request)
    # A byte that is no UTF-8 cannot be sent, so a model reads it as \xe9.
    diff = change_files.get(DIFF_COPY, b"").decode(errors="backslashreplace")
    models = await _models(session, request)
    alike = await like_briefs(session.store, brief, diff)
    earlier = {name: score for name, score in alike.items() if await session.may_see(name)}
    # The same name attaches to its run, which is no rerun.
    if not (request.name and await RunFolder(session.store, request.name).find(CONFIG)):
        _refuse_rerun(request, earlier)
        _check_out(request, brief)
    for warning in filter(None, [leaning_warning(brief), *filtered_warning(change)]):
        session.notify(f"Warning: {warning}")
    taken = await asyncio.to_thread(_snapshot, session, request, change, brief)
    named = [
        text_document(attached_as(path), "\n".join(numbered(lines)))
        for path, lines in (taken.named.items() if taken else ())
    ]
    terms = ConsensusTerms(
        max_turns=request.max_turns,
        judge=request.judge or request.judge_model is not None,
        out=from_system(str(system_path(request.out).resolve())) if request.out else None,
        force=request.force,
        checks_claims=True,
        earlier_runs=list(earlier),
        earlier_failures=await _failures(session, list(earlier)),
    )
    texts = {BRIEF_COPY: brief, DIFF_COPY: diff, CHANGED_COPY: request.changed or ""}
    outline = Design(
        question=question,
        terms=terms,
        phases=lambda config: _phases(config, terms, looks_up=taken is not None),
        documents=[text_document(name, text) for name, text in texts.items() if text] + named,
        files={name: text.encode() for name, text in texts.items() if text}
        | change_files
        | (taken.files if taken else {}),
        models=models,
        searches=False,
    )

    def with_sides(assignment: ModelAssignment) -> Design:
        if request.judge_model:
            roles = assignment.roles | {"judge": assignment.models[-1]}
            assignment = assignment.model_copy(
                update={"models": assignment.models[:-1], "roles": roles}
            )
        first = _first(request.first, assignment)
        settled = terms.model_copy(update={"first": first})
        return replace(outline, terms=settled, config={"casting": assignment})

    return replace(outline, for_models=with_sides)


def _change_files(
    session: Session, request: Consensus
) -> tuple[ReviewedChange | None, dict[str, bytes]]:
    if request.diff is None:
        return None, {}
    repository = session.project_directory() if request.repository == Path() else request.repository
    change, diff = read_change(repository, request.diff, _MOST_BYTES)
    stored = change.model_dump_json(indent=2).encode()
    return change, {DIFF_COPY: diff, REVIEWED_CHANGE.path: stored}


def _snapshot(
    session: Session, request: Consensus, change: ReviewedChange | None, brief: str
) -> PackedSnapshot | None:
    """Takes the code as the change leaves it, or else as it was last committed."""
    folder = session.directory if request.repository == Path() else request.repository
    if folder is None or request.no_repository or not session.settings.read_repository:
        return None
    if change is None:
        return offer_repository(folder, session.notify, brief=brief)
    return offer_repository(
        folder,
        session.notify,
        commit=change.head,
        base=change.base,
        working_tree=change.working_tree,
        brief=brief,
    )


async def _models(session: Session, request: Consensus) -> list[str]:
    """Returns the sides' models, and then the judge's if it is named."""
    short = {"anthropic": request.claude_model, "openai": request.codex_model}
    sides = [
        *request.model,
        *(f"{key}:{name.removeprefix(f'{key}:')}" for key, name in short.items() if name),
    ]
    if len(sides) > 2:
        raise BadInput(f"Consensus has two sides, and {len(sides)} models were named.")
    if request.judge_model is None:
        return sides
    if not sides:
        usual = await assign_models(
            session.settings, [], local=request.local, install=False, notify=session.notify
        )
        sides = [model.id for model in usual.models]
    return [*sides, request.judge_model]


def _first(first: str, assignment: ModelAssignment) -> int:
    sides = {"1": 1, "2": 2}
    for side in (1, 2):
        sides.setdefault(model_of_side(side, assignment).provider, side)
    name = {"claude": "anthropic", "codex": "openai"}.get(first.lower(), first.lower())
    if name not in sides:
        raise not_one_of("--first", first, sides)
    return sides[name]


def _refuse_rerun(request: Consensus, earlier: dict[str, float]) -> None:
    same = [name for name, likeness in earlier.items() if likeness >= NEARLY_IDENTICAL]
    if same and not request.changed:
        raise BadInput(
            f"The run {same[0]} had nearly the same brief. Say what is new with --changed"
            f' "…". To read that run: autodecision show {same[0]}'
        )


def _check_out(request: Consensus, brief: str) -> None:
    """Raises now, before anything is paid, if the result could not be written."""
    if request.out is None:
        return
    out = system_path(request.out)
    nearest = next(each for each in (out / "turns", out, *out.absolute().parents) if each.exists())
    if not nearest.is_dir():
        raise BadInput(f"--out needs a folder, and {nearest} is a file.")
    names = [DECISION_MARKDOWN, TURN_LOG, *([] if _holds_brief(out, brief) else [BRIEF_COPY])]
    for path in [*(out / name for name in names), *sorted(out.glob("turns/*.md"))]:
        check_free(path, force=request.force)


async def _failures(session: Session, runs: list[str]) -> list[AssumptionKind]:
    results = [await RunFolder(session.store, name).find(CONSENSUS_RESULT) for name in runs]
    return sorted({each.kind for result in results if result for each in result.failed_assumptions})


def _phases(config: RunConfig, terms: ConsensusTerms, *, looks_up: bool) -> list[PlannedPhase]:
    """Plans the most calls that the run can take. It ends at the first acceptance."""
    characters = sum(each.characters for each in config.attachments)
    tokens = 1000 + min(characters // 3, config.casting.models[0].profile.document_tokens)
    turns = terms.max_turns - 2
    look_ups = {"look_up_turns": TURNS_BY_EFFORT if looks_up else {}}
    sides = [
        PlannedPhase(phase="open", calls=2, input_tokens=tokens),
        PlannedPhase(phase="turns", calls=turns, input_tokens=tokens + 600 * (turns + 2)),
        PlannedPhase(phase="judge", calls=terms.judge, role="judge", input_tokens=tokens + 3000),
    ]
    return [
        *(each.model_copy(update=look_ups) for each in sides),
        *checking_phases(config, "judge"),
        PlannedPhase(phase="hindsight", calls=1, role="judge"),
    ]


async def _json_fields(folder: RunFolder) -> dict[str, Any]:
    result = await folder.load(CONSENSUS_RESULT)
    return {"verdict": result.verdict, "next_action": result.next_action, "result": result}


def _checks() -> "Checks":
    from autodecision.verification.consensus import check_consensus

    return {"The result": check_consensus}


def _findings(result: ConsensusResult) -> Findings:
    if result.decision is None:
        return {}
    assumed = {
        wording(each.claim): each.claim
        for each in result.claims
        if each.status == "assumption" and each.claim
    }
    consequences = filter(None, result.decision.consequences[:MOST_EFFECTS])
    return {
        "recommendation": result.decision.decision,
        "top_effects": [JournalEffect(description=each) for each in consequences],
        # Results are stored under these ids, which must not change when the stemmer does.
        "assumptions": [
            JournalAssumption(id="_".join(text.casefold().split()), statement=text)
            for text in list(assumed.values())[:MOST_ASSUMPTIONS]
        ],
    }


async def _delivery(folder: RunFolder, state: RunState) -> Callable[[], Path] | None:
    """Copies the finished run's documents to `--out`."""
    terms = ConsensusTerms.model_validate((await folder.load(CONFIG)).terms)
    if not (out := terms.out) or state.status not in ("done", "unresolved"):
        return None
    turns = [path for path in await folder.paths("turns") if path.endswith(".md")]
    paths = [DECISION_MARKDOWN, BRIEF_COPY, TURN_LOG, *turns]
    files = {path: await folder.read_text(path) or "" for path in paths}
    return lambda: copy_out(Path(out), files, force=terms.force)


def copy_out(folder: Path, files: Mapping[str, str], *, force: bool = False) -> Path:
    # The person's own brief often lies there, perhaps in another encoding than its copy.
    kept = [BRIEF_COPY] if _holds_brief(folder, files.get(BRIEF_COPY)) else []
    new = {folder / name: text.encode() for name, text in files.items() if name not in kept}
    write_files(new, force=force)
    return folder


def _holds_brief(folder: Path, brief: str | None) -> bool:
    try:
        return read_text(folder / BRIEF_COPY) == brief
    except BadInput:
        return False


PROTOCOL = ProtocolSpec(
    request=Consensus,
    design=design,
    document=DECISION_MARKDOWN,
    result=CONSENSUS_RESULT,
    is_unresolved=lambda result: result.verdict == "unresolved",
    json_fields=_json_fields,
    checks=_checks,
    findings=_findings,
    delivery=_delivery,
)

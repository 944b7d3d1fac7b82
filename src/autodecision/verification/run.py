"""Verifying a run: every check that its files allow."""

from collections.abc import Awaitable, Callable

from autodecision import __version__
from autodecision.calls.stored import UnreadableReply
from autodecision.errors import DamagedFile, StoreUnavailable
from autodecision.schemas.brief import BRIEF, BRIEF_MARKDOWN, SEAL
from autodecision.schemas.checking import Verification
from autodecision.schemas.runs import CONFIG, RunState
from autodecision.store.runs import RunFolder, hashes
from autodecision.verification.audit import Audit
from autodecision.verification.deliberations import check_consensus, check_debate
from autodecision.verification.evidence import check_evidence
from autodecision.verification.loop import check_brief, check_decision_model, check_iterations
from autodecision.verification.replies import check_replies

Check = Callable[[Audit], Awaitable[None]]
_OWN_CHECKS: dict[str, Check] = {"debate": check_debate, "consensus": check_consensus}


async def verify_run(folder: RunFolder, state: RunState) -> Verification:
    audit = Audit(folder, await folder.load(CONFIG), state)
    for subject, check in (await _checks_for(audit)).items():
        try:
            await check(audit)
        except StoreUnavailable:
            raise
        except UnreadableReply as error:
            audit.report(error.path, error.problem)
        except DamagedFile as error:
            audit.report("", str(error).removeprefix(f"{folder.location()}/"))
        except Exception as error:
            # Files that were edited can contradict each other in ways that no step allows for.
            audit.report("", f"{subject} cannot be worked out from the files: {error!r}")
    return Verification(
        run=folder.name,
        checked=audit.checked,
        not_checked=audit.not_checked,
        differences=list(dict.fromkeys(audit.differences)),
    )


async def _checks_for(audit: Audit) -> dict[str, Check]:
    """By what they check. A protocol with figures of its own adds its checks here."""
    checks: dict[str, Check] = {"The replies": check_replies, "The evidence": check_evidence}
    if not audit.has_result:
        audit.not_checked.append(f"The run is {audit.state.status}, so it has no result to check.")
        return checks
    files = await audit.folder.store.children(audit.folder.key())
    has_brief = BRIEF.path in files or audit.state.document == BRIEF_MARKDOWN
    sealed = has_brief or audit.config.protocol in _OWN_CHECKS or SEAL.path in files
    if sealed and audit.config.version != __version__:
        # This version may count, check or word differently, which is no change to the run.
        audit.not_checked.append(
            f"Nothing was worked out anew, since version {audit.config.version} made this run."
            " The hashes of its files stand in for that."
        )
        return {"The replies": check_replies, "The seal": _check_seal}
    if has_brief:
        checks["The iterations"] = check_iterations
        checks["The decision model"] = check_decision_model
        checks["The brief"] = check_brief
    elif audit.config.protocol in _OWN_CHECKS:
        checks["The result"] = _OWN_CHECKS[audit.config.protocol]
    else:
        audit.not_checked.append("This protocol has no brief. Its own document was not rebuilt.")
    if sealed:
        checks["The seal"] = _check_seal
    return checks


async def _check_seal(audit: Audit) -> None:
    """Catches what nothing else is computed from, such as a reply that was not used."""
    sealed = (await audit.folder.load(SEAL)).sha256
    found, named = await hashes(audit.folder, sealed), {each.file for each in audit.differences}
    for path, digest in sealed.items():
        if found.get(path) != digest and path not in named:
            audit.report(path, "has changed since the run ended" if path in found else "is missing")
    audit.checked.append(f"Files, against their hashes at the end of the run: {len(sealed)}")

"""Verifies a run with every check that its files allow."""

from autodecision import __version__
from autodecision.calls.stored import UnreadableReply
from autodecision.errors import DamagedFile, StoreUnavailable
from autodecision.registry import find_protocol
from autodecision.schemas.brief import SEAL
from autodecision.schemas.checking import Verification
from autodecision.schemas.runs import CONFIG, RunState
from autodecision.store.runs import RunFolder, hashes
from autodecision.verification.audit import Audit, Checks
from autodecision.verification.computed_facts import check_computed_facts
from autodecision.verification.evidence import check_evidence
from autodecision.verification.people import check_people
from autodecision.verification.replies import check_replies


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


async def _checks_for(audit: Audit) -> Checks:
    """Returns the checks that hold for all runs, with those of the run's own protocol."""
    checks = {
        "The replies": check_replies,
        "The evidence": check_evidence,
        "The computed facts": check_computed_facts,
        "The colleagues' answers": check_people,
    }
    if not audit.has_result:
        audit.not_checked.append(f"The run is {audit.state.status}, so it has no result to check.")
        return checks
    spec = find_protocol(audit.config.protocol)
    own = spec.checks() if spec and spec.checks else {}
    sealed = bool(own) or SEAL.path in await audit.folder.store.children(audit.folder.key())
    if sealed and audit.config.version != __version__:
        # This version may count, check or word differently, which is no change to the run.
        audit.not_checked.append(
            f"Nothing was worked out anew, since version {audit.config.version} made this run."
            " The hashes of its files stand in for that."
        )
        return {"The replies": check_replies, "The seal": _check_seal}
    if not own:
        audit.not_checked.append("This protocol has no brief. Its own document was not rebuilt.")
    return {**checks, **own, **({"The seal": _check_seal} if sealed else {})}


async def _check_seal(audit: Audit) -> None:
    """Catches what nothing else is computed from, such as a reply that was not used."""
    sealed = (await audit.folder.load(SEAL)).sha256
    found, named = await hashes(audit.folder, sealed), {each.file for each in audit.differences}
    for path, digest in sealed.items():
        if found.get(path) != digest and path not in named:
            audit.report(path, "has changed since the run ended" if path in found else "is missing")
    audit.checked.append(f"Files, against their hashes at the end of the run: {len(sealed)}")

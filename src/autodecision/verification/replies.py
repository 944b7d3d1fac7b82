"""Checks every reply that was usable when it was stored against today's schema for it."""

from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from autodecision import schemas
from autodecision.calls.stored import UnreadableReply, reread, schema_fitted
from autodecision.schemas.replies import Reply
from autodecision.store.ledger import all_entries
from autodecision.verification.audit import Audit


async def check_replies(audit: Audit) -> None:
    count, unknown = 0, set()
    for entry in await all_entries(audit.folder):
        if not (name := schema_fitted(entry)):
            continue
        if name not in reply_schemas():
            unknown.add(name)
            continue
        count += 1
        try:
            reread(entry, reply_schemas()[name])
        except UnreadableReply as error:
            audit.report(error.path, error.problem)
    audit.checked.append(f"Stored replies, against their schemas: {count}")
    if unknown:
        listed = ", ".join(sorted(unknown))
        audit.not_checked.append(f"This version has no schema for some replies: {listed}.")


@cache
def reply_schemas() -> dict[str, type[Reply]]:
    """Returns every reply's schema, by the name of its class."""
    modules = walk_packages(schemas.__path__, f"{schemas.__name__}.")
    return {
        name: each
        for module in modules
        for name, each in vars(import_module(module.name)).items()
        if isinstance(each, type) and issubclass(each, Reply)
    }

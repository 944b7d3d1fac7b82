"""Checks sources against their hashes, and facts against their sources."""

from autodecision.analysis.evidence import text_hash
from autodecision.analysis.text.quotations import flaw_in_fact
from autodecision.schemas.base import File
from autodecision.schemas.case import CASE
from autodecision.schemas.evidence import SOURCE, Fact, Source
from autodecision.store.case import find_case
from autodecision.verification.audit import Audit


async def check_evidence(audit: Audit) -> None:
    texts, case = await _source_texts(audit), await find_case(audit.folder)
    facts = case.facts if case else []
    for fact in facts:
        if problem := _problem_with(fact, texts.get(SOURCE.at(id=fact.origin.id).path)):
            audit.report(CASE.path, problem, f"fact {fact.tag}")
    audit.checked.append(f"Sources, against their hashes: {len(texts)}")
    audit.checked.append(f"Quotations, against their sources: {len(facts)}")


async def _source_texts(audit: Audit) -> dict[str, str]:
    texts = {}
    for path in await audit.folder.paths("sources"):
        if path.endswith(".json"):
            source = await audit.folder.load(File(path, Source))
            texts[path] = source.text
            if text_hash(source.text) != source.origin.sha256:
                audit.report(path, f"the text of {source.origin.label} does not match its hash")
    return texts


def _problem_with(fact: Fact, text: str | None) -> str | None:
    if text is None:
        return f"its source, {SOURCE.at(id=fact.origin.id).path}, is missing"
    if text_hash(text) != fact.origin.sha256:
        return f"its source, {fact.origin.label}, is not the text that was quoted"
    if fact.kind == "user":
        said = {" ".join(each.split()) for each in (fact.claim, fact.quotation, text)}
        return None if len(said) == 1 else f"the person said “{text}”, not “{fact.claim}”"
    flaw = flaw_in_fact(fact.claim, fact.quotation, text)
    if flaw == fact.flaw:
        return None
    return f"{flaw or 'it passes its check, yet is marked as unverified'}: “{fact.quotation}”"

"""Checks sources against their hashes, and facts against their sources."""

from collections.abc import Mapping

from autodecision.analysis.evidence import text_hash
from autodecision.analysis.stated_figures import stated_figures
from autodecision.analysis.text.quotations import locate
from autodecision.schemas.base import File
from autodecision.schemas.case import CASE
from autodecision.schemas.evidence import SOURCE, Fact, Source
from autodecision.store.case import find_case_with_paper
from autodecision.verification.audit import Audit


async def check_evidence(audit: Audit) -> None:
    texts, case = await _source_texts(audit), await find_case_with_paper(audit.folder)
    facts = case.facts if case else []
    for fact in facts:
        if problem := problem_with(fact, texts):
            audit.report(CASE.path, problem, f"fact {fact.tag}")
    for passage in case.passages if case else []:
        if text_hash(passage.text) != passage.origin.sha256:
            audit.report(CASE.path, f"the text of {passage.origin.label} does not match its hash")
    audit.checked.append(f"Sources, against their hashes: {len(texts)}")
    audit.checked.append(f"Quotations, against their sources: {len(facts)}")
    if translated := sum(bool(fact.translation) for fact in facts):
        audit.not_checked.append(f"Translations, which are a model's: {translated}.")


async def _source_texts(audit: Audit) -> dict[str, str]:
    texts = {}
    for path in await audit.folder.paths("sources"):
        if path.endswith(".json"):
            source = await audit.folder.load(File(path, Source))
            texts[path] = source.text
            if text_hash(source.text) != source.origin.sha256:
                audit.report(path, f"the text of {source.origin.label} does not match its hash")
    return texts


def problem_with(fact: Fact, texts: Mapping[str, str]) -> str | None:
    """Says how a fact departs from its sources, whose texts are given by path."""
    paths = {source: SOURCE.at(id=source).path for source in sorted(fact.source_ids)}
    if missing := [path for path in paths.values() if path not in texts]:
        return f"its source, {missing[0]}, is missing"
    text = texts[paths[fact.origin.id]]
    if text_hash(text) != fact.origin.sha256:
        return f"its source, {fact.origin.label}, is not the text that was quoted"
    if fact.kind == "user":
        said = {" ".join(each.split()) for each in (fact.claim, fact.quotation, text)}
        return None if len(said) == 1 else f"the person said “{text}”, not “{fact.claim}”"
    for each in fact.context:
        if each.text not in texts[paths[each.source]]:
            return f"its context is not in the source: “{each.text}”"
    if fact.start is None:
        found = bool(fact.flaw or fact.quotation == text or locate(fact.quotation, text))
    else:
        found = text.startswith(fact.quotation, fact.start)
    if not found:
        return f"its quotation is not in the source: “{fact.quotation}”"
    if fact.start is not None and fact.claim != fact.words:
        return f"its claim is not the source's words: “{fact.claim}”"
    if fact.start is not None and fact.figures != stated_figures(
        fact.quotation, fact.notations, fact.start
    ):
        return f"its figures are not those of its words: “{fact.words}”"
    return None

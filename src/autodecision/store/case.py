"""Reads a run's case, with the facts that later steps have looked up."""

from autodecision.schemas.base import File
from autodecision.schemas.case import CASE, LATER_FACTS, Case
from autodecision.schemas.evidence import Evidence
from autodecision.schemas.paper import PAPER
from autodecision.store.people import load_heard
from autodecision.store.runs import RunFolder


async def load_case(folder: RunFolder) -> Case:
    case = await _with_later_facts(folder, await folder.load(CASE))
    worries = [each.worry for each in (await load_heard(folder)).answers if each.worry]
    return case.model_copy(update={"worries": worries}) if worries else case


async def find_case(folder: RunFolder) -> Case | None:
    case = await folder.find(CASE)
    return await _with_later_facts(folder, case) if case else None


async def _with_later_facts(folder: RunFolder, case: Case) -> Case:
    paths = sorted(await folder.paths(LATER_FACTS.path.partition("/")[0]))
    found = [await folder.load(File(path, LATER_FACTS.schema)) for path in paths]
    return case.with_later(found) if found else case


async def find_case_with_paper(folder: RunFolder) -> Case | None:
    """Adds the facts that the paper alone cites, for checking and explaining them."""
    case, paper = await find_case(folder), await folder.find(PAPER)
    return case.with_later([Evidence(facts=paper.facts)]) if case and paper else case

"""The commands that check a run or an input: verify, explain and read."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from autodecision.cli.flags import Json, RunName
from autodecision.cli.output import print_json, print_table, say, tell
from autodecision.client.api import Client

if TYPE_CHECKING:
    from autodecision.schemas.checking import Discrepancy, Explanation
    from autodecision.schemas.evidence import Computation

_SHOWN_FOR_A_FILE = 5
_CITATIONS_SHOWN = 10


async def verify(run: RunName, /, *, json: Json = False) -> int:
    """Recompute a run's figures from its stored replies, and recheck its quotations and brief.

    If anything differs, it says what and exits with 3. It needs no model and no server.

    Example: `autodecision verify cut-prices`
    """
    result = await Client(notify=tell).verify(run)
    if json:
        print_json(result)
    elif result.ok:
        say(f"{result.run}: nothing differs.")
        _say_list("Checked", result.checked)
        _say_list("Not checked", result.not_checked)
    else:
        say(f"{result.run} does not match its own record.")
        _say_list("Differences", _the_first_of_each_file(result.differences))
    return 0 if result.ok else 3


async def explain(run: RunName, tag: str, /, *, json: Json = False) -> None:
    """Show where a figure comes from: the source's own words, or the sum or query behind it.

    Example: `autodecision explain cut-prices 2`

    Parameters
    ----------
    tag
        The number of a footnote in the paper, a figure as the paper prints it, or a tag of the
        brief, such as D3.
    """
    found = await Client(notify=tell).explain(run, tag)
    if json:
        print_json(found)
        return
    reference = found.reference
    say(f"[{reference.tag}] {reference.claim}")
    say(f"{reference.type}: {reference.source} {reference.url or ''}".rstrip())
    if figure := found.figure:
        say(f"{figure.key} is {figure.shown} (exactly {figure.value:.15g}).")
    if found.fact and found.fact.computation:
        _say_computation(found.fact.computation)
    else:
        _say_quotation(found)
    _say_list("Behind it", found.behind)
    _say_list("In the paper", found.in_paper)
    _say_list("In answers", found.in_answers)
    _say_list("Rests on it", found.supports)
    _say_list("Cited in", found.cited_in[:_CITATIONS_SHOWN])
    if (more := len(found.cited_in) - _CITATIONS_SHOWN) > 0:
        say(f"  and in {more} more lines, which --json lists")
    if not (found.supports or found.cited_in):
        say("\nNothing else in the run's document cites it.")


def _say_computation(computation: "Computation") -> None:
    _say_list(computation.kind.capitalize(), computation.text.splitlines())
    inputs = [
        f"{each.key} = {each.value:.15g}, shown as {each.shown}" for each in computation.inputs
    ]
    _say_list("Inputs", inputs)
    _say_list("Tables", computation.tables)
    say()
    rows = [["" if cell is None else str(cell) for cell in row] for row in computation.rows]
    print_table(computation.columns or ["Result"], rows)


def _say_quotation(found: "Explanation") -> None:
    if (fact := found.fact) is None:
        return
    say(f"Retrieved {fact.origin.retrieved:%Y-%m-%d %H:%M %Z}, SHA-256 {fact.origin.sha256[:12]}…")
    if fact.flaw:
        say(f"This claim is unverified: {fact.flaw}.")
    if (excerpt := found.excerpt) is None:
        say(f"\nThe source does not hold the words given for it: “{fact.quotation}”")
        return
    say()
    for line in f"{excerpt.before}>>>{excerpt.quotation}<<<{excerpt.after}".strip().splitlines():
        say(f"    {line}".rstrip())
    if fact.beside:
        say(f"\n{fact.beside}")


def _say_list(heading: str, lines: Sequence[str]) -> None:
    if lines:
        say(f"\n{heading}:")
    for line in lines:
        say(f"  {line}")


def _the_first_of_each_file(differences: Sequence["Discrepancy"]) -> list[str]:
    counts, lines = Counter[str](), []
    for each in differences:
        counts[each.file] += 1
        if counts[each.file] <= _SHOWN_FOR_A_FILE:
            lines.append(str(each))
    if more := len(differences) - len(lines):
        lines.append(f"and {more} more in the same files, which --json lists")
    return lines


async def read(file: Path, /, *, json: Json = False) -> None:
    """Print a file as the council would be given it. No model is called.

    Example: autodecision read sales.csv

    Parameters
    ----------
    file
        A document, spreadsheet, slide deck, web page, mail, image or folder.
    """
    document = await Client().read(file)
    if json:
        pixels = {"image": {"base64"}}
        shown = document.model_dump(
            exclude={"format": True, "tables": True, "pictures": {"__all__": pixels}, **pixels}
        )
        tables = [table.model_dump(exclude_defaults=True) for table in document.tables]
        print_json(shown | {"tables": tables})
        return
    if document.image:
        say(f"[{document.image.media_type}]\nA model that can see is given this picture.")
    for passage in document.passages:
        say(f"[{passage.place}]\n{passage.text}\n")
    for note in document.notes + document.unread_pictures("only a run gives them to a model"):
        tell(f"Note: {note}")

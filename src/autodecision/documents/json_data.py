"""JSON and JSON Lines. A list of records is a table, and any other value a line with its path."""

import json
import re
from collections.abc import Iterator
from typing import Any

from autodecision.documents.contents import Contents
from autodecision.documents.limits import check_cells, check_unpacked
from autodecision.documents.tables.layout import under_header
from autodecision.documents.tables.sheet import Row, Sheet, StoredNumber
from autodecision.documents.tables.writing import write_sheets
from autodecision.errors import BadInput

_DEEPEST = 100
_NOT_SPACE = re.compile(r"\S")


def read_json(text: str, file: str) -> Contents:
    check_cells(0, text.count(","), file)
    values = [value for _, value in json_values(text, file)]
    try:
        return _contents(values[0] if len(values) == 1 else values, file)
    except RecursionError:
        raise _too_deep(file) from None


def json_values(text: str, file: str) -> Iterator[tuple[int, Any]]:
    """Yields each value of JSON or JSON Lines, with the line on which it starts."""
    decoder, line, at, counted = json.JSONDecoder(), 1, 0, 0
    try:
        while start := _NOT_SPACE.search(text, at):
            line, counted = line + text.count("\n", counted, start.start()), start.start()
            value, at = decoder.raw_decode(text, start.start())
            yield line, value
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise BadInput(f"{file} is not valid JSON: {error.msg} ({where}).") from None
    except ValueError:
        raise BadInput(f"{file} holds a number with too many digits.") from None
    except RecursionError:
        raise _too_deep(file) from None


def _too_deep(file: str) -> BadInput:
    return BadInput(f"{file} is nested more than {_DEEPEST} levels deep.")


def _contents(root: Any, file: str) -> Contents:
    contents, lines, sheets, size = Contents(), [], [], 0
    for path, value in _leaves(root, ""):
        if _is_records(value):
            sheets.append(_sheet(value, file, _valid(path)))
        elif path or value not in ([], {}):
            lines.append(f"{_valid(path)}: {_text(value)}" if path else _text(value))
            size += len(lines[-1])
            check_unpacked(size, file)
    contents.add_lines(enumerate(lines, start=1), "value")
    contents.extend(write_sheets(sheets, strict=False))
    return contents


def _leaves(value: Any, path: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    if depth > _DEEPEST:
        raise RecursionError
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}" if path else key, depth + 1)
    else:
        yield path, value


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and any(value) and all(isinstance(each, dict) for each in value)


def _sheet(records: list[dict[str, Any]], file: str, path: str) -> Sheet:
    flat = [dict(_leaves(record, "")) if record else {} for record in records]
    names = list(dict.fromkeys(name for record in flat for name in record))
    check_cells(len(flat), len(flat) * len(names), file)
    rows = [
        Row(number, ["" if record.get(name) is None else _text(record[name]) for name in names])
        for number, record in enumerate(flat, start=1)
    ]
    return under_header([_valid(name) for name in names], rows, file, path)


def _text(value: Any) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return StoredNumber.of(value)
    return _valid(
        value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    )


def _valid(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no encoding can store."""
    return text if text.isascii() else text.encode(errors="replace").decode()

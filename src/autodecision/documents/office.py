"""What Word and PowerPoint files share: the size check, pictures, charts and diagrams."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from lxml import etree

from autodecision.documents.contents import Contents, place_in
from autodecision.documents.images import add_embedded
from autodecision.documents.limits import check_markup, zipped_parts
from autodecision.documents.tables.layout import under_header
from autodecision.documents.tables.sheet import Row, StoredNumber
from autodecision.documents.tables.writing import write_sheets

_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_DAY_ZERO = date(1899, 12, 30)


def check_package(data: bytes, file: str) -> None:
    parts = (part for name, part in zipped_parts(data, file) if name.endswith(".xml"))
    check_markup(sum(part.count(b"<") for part in parts), file)


def parse_part(part: Any) -> Any:
    return etree.fromstring(part.blob, etree.XMLParser(resolve_entities=False))


def related_parts(part: Any, *kinds: str) -> Iterator[tuple[str, Any]]:
    """Yields the parts of these kinds that a part refers to, each with its kind."""
    for relation in part.rels.values():
        kind = relation.reltype.rpartition("/")[2]
        if kind in kinds and not relation.is_external:
            yield kind, relation.target_part


def local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


class Drawings:
    """Reads the pictures, charts and diagrams of one file, each once."""

    def __init__(self, contents: Contents, file: str) -> None:
        self._contents, self._file = contents, file
        self._seen: set[str] = set()

    def read(self, element: Any, part: Any, place: str) -> None:
        tags = ("blip", "imagedata", "chart", "relIds", "OLEObject", "oleObj", "videoFile")
        for each in element.iter(*(f"{{*}}{tag}" for tag in (*tags, "audioFile"))):
            kind = local_name(each)
            keys = (each.get(_RELATION + name) for name in ("embed", "id", "dm", "link"))
            if not (key := next(filter(None, keys), None)):
                continue
            relation = part.rels.get(key)
            if kind not in tags[:4] or relation is None or relation.is_external:
                self._contents.leave_out("Embedded or linked files were not read", place)
            elif relation.target_part.partname not in self._seen:
                self._seen.add(relation.target_part.partname)
                self._read_part(kind, relation.target_part, place)

    def _read_part(self, kind: str, part: Any, place: str) -> None:
        if kind == "chart":
            self._read_chart(parse_part(part), place_in(place, "chart"))
        elif kind == "relIds":
            labels = filter(None, map(_words, parse_part(part).iter("{*}p")))
            self._contents.add_text(place_in(place, "diagram's labels"), "\n".join(labels))
        else:
            add_embedded(self._contents, place_in(place, "picture"), part.blob)

    def _read_chart(self, chart: Any, place: str) -> None:
        """Reads the values that the chart has saved. Its workbook may hold more than it shows."""
        self._contents.add_text(place, "\n".join(map(_words, chart.iter("{*}title"))))
        # Series over the same categories make one table.
        tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
        for number, series in enumerate(chart.iter("{*}ser"), start=1):
            name = " ".join(each.text or "" for each in series.iterfind("{*}tx//{*}v"))
            labels = _points(series, "cat") or _points(series, "xVal")
            values = _points(series, "val") or _points(series, "yVal")
            columns = tables.setdefault(tuple(labels.items()), [])
            columns.append((name or f"series {number}", values))
            if sizes := _points(series, "bubbleSize"):
                columns.append((f"{name} size", sizes))
        if not any(values for columns in tables.values() for _, values in columns):
            self._contents.leave_out("Charts whose values are not saved were not read", place)
            return
        for categories, columns in tables.items():
            labels = dict(categories)
            points = sorted({at for _, values in columns for at in values})
            rows = [
                Row(at + 1, [labels.get(at, ""), *(values.get(at, "") for _, values in columns)])
                for at in points
            ]
            header = ["category", *(name for name, _ in columns)]
            sheet = under_header(header, rows, self._file, place)
            self._contents.extend(write_sheets([sheet], strict=False))


def _words(element: Any) -> str:
    return "".join(each.text or "" for each in element.iter("{*}t", "{*}v")).strip()


def _points(series: Any, axis: str) -> dict[int, str]:
    if (data := series.find(f"{{*}}{axis}")) is None:
        return {}
    if levels := data.findall(".//{*}lvl"):
        return _nested_labels(levels)
    shown_as = data.findtext(".//{*}formatCode")
    return {
        int(point.get("idx")): text if shown_as is None else _number(text, shown_as)
        for point in data.iter("{*}pt")
        if (text := _words(point))
    }


def _nested_labels(levels: list[Any]) -> dict[int, str]:
    """An outer label, such as a year over quarters, is saved only where its group starts."""
    named = [{int(each.get("idx")): _words(each) for each in level} for level in levels[::-1]]
    labels, current = {}, [""] * len(named)
    for at in sorted(named[-1]):
        current = [level.get(at, last) for level, last in zip(named, current, strict=True)]
        labels[at] = " ".join(current).strip()
    return labels


def _number(text: str, shown_as: str) -> str:
    try:
        value = float(text)
    except ValueError:
        return text
    code = "".join(shown_as.replace("\\%", "").split('"')[::2])
    if "%" in code:
        return f"{value * 100:.12g}%"
    if "yy" in code or "mmm" in code:
        return (_DAY_ZERO + timedelta(days=value)).isoformat()
    sign = next((each for each in "€£¥$" if each in shown_as.replace("[$", "[")), "")
    return f"{sign}{value:.15g}" if sign else StoredNumber.of(value)

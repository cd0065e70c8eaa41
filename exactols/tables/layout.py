"""Inferring the separator and the header of a text table from its first lines."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from exactols.tables.fields import ALIGNED, SPACES, split_rows
from exactols.tables.grammar import is_number
from exactols.tables.header import SAMPLE_ROWS, Header, Row, find_header, holds_values, is_blank
from exactols.tables.options import ReadOptions

_SEPARATORS = {
    "\t": "tabs",
    ";": "semicolons",
    ",": "commas",
    "|": "bars",
    SPACES: "spaces",
    ALIGNED: "aligned spaces",
}
_SPACED = (SPACES, ALIGNED)
_EXCEL_HINT = re.compile(r'"?sep=([^\w"\n])"?\n')
_JUDGED_FIELDS = 50


@dataclass(frozen=True)
class Layout:
    """How a text is divided. Its header's `start` counts lines."""

    separator: str
    header: Header
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Reading:
    """The first rows of a text under one separator."""

    separator: str
    rows: list[Row]
    header: Header

    @cached_property
    def body(self) -> list[Row]:
        return [row for row in self.rows[self.header.start :] if not is_blank(row)]

    def divides(self) -> bool:
        """Return whether the separator makes a table of several columns."""
        names = self.header.fields[:_JUDGED_FIELDS]
        # In a lone column of decimal commas, the name looks like a title and 1,5 like two names.
        if self.header.titles and all(is_number(name) for name in names if name):
            return False
        return self.header.width > 1 and (self._splits_body() or self.separator not in _SPACED)

    def merit(self) -> tuple[bool, bool, bool, bool, float, float]:
        """Return how well the separator explains the text; the greatest is best."""
        fitting = [row for row in self.body if self.header.fits(row)]
        cells = [cell for row in fitting for cell in row[:_JUDGED_FIELDS] if cell.strip()]
        # Under the wrong separator, the true header is skipped and a row of data taken for it.
        is_doubtful = self.header.titles and holds_values(self.header.fields[:_JUDGED_FIELDS])
        return (
            self.divides(),
            not is_doubtful,
            self._splits_body(),
            self.separator not in _SPACED,
            round(sum(map(is_number, cells)) / max(len(cells), 1), 1),
            len(fitting) / max(len(self.body), 1),
        )

    def _splits_body(self) -> bool:
        return 2 * sum(len(row) > 1 for row in self.body) >= len(self.body)


def find_layout(head: str, options: ReadOptions) -> Layout:
    """Return the layout of a text that starts with these whole lines."""
    separator, skipped = options.separator, 0
    if hint := _EXCEL_HINT.match(head):
        separator, skipped, head = separator or hint[1], 1, head[hint.end() :]
    if separator:
        separators = [*_SPACED] if separator == SPACES else [separator]
    else:
        separators = [other for other in _SEPARATORS if other in head] or ["\t"]
    best = max((_read(head, other, options) for other in separators), key=_Reading.merit)
    if not separator and not best.divides():
        best = _read(head, "\t", options)  # One column, whose cells may hold commas.
    lines = sum(1 + "".join(row).count("\n") for row in best.rows[: best.header.start])
    notes = best.header.notes
    if not separator and best.separator != "," and best.header.width > 1:
        notes.insert(0, f"Read fields separated by {_SEPARATORS[best.separator]} (--delimiter).")
    return Layout(best.separator, replace(best.header, start=skipped + lines), tuple(notes))


def _read(head: str, separator: str, options: ReadOptions) -> _Reading:
    rows: list[Row] = []
    with suppress(csv.Error):  # Reading the data reports it, with its row.
        rows.extend(islice(split_rows(head, separator), SAMPLE_ROWS))
    if all(map(is_blank, rows)):
        rows = [[line] for line in head.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]]
    header = find_header(rows, options)
    if options.header_names is None:
        header = _aligned_with_rows(header, rows, head.split("\n", len(rows)), separator)
    return _Reading(separator, rows, header)


def _aligned_with_rows(header: Header, rows: list[Row], lines: list[str], separator: str) -> Header:
    """Return the header without NumPy's comment sign, or with a field for R's row names."""
    body = [row for row in rows[header.start :] if not is_blank(row)]
    if not body:
        return header
    first, *rest = header.fields
    if first.startswith("# "):
        return replace(header, fields=(first.removeprefix("# "), *rest))
    if first == "#" and len(body[0]) == len(rest):
        return replace(header, fields=tuple(rest))
    # Other rows may be one field too long by mistake, so the text must look as R writes it.
    is_printed = separator in _SPACED and lines[header.start - 1].startswith(" ")
    is_written = lines[header.start - 1].startswith('"') and lines[header.start].startswith('"')
    is_named = len({row[0] for row in body}) == len(body)
    is_longer = 2 * sum(len(row) == len(header.fields) + 1 and row[-1] != "" for row in body) > len(
        body
    )
    if is_longer and is_named and (is_printed or is_written):
        return replace(header, fields=("", *header.fields))
    return header

"""Inferring the separator and the header of a text table from its first lines."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from exactols import limits
from exactols.tables.fields import ALIGNED, SPACES, split_rows
from exactols.tables.grammar import is_number
from exactols.tables.header import (
    JUDGED_FIELDS,
    SAMPLE_ROWS,
    Header,
    Row,
    find_header,
    holds_values,
    is_blank,
)
from exactols.tables.names import check_width
from exactols.tables.options import ReadOptions

_SEPARATORS = {
    "\t": "tabs",
    ";": "semicolons",
    ",": "commas",
    "|": "bars",
    SPACES: "spaces",
    ALIGNED: "aligned spaces",
}
_SPACED = [SPACES, ALIGNED]
_EXCEL_HINT = re.compile(r'"?sep=([;,|\t])"?\n')


@dataclass(frozen=True)
class Layout:
    """How a text is divided. Its header's `start` counts lines."""

    separator: str
    header: Header
    margin: int
    """The characters at the start of each line that hold the row names of a printed frame."""

    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Reading:
    """The first rows of a text under one separator."""

    separator: str
    header: Header
    body: list[Row]
    margin: int = 0

    @cached_property
    def fitting(self) -> list[Row]:
        return [row for row in self.body if self.header.fits(row)]

    def divides(self) -> bool:
        """Return whether the separator makes a table of several columns."""
        # In a lone column of decimal commas, the name looks like a title and 1,5 like two names.
        if self.header.titles and all(map(is_number, filter(None, self.header.fields))):
            return False
        if self.header.titles and not self.body:
            return False
        if self.separator in _SPACED and self.body and all(len(row) == 1 for row in self.body):
            return False
        return self.header.width > 1

    def merit(self) -> tuple[bool, float, int]:
        """Return how well the separator explains the text; the greatest is best.

        That is the share of rows that fit the header, plus the share of text read as numbers.
        """
        fit = (1 + len(self.fitting)) / (1 + len(self.body))
        words = " ".join(self.header.fields[:JUDGED_FIELDS]).split()
        if self.header.titles and holds_values(words):
            fit /= 2  # Perhaps the true header was skipped, and a row of data taken for it.
        elif self.separator not in _SPACED and self.fitting[:1] == self.body[:1]:
            fit *= 2  # Spaces occur anywhere, so they can fit by chance.
        cells = [cell.replace(" ", "") for row in self.fitting for cell in row[:JUDGED_FIELDS]]
        numeric = sum(len(cell) for cell in cells if is_number(cell))
        return self.divides(), fit + numeric / max(sum(map(len, cells)), 1), -self.header.width


def find_layout(head: str, options: ReadOptions) -> Layout:
    """Return the layout of a text that starts with these whole lines."""
    for line in head.split("\n") if len(head) > limits.COLUMNS else ():
        check_width(max(len(line.split()), *map(line.count, "\t;,|")))  # Before any slow step.
    given, hints = options.separator, 0
    if hint := _EXCEL_HINT.match(head):
        given, hints, head = given or hint[1], 1, head[hint.end() :]
    if given:
        separators = _SPACED if given == SPACES else [given]
    else:
        separators = [separator for separator in _SEPARATORS if separator in head] or ["\t"]
    best = max((_read(head, separator, options) for separator in separators), key=_Reading.merit)
    if not given and not best.divides():
        best = _read(head, "\t", options)  # One column, whose cells may hold commas or spaces.
    notes = best.header.notes
    if not given and best.separator != "," and best.divides():
        notes.insert(0, f"Read fields separated by {_SEPARATORS[best.separator]} (--delimiter).")
    if best.margin:
        notes.append("Left out the row names.")
    header = replace(best.header, start=hints + best.header.start)
    return Layout(best.separator, header, best.margin, tuple(notes))


def without_margin(text: str, margin: int) -> str:
    """Return the text without the first characters of each line, where a space follows them."""
    return re.sub(rf"(?m)^.{{{margin}}} ", "", text) if margin else text


def _read(head: str, separator: str, options: ReadOptions) -> _Reading:
    rows = _sample(head, separator)
    if all(map(is_blank, rows)):  # Nothing but separators, or one endless field.
        rows = [[line] for line in head.split("\n", SAMPLE_ROWS)[:-1]]
    header = find_header(rows, options)
    start = sum(1 + "".join(row).count("\n") for row in rows[: header.start])
    body = [row for row in rows[header.start :] if not is_blank(row)]
    reading = _Reading(separator, replace(header, start=start), body)
    if options.header_names or not body:
        return reading
    names_line, *lines = head.split("\n", start + SAMPLE_ROWS)[start - 1 : -1]
    variants = [
        _without_comment_sign(reading),
        reading,
        _with_written_row_names(reading, names_line, lines),
        _with_printed_row_names(reading, names_line, lines),
    ]
    return max(filter(None, variants), key=lambda variant: len(variant.fitting))


def _sample(text: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(csv.Error):  # Reading the data reports it, with its row.
        rows.extend(islice(split_rows(text, separator, strict=False), SAMPLE_ROWS))
    return rows


def _without_comment_sign(reading: _Reading) -> _Reading | None:
    """NumPy writes a header as a comment."""
    first, *rest = reading.header.fields
    if re.fullmatch(r"# \S+", first):
        rest.insert(0, first.removeprefix("# "))
    elif first != "#" or reading.separator not in _SPACED or not rest:
        return None
    return replace(reading, header=replace(reading.header, fields=tuple(rest)))


def _with_written_row_names(reading: _Reading, names: str, lines: list[str]) -> _Reading | None:
    """R's write.table gives row names no field in the header.

    Rows can be one field too long by mistake, so the names must be quoted as R quotes them.
    """
    is_quoted = all(line.startswith('"') for line in [names, *lines] if line)
    if not is_quoted or len({row[0] for row in reading.body}) < len(reading.body):
        return None
    return replace(reading, header=replace(reading.header, fields=("", *reading.header.fields)))


def _with_printed_row_names(reading: _Reading, names: str, lines: list[str]) -> _Reading | None:
    """R and pandas print row names, which may hold spaces, to the left of all the columns."""
    if reading.separator not in _SPACED:
        return None
    lines = [line for line in lines if line.strip()]
    indent = len(names) - len(names.lstrip(" "))
    gaps = (
        at for at in range(indent - 1, 0, -1) if all(line[at : at + 1] == " " for line in lines)
    )
    if not (margin := next(gaps, 0)):
        return None
    body = _sample(without_margin("\n".join(lines), margin), reading.separator)
    return replace(reading, body=body[: len(reading.body)], margin=margin)

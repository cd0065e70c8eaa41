"""Splitting delimited text into fields.

`split_rows` is the definition. `split_regular` gives the same fields with NumPy, many times faster,
for text whose rows are all alike; it declines anything else.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from exactols.tables.header import Header, Row
from exactols.tables.table import Indices, Mask
from exactols.tables.texts import WIDEST, Bytes, Texts, following, padded

SPACES = " "
ALIGNED = "  "
"""Two or more spaces, so that a field may hold single ones."""

_FIELDS = {
    SPACES: re.compile(r'"([^"]*)"(?![^ \t])|([^ \t\n]+)'),
    ALIGNED: re.compile(r'"([^"]*)"(?![^ \t])|([^ \t\n]+(?: [^ \t\n]+)*)'),
}
_NEWLINE, _QUOTE, _SPACE, _TAB = b'\n" \t'


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows of `width` cells each, one row after another."""

    cells: Texts
    width: int

    @staticmethod
    def of(rows: Iterable[Row], width: int) -> "Grid":
        """Return these rows."""
        return Grid(Texts.of(list(chain.from_iterable(rows))), width)

    def __len__(self) -> int:
        return len(self.cells) // self.width

    def column(self, position: int) -> Texts:
        """Return the cells at one position of every row."""
        return self.cells[position :: self.width]

    def head(self, length: int | None) -> "Grid":
        """Return the first rows, or all if `length` is None."""
        return self if length is None else Grid(self.cells[: length * self.width], self.width)


def split_rows(text: str, separator: str) -> Iterator[Row]:
    """Yield the fields of each row. Raises `csv.Error` where quotes do not pair up."""
    if pattern := _FIELDS.get(separator):
        return (
            [quoted or bare for quoted, bare in pattern.findall(line)] for line in io.StringIO(text)
        )
    if '" ' in text or ' "' in text:  # People leave spaces around quoted fields.
        edge = rf"[^{re.escape(separator)}\n]"
        text = re.sub(rf'(?<!{edge}) *+("(?:[^"]|"")*+") *+(?!{edge})', r"\1", text)
    return csv.reader(io.StringIO(text), delimiter=separator, strict=True)


def split_regular(text: str, separator: str, header: Header) -> Grid | None:
    """Return the grid of text that ends in a line end, or None if `split_rows` is needed."""
    has_quotes = '"' in text
    if separator == ALIGNED or (separator == SPACES and has_quotes):
        return None
    buffer = padded(text)
    data = np.frombuffer(buffer, np.uint8)[:-WIDEST]
    width = len(header.fields)
    if separator == SPACES:
        spans = _spaced_spans(data, width)
    else:
        spans = _delimited_spans(data, ord(separator), width, has_quotes=has_quotes)
    return None if spans is None else Grid(Texts(buffer, *spans), width)


def _spaced_spans(data: Bytes, width: int) -> tuple[Indices, Indices] | None:
    solid = (data != _SPACE) & (data != _TAB) & (data != _NEWLINE)
    edges = np.flatnonzero(np.diff(solid, prepend=False))
    starts, ends = edges[::2], edges[1::2]
    counts = np.diff(np.searchsorted(starts, np.flatnonzero(data == _NEWLINE)), prepend=0)
    return (starts, ends) if ((counts == width) | (counts == 0)).all() else None


def _delimited_spans(
    data: Bytes, separator: int, width: int, *, has_quotes: bool
) -> tuple[Indices, Indices] | None:
    is_end = data == _NEWLINE
    lines = np.count_nonzero(is_end)
    is_end |= data == separator
    if has_quotes:
        is_quote = data == _QUOTE
        is_end &= ~np.logical_xor.accumulate(is_quote)
    ends = np.flatnonzero(is_end)
    if len(ends) != lines * width or (data[ends[width - 1 :: width]] != _NEWLINE).any():
        return None
    starts = following(ends)
    if has_quotes:
        quoted = np.flatnonzero(is_quote[starts])
        if 2 * len(quoted) != np.count_nonzero(is_quote) or not is_quote[ends[quoted] - 1].all():
            return None
        starts[quoted] += 1
        ends[quoted] -= 1
    return None if _has_blank_row(data, separator, starts[::width]) else (starts, ends)


def _has_blank_row(data: Bytes, separator: int, row_starts: Indices) -> bool:
    def is_filler(values: Bytes) -> Mask:
        return (values <= _SPACE) | (values == separator) | (values == _QUOTE)

    if not is_filler(data[row_starts]).any():
        return False
    return bool(np.logical_and.reduceat(is_filler(data), row_starts).any())

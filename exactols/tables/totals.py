"""Finding rows of totals among the data, by their labels and by their arithmetic.

A label alone can mislead: Total is also a firm and a grade of damage, and Average a rating. So a
label that could be data is refused only where totals usually stand, or if the numbers bear it out.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import isqrt

import numpy as np

from exactols.arithmetic.columns import Column
from exactols.errors import DataError
from exactols.tables.evidence import quoted
from exactols.tables.header import Row
from exactols.tables.names import column_phrase
from exactols.tables.table import Indices, Mask, Numbers, Table
from exactols.tables.texts import Texts
from exactols.words import named

_WORD = r"(?:totals?|totale|totaal|sums?|summe|suma|somme|gesamt|insgesamt)"
_NEVER_DATA = (
    rf"(?:grand|sub|column)[- ]?{_WORD}|total g[eé]n[eé]ral|gesamtergebnis|(?-i:Σ|∑)[ -~²]*"
)
_AVERAGE = r"mean|avg\.?|mittelwert|moyenne"


def _label(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})(?: ?\(.*\))?:?", re.IGNORECASE)


_CERTAIN = _label(_NEVER_DATA)
_TOTAL = _label(f"{_NEVER_DATA}|{_WORD}")
_MEAN = _label(_AVERAGE)
_SUMMARY = _label(rf"{_AVERAGE}|average|median|std\.? ?dev\.?")
_SUSPECT = _label(rf"{_NEVER_DATA}|{_WORD}(?: .*)?|.* total|all|{_AVERAGE}")
_IS_INITIAL = np.array([byte in b" acgimstACGIMST\xce\xe2" for byte in range(256)])
_FINAL = ord("l")

FOOT_ROWS = 3

# A row can equal the sum of others by chance: in 1, 2, 3, or in small signed integers.
_FEWEST_COLUMNS = 2
_FEWEST_ADDENDS = 3
_FEWEST_BITS = 16
_TELLING_STEPS = 20  # A match in one column counts if its value is so many of its last places.
_MOST_ROUNDING = Fraction(1, 100)
_FLOAT_ROUNDING = Fraction(1, 10**12)


Columns = Callable[[int], Texts]
"""The cells of a block, by the position of their column."""


@dataclass(frozen=True, eq=False)
class Suspects:
    """The rows whose labels suggest totals, gathered as a source is read."""

    names: Sequence[str]
    """Of each field of a row."""

    labels: dict[int, tuple[str, str]] = field(default_factory=dict)
    """The column and the label, by row number."""

    def look(self, columns: Columns, foot: Sequence[Row], row_numbers: Indices) -> None:
        """Search a block's first column, and any other that has a total in its last rows."""
        cells = (pair for row in foot for pair in enumerate(row[: len(self.names)]))
        for at in {0, *(at for at, cell in cells if _TOTAL.fullmatch(cell.strip()))}:
            for row, label in _suspicious(columns(at)):
                if _CERTAIN.fullmatch(label):
                    raise _labelled(int(row_numbers[row]), self.names[at], label)
                self.labels[int(row_numbers[row])] = self.names[at], label

    def check_foot(self, columns: Columns, foot: Sequence[Row], last_row: int) -> None:
        """Refuse any of the very last rows that a label of its own calls a total or a mean."""
        for number, row in enumerate(foot, last_row + 1 - len(foot)):
            for at, (name, cell) in enumerate(zip(self.names, row, strict=False)):
                label = cell.strip()
                is_summary = at == 0 and number > 2 and _SUMMARY.fullmatch(label)
                if (is_summary or _TOTAL.fullmatch(label)) and not self._recurs(cell, columns(at)):
                    raise _labelled(number, name, label)

    def _recurs(self, cell: str, column: Texts) -> bool:
        seen = [label for _, label in self.labels.values()]
        return seen.count(cell.strip()) > 1 or column.tolist().count(cell) > 1


def _suspicious(cells: Texts) -> list[tuple[int, str]]:
    likely = _IS_INITIAL.take(cells.first_bytes()) | (cells.last_bytes() == _FINAL)
    rows = np.flatnonzero(likely)
    codes, texts = cells[rows].distinct()
    marked = np.array([bool(_SUSPECT.fullmatch(text.strip())) for text in texts], np.bool_)
    return [(row, cells.item(row).strip()) for row in rows[marked[codes]].tolist()]


@dataclass(frozen=True)
class Share:
    """The sum of some cells of a column."""

    total: Fraction = Fraction(0)
    count: int = 0
    step: Fraction = Fraction(1)
    """The last decimal place of the cells."""

    def __add__(self, other: "Share") -> "Share":
        return Share(self.total + other.total, self.count + other.count, min(self.step, other.step))

    def mean(self) -> "Share":
        return Share(self.total / max(self.count, 1), 1, self.step)

    def adds_up_to(self, value: Fraction) -> bool:
        """Return whether the value is the sum, allowing for each cell's having been rounded."""
        allowed = min(self.step * isqrt(self.count), abs(value) * _MOST_ROUNDING)
        return bool(value) and abs(self.total - value) <= allowed + abs(value) * _FLOAT_ROUNDING


def _share(column: Numbers, rows: Mask | slice) -> Share:
    count = len(values := column.values[rows])
    if column.missing is not None:
        count -= int(np.count_nonzero(column.missing[rows]))
    step = 2 * column.rounding.absolute or column.rounding.relative or Fraction(1)
    return Share(values.sum().fractions()[0], count, step) if count else Share()


def _numeric(table: Table) -> dict[str, Numbers]:
    return {
        name: column
        for name, column in table.columns.items()
        if isinstance(column, Numbers) and isinstance(column.values, Column)
    }


def split_sums(suspects: Sequence[int], table: Table) -> dict[str, list[Share]]:
    """Return each column's sums: above the first suspect, in it, in all of them, and elsewhere."""
    numbers = table.row_numbers
    marked = np.isin(numbers, suspects)
    groups = [numbers < suspects[0], numbers == suspects[0], marked, ~marked]
    return {name: [_share(x, rows) for rows in groups] for name, x in _numeric(table).items()}


def check_suspects(
    suspects: Suspects, blocks: Sequence[Mapping[str, list[Share]]], used: Collection[str]
) -> None:
    """Refuse suspects that sum or average other rows, or that nothing shows to be a category."""
    row, (column, label) = min(suspects.labels.items())
    steps = []
    for name in blocks[0]:
        by_group = zip(*(block[name] for block in blocks if name in block), strict=True)
        above, first, marked, others = (sum(shares, Share()) for shares in by_group)
        expected = above.mean() if _MEAN.fullmatch(label) else above
        if above.count > 1 and expected.adds_up_to(first.total):
            steps.append(abs(first.total) / above.step)
        elif others.count >= 2 * marked.count and others.adds_up_to(marked.total):
            steps.append(abs(marked.total) / others.step)
    if len(steps) >= _FEWEST_COLUMNS or max(steps, default=0) >= _TELLING_STEPS:
        raise _labelled(row, column, label)
    # Totals of rates are no sums. As a level of the model, they would at least be in plain sight.
    counts = Counter(suspects.labels.values())
    for row, (column, label) in sorted(suspects.labels.items()):
        is_hidden = column not in used if counts[column, label] > 1 else row == 1
        if is_hidden and _TOTAL.fullmatch(label):
            raise _labelled(row, column, label)


@dataclass(frozen=True)
class Tally:
    """Of one column in one block."""

    share: Share
    tail: list[Fraction]
    """The last two cells."""

    nonzero: int
    is_signed: bool
    bits: int


@dataclass(frozen=True)
class Sums:
    """The tallies of a block's numeric columns."""

    last_row: int
    tallies: Mapping[str, Tally]


def sums_of(table: Table) -> Sums | None:
    """Return the sums of a block's own rows."""
    if len(table) == table.overlap:
        return None
    tallies = {name: _tally(column, table.overlap) for name, column in _numeric(table).items()}
    return Sums(int(table.row_numbers[-1]), tallies)


def _tally(column: Numbers, start: int) -> Tally:
    own = column.values[start:]
    assert isinstance(own, Column)
    part = own.parts[0]
    return Tally(
        share=_share(column, slice(start, None)),
        tail=own[-2:].fractions(),
        nonzero=int(np.count_nonzero(part.mantissas)),
        is_signed=bool(part.mantissas.min() < 0),
        bits=part.largest.bit_length(),
    )


def check_sums(blocks: Sequence[Sums | None]) -> None:
    """Refuse a last row, whatever its label, that is the sum of those above it."""
    present = [block for block in blocks if block]
    columns = {
        name: [block.tallies[name] for block in present if name in block.tallies]
        for name in (present[-1].tallies if present else ())
    }
    summed = {name: tallies for name, tallies in columns.items() if _ends_in_total(tallies)}
    if len(summed) < _FEWEST_COLUMNS:
        return
    bits = sum(max(tally.bits for tally in tallies) for tallies in summed.values())
    has_long_run = any(
        sum(tally.nonzero for tally in tallies) > _FEWEST_ADDENDS + 1
        and not any(tally.is_signed for tally in tallies)
        for tallies in summed.values()
    )
    if bits >= _FEWEST_BITS or (has_long_run and len(summed) == len(columns)):
        row = present[-1].last_row
        raise DataError(
            f"Row {row} looks like a row of totals: in {named(summed)} it is the sum of the "
            f"rows above. {_advice(row)}"
        )


def _ends_in_total(tallies: Sequence[Tally]) -> bool:
    if sum(tally.nonzero for tally in tallies) <= _FEWEST_ADDENDS:
        return False
    *_, previous, last = (cell for tally in tallies for cell in tally.tail)
    if abs(last - 2 * previous) <= abs(last) * _MOST_ROUNDING:
        return False  # Where doses double, each is about the sum of those before.
    whole = sum((tally.share for tally in tallies), Share())
    # Cells of both signs often come near their sum by chance, so no rounding is allowed for.
    step = Fraction(0) if any(tally.is_signed for tally in tallies) else whole.step
    return Share(whole.total - last, whole.count - 1, step).adds_up_to(last)


def _labelled(row: int, name: str, label: str) -> DataError:
    where = f", {column_phrase(name)}" if name else ""
    return DataError(
        f"Row {row}{where}: {quoted(label)} marks a row of totals or means, not an "
        f"observation. {_advice(row)}"
    )


def _advice(row: int) -> str:
    stop = f", or stop before it with --last-row {row - 1}" if row > 1 else ""
    return f"Remove it{stop}. If it is data, use --keep-totals."

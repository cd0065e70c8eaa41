"""Finding a row of totals among the data, by its label or by its arithmetic."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from exactols.arithmetic.columns import Column
from exactols.errors import DataError
from exactols.tables.evidence import quoted
from exactols.tables.header import Row
from exactols.tables.names import column_phrase, listed
from exactols.tables.table import Categories, Indices, Table
from exactols.tables.texts import Texts

_TOTAL = re.compile(
    r"(?:(?:grand|sub|column)[- ]?)?"
    r"(?:totals?|totale|totaal|sums?|summe|suma|somme|gesamt|insgesamt)"
    r"(?: ?\(.*\)| general| général)?:?|[Σ∑].{0,4}",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"(?:mean|average|avg\.?|median|std\.? ?dev\.?|mittelwert|moyenne):?", re.IGNORECASE
)
_TOTAL_INITIALS = np.frombuffer(b" tsgciTSGCI\xce\xe2", np.uint8)

FOOT_ROWS = 3

# A last row can equal the sum of the others by chance: in 1, 2, 3, or in small signed integers.
_FEWEST_COLUMNS = 2
_FEWEST_ADDENDS = 4
_FEWEST_BITS = 16


@dataclass(frozen=True)
class Tally:
    """Of one column in one block."""

    total: Fraction
    last: Fraction
    nonzero: int
    is_signed: bool
    bits: int


@dataclass(frozen=True)
class Sums:
    """The tallies of a block's numeric columns."""

    last_row: int
    tallies: Mapping[str, Tally]


def check_first_column(name: str, cells: Texts, row_numbers: Indices) -> None:
    """Refuse any row that the first column calls a total."""
    rows = np.flatnonzero(np.isin(cells.first_bytes(), _TOTAL_INITIALS))
    codes, labels = cells[rows].distinct()
    marked = [code for code, label in enumerate(labels) if _TOTAL.fullmatch(label.strip())]
    if marked:
        row = rows[np.isin(codes, marked)][0]
        raise _labelled(int(row_numbers[row]), name, cells.item(row))


def check_foot(
    names: Sequence[str], foot: Sequence[Row], first_column: Texts, row_numbers: Indices
) -> None:
    """Refuse any of the last `FOOT_ROWS` rows that some cell calls a total or a mean."""
    for position, row in enumerate(foot, len(row_numbers) - len(foot)):
        number, label = int(row_numbers[position]), first_column.item(position)
        # "Average" is also a rating, but then it recurs, or is not in the first column.
        is_summary = position > 1 and _SUMMARY.fullmatch(label.strip())
        if is_summary and label not in first_column[:position].distinct()[1]:
            raise _labelled(number, names[0], label)
        for name, cell in zip(names, row, strict=False):
            if _TOTAL.fullmatch(cell.strip()):
                raise _labelled(number, name, cell)


def sums_of(table: Table) -> Sums | None:
    """Return the sums of a block's own rows."""
    if len(table) == table.overlap:
        return None
    tallies = {}
    for name, column in table.columns.items():
        # A total of floats that fill their precision is rounded, and would not match.
        if isinstance(column, Categories) or column.rounding.relative:
            continue
        if isinstance(column.values, Column):
            tallies[name] = _tally(column.values, table.overlap)
    return Sums(int(table.row_numbers[-1]), tallies)


def check_sums(blocks: Sequence[Sums | None]) -> None:
    """Refuse a last row that is the sum of those above it in every numeric column."""
    present = [block for block in blocks if block]
    if not present:
        return
    summed: dict[str, list[Tally]] = {}
    for name, final in present[-1].tallies.items():
        tallies = [block.tallies[name] for block in present if name in block.tallies]
        if sum(tally.total for tally in tallies) != 2 * final.last:
            return
        if final.last and sum(tally.nonzero for tally in tallies) > _FEWEST_ADDENDS:
            summed[name] = tallies
    all_signed = all(any(tally.is_signed for tally in column) for column in summed.values())
    bits = sum(max(tally.bits for tally in column) for column in summed.values())
    if len(summed) >= _FEWEST_COLUMNS and (bits >= _FEWEST_BITS or not all_signed):
        row = present[-1].last_row
        raise DataError(
            f"Row {row} looks like a row of totals: in {listed([*summed])} it is the sum of the "
            f"rows above. {_advice(row)}"
        )


def _tally(column: Column, start: int) -> Tally:
    own = column[start:]
    assert isinstance(own, Column)
    part = own.parts[0]
    return Tally(
        total=own.sum().fractions()[0],
        last=own[-1:].fractions()[0],
        nonzero=int(np.count_nonzero(part.mantissas)),
        is_signed=bool(part.mantissas.min() < 0),
        bits=part.largest.bit_length(),
    )


def _labelled(row: int, name: str, cell: str) -> DataError:
    where = f", {column_phrase(name)}" if name else ""
    return DataError(
        f"Row {row}{where}: {quoted(cell.strip())} marks a row of totals or means, not an "
        f"observation. {_advice(row)}"
    )


def _advice(row: int) -> str:
    stop = f", or stop before it with --last-row {row - 1}" if row > 1 else ""
    return f"Remove it{stop}. If it is data, use --keep-totals."

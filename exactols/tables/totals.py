"""Finding a row of totals among the data, by its label or by its arithmetic."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from exactols.arithmetic.columns import Column
from exactols.errors import DataError
from exactols.tables.evidence import quoted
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
_FOOT_ROWS = 3

# A last row can equal the sum of a few others by chance, as in 1, 2, 3.
_FEWEST_COLUMNS = 2
_FEWEST_ADDENDS = 4


@dataclass(frozen=True)
class Tally:
    """Of one column in one block."""

    total: Fraction
    nonzero: int
    last: Fraction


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


def check_foot(columns: Sequence[tuple[str, Texts]], row_numbers: Indices) -> None:
    """Refuse any of the last rows that some cell calls a total or a mean."""
    for row in range(max(len(row_numbers) - _FOOT_ROWS, 1), len(row_numbers)):
        for position, (name, cells) in enumerate(columns):
            cell = cells.item(row).strip()
            # "Average" is also a rating, but then it recurs, or is not in the first column.
            is_summary = not position and _SUMMARY.fullmatch(cell)
            if _TOTAL.fullmatch(cell) or (is_summary and cell not in cells[:row].distinct()[1]):
                raise _labelled(int(row_numbers[row]), name, cell)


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
    summed = []
    for name, final in present[-1].tallies.items():
        tallies = [block.tallies[name] for block in present if name in block.tallies]
        if sum(tally.total for tally in tallies) != 2 * final.last:
            return
        if final.last and sum(tally.nonzero for tally in tallies) > _FEWEST_ADDENDS:
            summed.append(name)
    if len(summed) >= _FEWEST_COLUMNS:
        row = present[-1].last_row
        raise DataError(
            f"Row {row} looks like a row of totals: in {listed(summed)} it is the sum of the rows "
            f"above. {_advice(row)}"
        )


def _tally(column: Column, start: int) -> Tally:
    own = column[start:]
    assert isinstance(own, Column)
    nonzero = max(int(np.count_nonzero(part.mantissas)) for part in own.parts) + len(own.outliers)
    return Tally(own.sum().fractions()[0], nonzero, own[-1:].fractions()[0])


def _labelled(row: int, name: str, cell: str) -> DataError:
    where = f", {column_phrase(name)}" if name else ""
    return DataError(
        f"Row {row}{where}: {quoted(cell.strip())} marks a row of totals or means, not an "
        f"observation. {_advice(row)}"
    )


def _advice(row: int) -> str:
    stop = f", or stop before it with --last-row {row - 1}" if row > 1 else ""
    return f"Remove it{stop}. If it is data, use --keep-totals."

"""Exact columns from NumPy arrays of floats and integers, a cache-sized block of rows at a time.

Most floats are short decimals. A float v is the decimal m/10**k if m/10**k rounds to v, m has no
more digits than the type preserves (15 for a double) and 10**k is exact in the type: the division
is then correctly rounded, and no other decimal that short gives v. Each column's k is guessed from
a sample and tested on every cell. The cells that fail take the general search of shortest.py.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from exactols.arithmetic.columns import Column, Part
from exactols.tables.decimals import decimal_column
from exactols.tables.shortest import Floats, shortest_decimals
from exactols.tables.table import Indices, Mask, Numbers, Rounding

_EXACT_POWERS = {2: 5, 4: 11, 8: 23}  # How many powers of ten a float of so many bytes holds.
_POWERS = np.array([float(10**places) for places in range(23)])
_BLOCK_CELLS = 16_384
_SAMPLE_ROWS = 16


def is_numeric(array: NDArray[Any]) -> bool:
    """Return whether `numeric_columns` reads this array."""
    if array.dtype == np.uint64:
        return bool(array.max(initial=0) < 2**63)
    return array.dtype.kind in "biuf" and array.itemsize <= 8


def numeric_columns(matrix: NDArray[Any], *, binary: bool) -> list[Numbers]:
    """Return the columns of a two-dimensional array. Cells that are not finite are missing."""
    if matrix.dtype.kind != "f" or not matrix.size:
        columns = _transposed(matrix, np.int64)
        return [Numbers(Column.integers(column)) for column in columns]
    if binary:
        rounding = Rounding(relative=_unit_roundoff(matrix))
        return [_stored(column, rounding) for column in _transposed(matrix, np.float64)]
    with np.errstate(all="ignore"):
        return _printed(matrix)


def _row_blocks(matrix: NDArray[Any]) -> Iterator[slice]:
    step = max(_BLOCK_CELLS // max(matrix.shape[1], 1), 64)
    return (slice(start, start + step) for start in range(0, len(matrix), step))


def _transposed(matrix: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    columns = np.empty(matrix.shape[::-1], dtype)
    for rows in _row_blocks(matrix):
        columns[:, rows] = matrix[rows].T
    return columns


def _unit_roundoff(floats: Floats) -> Fraction:
    return Fraction(1, 2 ** (np.finfo(floats.dtype).nmant + 1))


def _stored(column: Floats, rounding: Rounding) -> Numbers:
    finite = np.isfinite(column)
    missing = None if finite.all() else ~finite
    if missing is not None:
        column[missing] = 0
    return Numbers(Column([Part(column, Fraction(1))]), missing, rounding=rounding)


def _printed(matrix: Floats) -> list[Numbers]:
    places, dtype = _guess_places(matrix)
    mantissas, misfits = _short_decimals(matrix, places, dtype)
    if misfits is None:
        return [_short_column(*column) for column in zip(mantissas, places.tolist(), strict=True)]
    # Where most cells fit, the few others are cheaper to pick out than the matrix is to copy.
    columns = (
        _transposed(matrix, matrix.dtype) if np.count_nonzero(misfits) > len(matrix) else matrix.T
    )
    return [
        _mixed_column(*column)
        for column in zip(columns, mantissas, places.tolist(), misfits, strict=True)
    ]


def _guess_places(matrix: Floats) -> tuple[Indices, DTypeLike]:
    """Return the usual decimal places of each column, and an integer type for the mantissas."""
    sample = matrix[:: max(len(matrix) // _SAMPLE_ROWS, 1)]
    powers = _POWERS[: _EXACT_POWERS[matrix.itemsize], None, None]
    scaled = np.rint(sample * powers)
    fits = (scaled / powers).astype(matrix.dtype, copy=False) == sample
    fits &= np.abs(scaled) <= 10 ** np.finfo(matrix.dtype).precision
    needed = np.sort(fits.argmax(axis=0), axis=0)
    # The longest of the sample may be one awkward cell.
    places = needed[max(len(sample) - 2, 0)]
    largest = np.fmax.reduce(np.abs(sample) * _POWERS[places], axis=None)
    return places, np.int64 if largest > 2**28 else np.int32


def _short_decimals(
    matrix: Floats, places: Indices, dtype: DTypeLike
) -> tuple[NDArray[np.signedinteger], Mask | None]:
    """Return each column's mantissas at these places, and which cells they do not give back."""
    mantissas = np.empty(matrix.shape[::-1], dtype)
    misfits = None
    largest = 10 ** np.finfo(matrix.dtype).precision
    # Whole blocks of powers, because NumPy broadcasts a short row slowly.
    powers = np.empty_like(matrix[next(_row_blocks(matrix))], np.float64)
    powers[:] = _POWERS[places]
    scratch = np.empty_like(powers)
    for rows in _row_blocks(matrix):
        block = matrix[rows]
        power, scaled = powers[: len(block)], scratch[: len(block)]
        np.rint(np.multiply(block, power, out=scaled), out=scaled)
        if largest < np.iinfo(mantissas.dtype).max:
            scaled.clip(-largest, largest, out=scaled)
        integers = scaled.astype(dtype)  # What overflows here fails the test below.
        mantissas[:, rows] = integers.T
        scaled[:] = integers
        scaled /= power
        wrong = scaled.astype(matrix.dtype, copy=False) != block
        if wrong.any():
            if misfits is None:
                misfits = np.zeros(mantissas.shape, np.bool_)
            misfits[:, rows] = wrong.T
    return mantissas, misfits


def _short_column(
    mantissas: NDArray[np.signedinteger], places: int, missing: Mask | None = None
) -> Numbers:
    column = Column([Part(mantissas, Fraction(1, 10**places))])
    return Numbers(column, missing, rounding=Rounding.to_places(places))


def _mixed_column(
    values: Floats, mantissas: NDArray[np.signedinteger], places: int, misfits: Mask
) -> Numbers:
    """Return a column whose misfits are missing, or need more digits than the rest."""
    rows = np.flatnonzero(misfits)
    mantissas[rows] = 0
    finite = np.isfinite(values[rows])
    missing = None if finite.all() else ~np.isfinite(values)
    rows = rows[finite]
    if not len(rows):
        return _short_column(mantissas, places, missing)
    digits, powers = shortest_decimals(values[rows])
    limb, exponents = mantissas.astype(np.int64), np.full(len(values), -places)
    limb[rows], exponents[rows] = digits, powers
    if np.abs(digits).max() >= 10 ** np.finfo(values.dtype).precision:
        rounding = Rounding(relative=_unit_roundoff(values))
    else:
        rounding = Rounding.to_places(-int(exponents.min()))
    return Numbers(decimal_column([limb], exponents, {}), missing, rounding=rounding)

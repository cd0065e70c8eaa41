"""Xβ for long columns, without making an object of every cell of X."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import arb

from exactols.arithmetic import arrays, parts
from exactols.arithmetic.arrays import Value
from exactols.arithmetic.columns import Column, Part
from exactols.arithmetic.lazy import LONG, Kind, Lazy, stack
from exactols.arithmetic.precision import EXACT, QUICK, working
from exactols.arithmetic.text import to_fmpq, to_fraction


def combination(columns: Sequence[Lazy], coefficients: Lazy, length: int) -> Lazy:
    """Return Σ coefficientⱼ·columnⱼ."""
    if not columns:
        return Column.full(length, 0)
    plain = {j: c for j, c in enumerate(columns) if isinstance(c, Column) and not c.outliers}
    if length < LONG or not plain or coefficients.kind is Kind.SYMBOLIC:
        return stack(columns) @ coefficients
    total = _Combination(list(plain.values()), coefficients[list(plain)])
    if others := [j for j in range(len(columns)) if j not in plain]:
        return total + stack([columns[j] for j in others]) @ coefficients[others]
    return total


class _Combination(Lazy):
    """With rationals for the coefficients, or the middles of their balls, the sum is a `Column`."""

    __slots__ = ("_coefficients", "_columns")

    def __init__(self, columns: list[Column], coefficients: Lazy) -> None:
        self._columns = columns
        self._coefficients = coefficients
        bits = max(coefficients.bits, *(column.bits for column in columns))
        super().__init__(
            lambda precision: _evaluate(columns, coefficients, precision),
            [],
            columns[0].shape,
            bits=bits,
        )
        self.inherit([*columns, coefficients])

    def __getitem__(self, index: Any) -> Lazy:
        if not isinstance(index, slice):
            return super().__getitem__(index)
        columns = [column[index] for column in self._columns]
        return combination(columns, self._coefficients, len(columns[0]))


def _evaluate(columns: list[Column], coefficients: Lazy, precision: int) -> Value:
    if precision == QUICK:
        return (stack(columns) @ coefficients).at(QUICK)
    values = arrays.objects(coefficients.at(precision))
    if precision == EXACT:
        if arrays.is_rational(values):
            return _sum(columns, values).exact()
        return (stack(columns) @ coefficients).exact()
    if not all(value.is_finite() for value in values):
        return np.full(len(columns[0]), arb.nan(), dtype=object)
    with working(precision):
        error = sum(v.rad() * to_fmpq(c.size_bound) for v, c in zip(values, columns, strict=True))
        return _sum(columns, [v.mid().fmpq() for v in values]).at(precision) + arb(0, error)


def _sum(columns: list[Column], factors: Any) -> Column:
    pairs = zip(columns, map(to_fraction, factors), strict=True)
    scaled = [Part(p.mantissas, p.scale * k) for column, k in pairs for p in column.parts]
    return Column(parts.add(scaled))

"""Exact columns from decimal mantissas and exponents, held in as few machine integers as fit."""

from collections.abc import Mapping
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from exactols.arithmetic.columns import Column
from exactols.arithmetic.parts import narrowed

Integers = NDArray[np.int64]

LIMB_DIGITS = 18
"""The most decimal digits that always fit an int64."""

POWERS_OF_TEN = 10 ** np.arange(LIMB_DIGITS + 1, dtype=np.int64)

RARE = 1_000
"""One cell in this many is rare: it may be held apart, so that it does not widen the rest."""

_EXPONENT_SLACK = 4  # A rare cell this close to the others costs less among them.
_EXPONENT_REACH = 72  # Farther from the median, each cell would add a part to every row.


def decimal_column(
    limbs: list[Integers], exponents: Integers, others: Mapping[int, Fraction]
) -> Column:
    """Return the column of `mantissa * 10**exponent`, with `others` added to their rows.

    A mantissa is `sum(limb * 10**(18 * i))`, and its limbs have one sign.
    """
    used = np.logical_or.reduce([limb != 0 for limb in limbs])
    low, high = _usual_range(exponents if used.all() else exponents[used])
    unusual = (exponents < low) | (exponents > high)
    outliers = dict(others)
    if unusual.any():
        for row in np.flatnonzero(unusual & used).tolist():
            outliers[row] = _value([int(limb[row]) for limb in limbs], int(exponents[row]))
        limbs = [np.where(unusual, 0, limb) for limb in limbs]
        exponents = np.where(unusual, low, exponents)
    parts = [
        narrowed(mantissas, Fraction(10) ** (low + LIMB_DIGITS * place))
        for place, mantissas in _shifted(limbs, exponents - low, high - low).items()
    ]
    return Column(parts, outliers=outliers)


def _value(limbs: list[int], exponent: int) -> Fraction:
    mantissa = sum(limb * 10 ** (LIMB_DIGITS * place) for place, limb in enumerate(limbs))
    return mantissa * Fraction(10) ** exponent


def _usual_range(exponents: Integers) -> tuple[int, int]:
    """Return the least and greatest exponent, leaving out rare ones far from the rest."""
    if not len(exponents):
        return 0, 0
    low, high = int(exponents.min()), int(exponents.max())
    if high - low <= _EXPONENT_SLACK:
        return low, high
    counts = np.bincount(exponents - low)
    rare = len(exponents) // RARE
    first, median, last = np.searchsorted(
        counts.cumsum(), [rare, len(exponents) // 2, len(exponents) - 1 - rare], side="right"
    )
    first = max(first - _EXPONENT_SLACK, median - _EXPONENT_REACH, 0)
    last = min(last + _EXPONENT_SLACK, median + _EXPONENT_REACH)
    present = low + first + np.flatnonzero(counts[first : last + 1])
    return int(present[0]), int(present[-1])


def _shifted(limbs: list[Integers], shifts: Integers, most: int) -> dict[int, Integers]:
    """Return the limbs of `mantissa * 10**shift` by place, where `most` is the largest shift."""
    if most == 0:
        return dict(enumerate(limbs))
    if len(limbs) == 1 and int(np.abs(limbs[0]).max()) * 10**most < 2**63:
        return {0: limbs[0] * POWERS_OF_TEN[shifts]}
    jumps = shifts // LIMB_DIGITS
    shifts = shifts - jumps * LIMB_DIGITS
    divisors, factors = POWERS_OF_TEN[LIMB_DIGITS - shifts], POWERS_OF_TEN[shifts]
    pieces = [np.zeros_like(shifts)]
    for limb in limbs:
        carried, kept = np.divmod(np.abs(limb), divisors)
        signs = np.sign(limb)
        pieces[-1] += signs * kept * factors
        pieces.append(signs * carried)
    shifted: dict[int, Integers] = {}
    for jump in range(most // LIMB_DIGITS + 1):
        for place, piece in enumerate(pieces, start=jump):
            shifted[place] = shifted.get(place, 0) + piece * (jumps == jump)
    return {place: limb for place, limb in shifted.items() if limb.any()}

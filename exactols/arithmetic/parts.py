"""Arrays of machine numbers with a common scale, and integer arithmetic that cannot wrap."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import gcd, lcm
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Mantissas: TypeAlias = NDArray[Any]
"""Signed integers of any width, Python integers as objects, or finite doubles."""

DOUBLE_BITS = 53
_INTEGER_TYPES = ((7, np.int8), (15, np.int16), (31, np.int32), (63, np.int64))


@dataclass(frozen=True, eq=False)
class Part:
    """The values mantissas[i]·scale."""

    mantissas: Mantissas
    scale: Fraction

    @property
    def is_binary(self) -> bool:
        return bool(self.mantissas.dtype.kind == "f")

    @cached_property
    def largest(self) -> int:
        """The largest size of an integer mantissa."""
        return max(int(self.mantissas.max(initial=0)), -int(self.mantissas.min(initial=0)))

    def as_integers(self) -> "Part":
        """Return the same values with integer mantissas."""
        if not self.is_binary:
            return self
        odd, exponents = binary_digits(self.mantissas)
        lowest = int(exponents[odd != 0].min(initial=0))
        shifted = odd.astype(object) << np.maximum(exponents - lowest, 0).astype(object)
        return narrowed(shifted, self.scale * Fraction(2) ** lowest)


def binary_digits(doubles: Mantissas) -> tuple[Mantissas, Mantissas]:
    """Write each double as m·2ᵉ, where m is odd or zero, and return the m and the e."""
    fractions, exponents = np.frexp(doubles)
    whole = (fractions * 2.0**DOUBLE_BITS).astype(np.int64)
    trailing_zeros = np.maximum(np.frexp(whole & -whole)[1] - 1, 0)
    return whole >> trailing_zeros, exponents - DOUBLE_BITS + trailing_zeros


def _type_for(largest: int) -> type[Any]:
    bits = largest.bit_length()
    return next((dtype for width, dtype in _INTEGER_TYPES if bits <= width), np.object_)


def narrowed(integers: Mantissas, scale: Fraction) -> Part:
    """Hold integers in the narrowest type that fits them."""
    return Part(integers.astype(_type_for(Part(integers, scale).largest)), scale)


def common_scale(scales: list[Fraction]) -> Fraction:
    """Return the largest scale of which all these are whole multiples."""
    numerator = gcd(*(scale.numerator for scale in scales)) or 1
    return Fraction(numerator, lcm(*(scale.denominator for scale in scales)))


def on_one_scale(parts: list[Part]) -> tuple[list[Mantissas], Fraction]:
    """Rewrite parts on their common scale, in a type that is wide enough for their sum."""
    whole_parts = [part.as_integers() for part in parts]
    scale = common_scale([part.scale for part in whole_parts])
    multiples = [(part, int(part.scale / scale)) for part in whole_parts]
    dtype = _type_for(sum(max(part.largest, 1) * max(abs(k), 1) for part, k in multiples))
    return [part.mantissas.astype(dtype, copy=False) * k for part, k in multiples], scale


def add(parts: list[Part]) -> Part:
    if len(parts) == 1:
        return parts[0].as_integers()
    mantissas, scale = on_one_scale(parts)
    return Part(sum(mantissas[1:], start=mantissas[0]), scale)


def multiply(left: Part, right: Part) -> Part:
    """Multiply parts that have integer mantissas."""
    dtype = _type_for(max(left.largest, 1) * max(right.largest, 1))
    product = left.mantissas.astype(dtype, copy=False) * right.mantissas.astype(dtype, copy=False)
    return Part(product, left.scale * right.scale)

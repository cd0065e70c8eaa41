"""Linear algebra on letters, in SymPy's polynomial domains."""

import math
from typing import Any

import numpy as np
import sympy
from sympy.polys.matrices import DomainMatrix

from exactols import limits
from exactols.arithmetic import arrays, symbols
from exactols.arithmetic.arrays import Objects
from exactols.arithmetic.surds import Exact, NoClosedForm, Surd
from exactols.errors import LimitError, UnavailableError


def _polynomial_matrix(entries: Objects) -> tuple[Any, Any, Any]:
    """Return a field, a denominator d and d·entries, so that elimination needs no gcds."""
    if not all(map(_is_rational, entries.flat)):
        raise UnavailableError("Letters cannot be fitted together with logs, roots or powers.")
    field, elements = symbols.into_one_field(entries)
    matrix = DomainMatrix(elements.tolist(), elements.shape, field.to_domain())
    denominator, polynomials = matrix.clear_denoms(convert=True)
    return field, denominator.element, polynomials


def check_size(diagonal: Objects) -> None:
    """Refuse a Gram matrix whose determinant could have too many terms to work with.

    Its degree, in all letters or in one, is at most the sum of the diagonal entries' degrees.
    """
    field, entries = symbols.into_one_field(np.array([e for e in diagonal if _is_rational(e)]))
    polynomials = [p for entry in entries for p in (entry.numer, entry.denom) if p]
    total = sum(max(map(sum, p.monoms())) for p in polynomials)
    by_letter = (sum(p.degree(k) for p in polynomials) for k in range(field.ngens))
    monomials = min(math.comb(total + field.ngens, total), math.prod(d + 1 for d in by_letter))
    if monomials > limits.SYMBOLIC_MONOMIALS:
        raise LimitError(
            f"The answer in these letters could have {monomials:,} terms, past the limit of "
            f"{limits.SYMBOLIC_MONOMIALS:,}. Use fewer letters, or put them in fewer columns."
        )


def _is_rational(entry: Exact) -> bool:
    return not isinstance(entry, Surd | NoClosedForm)


def solve(matrix: Objects, right: Objects) -> Objects:
    field, _, both = _polynomial_matrix(np.hstack([matrix, right]))
    numerators, denominator = both[:, : len(matrix)].solve_den(both[:, len(matrix) :])
    entries = [symbols.from_field(field.new(top, denominator)) for top in numerators.to_list_flat()]
    return arrays.from_entries(entries).reshape(right.shape)


def determinant(matrix: Objects) -> Exact:
    field, denominator, polynomials = _polynomial_matrix(matrix)
    return symbols.from_field(field.new(polynomials.det(), denominator ** len(matrix)))


def conditions(matrix: Objects, entries: Objects) -> list[Any]:
    """List the inequalities under which the entries exist and the matrix is invertible."""
    polynomials = [e.function.denom for e in entries.flat if isinstance(e, symbols.Symbolic)]
    if len(matrix) and isinstance(value := determinant(matrix), symbols.Symbolic):
        polynomials.append(value.function.numer)
    factors = {factor for p in set(polynomials) for factor, _ in symbols.factors(p)[1:]}
    return sorted((_nonzero(factor) for factor in factors if _may_vanish(factor)), key=str)


def _may_vanish(factor: Any) -> bool:
    if len(factor.free_symbols) == 1:
        return bool(sympy.Poly(factor).count_roots()) and factor.is_zero is not False
    return factor.is_zero is not False


def _nonzero(factor: Any) -> Any:
    """Solve for a letter where that is simple: k ≠ 2, and not k − 2 ≠ 0."""
    for letter in sorted(factor.free_symbols, key=str):
        rest, with_letter = factor.as_independent(letter, as_Add=True)
        if (slope := with_letter / letter).is_number:
            return sympy.Ne(letter, -rest / slope, evaluate=False)
    return sympy.Ne(factor, 0, evaluate=False)

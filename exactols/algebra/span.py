"""The space that some columns span: its dimension, a basis, and the dependencies among them."""

from functools import cached_property

import numpy as np
from flint import nmod_mat
from numpy.typing import NDArray

from exactols.algebra.gram import Gram, Positions
from exactols.algebra.linear import eliminate, identity, solve, solve_now
from exactols.arithmetic import arrays
from exactols.arithmetic.lazy import Kind, Lazy, constant, joined
from exactols.arithmetic.precision import EXACT

_PRIME = 2**61 - 1


class Span:
    """A column is in the basis unless it is a combination of those before it, as in R.

    Independence is always proved. A dependence among irrational columns cannot be: it is
    accepted once it holds at the precision cap, and `is_proved` is then False.
    """

    def __init__(self, gram: Gram, max_rank: int | None = None) -> None:
        """`max_rank`, the number of rows, proves that any further column is dependent."""
        self.gram = gram
        self.is_proved = True
        max_rank = len(gram) if max_rank is None else max_rank
        self._rational_basis = _rational_basis(gram, max_rank)
        redundant = set(gram.rational) - set(self._rational_basis)
        self.basis = [j for j in range(len(gram)) if j not in redundant]
        if not gram.is_rational(self.basis):
            self._drop_irrational_dependents(max_rank)
        self.dependent = sorted(set(range(len(gram))) - set(self.basis))

    def _drop_irrational_dependents(self, max_rank: int) -> None:
        candidates, matrix = self.basis, self.gram.block(self.basis, self.basis)
        if len(candidates) <= max_rank and _is_clearly_invertible(matrix):
            return
        self.basis = []
        for pivot in eliminate(matrix):
            self.is_proved &= pivot.is_proved
            if not pivot.is_zero:
                self.basis.append(candidates[pivot.position])
            if len(self.basis) == max_rank:
                break

    @property
    def rank(self) -> int:
        return len(self.basis)

    @cached_property
    def coordinates(self) -> Lazy:
        """Column k holds the k-th dependent column as a combination of the basis."""
        rational = [i for i, j in enumerate(self.basis) if j in self.gram.rational]
        support = [self.basis[i] for i in rational]
        if self.gram.is_rational(self.dependent) and support == self._rational_basis:
            return spread(self._express_in(support), rational, self.rank)
        found = self._express_in(self.basis)
        if found.kind in (Kind.RATIONAL, Kind.SYMBOLIC):
            return found
        return found * constant(1 - found.zeros(strict=False))

    def _express_in(self, basis: Positions) -> Lazy:
        return solve_now(self.gram.block(basis, basis), self.gram.block(basis, self.dependent))

    @cached_property
    def null_space(self) -> Lazy:
        """One column v with Xv = 0 for each dependent column, in which that column has a 1."""
        size = len(self.gram)
        ones = spread(identity(len(self.dependent)), self.dependent, size)
        return ones - spread(self.coordinates, self.basis, size)

    def identifies(self, combinations: Lazy) -> NDArray[np.bool_]:
        """Say for each row c whether cᵀβ is the same for all solutions β."""
        if not self.dependent:
            return np.ones(len(combinations), bool)
        return np.asarray((combinations @ self.null_space).zeros(strict=False).all(axis=1))

    @cached_property
    def unidentified(self) -> list[int]:
        """The columns whose own coefficient differs between solutions."""
        if not self.dependent:
            return []
        return np.flatnonzero(~self.null_space.zeros(strict=False).all(axis=1)).tolist()


def spread(values: Lazy, positions: Positions, size: int) -> Lazy:
    """Put the rows of `values` at these increasing positions among `size` rows of zeros."""
    if len(positions) == size:
        return values
    if not positions:
        return constant(np.zeros((size, *values.shape[1:]), int))
    zeros = constant(np.zeros((1, *values.shape[1:]), int))
    sources = np.full(size, len(positions))
    sources[list(positions)] = range(len(positions))
    return joined(np.concatenate, [values, zeros], (len(values) + 1, *values.shape[1:]))[sources]


def _rational_basis(gram: Gram, max_rank: int) -> list[int]:
    """Among the rational columns. XᵀX has the null space of X, and so the same pivot columns."""
    if gram.rational_part is None:
        return []
    entries = gram.rational_part.exact()
    first = arrays.to_flint(entries[:max_rank, :max_rank]).numer_denom()[0]
    if nmod_mat(first, _PRIME).det():  # Then it is not 0 over the rationals either.
        return list(gram.rational[:max_rank])
    reduced, rank = arrays.to_flint(entries).rref()
    leading = arrays.from_flint(reduced)[:rank].astype(bool).argmax(axis=1)
    return [gram.rational[i] for i in leading]


def _is_clearly_invertible(matrix: Lazy) -> bool:
    """Arb encloses a solution only if it has proved the matrix invertible."""
    if matrix.kind is Kind.SYMBOLIC:
        from exactols.algebra import symbolic

        return bool(symbolic.determinant(matrix.exact()))
    probe = solve(matrix, constant([1] * len(matrix)))
    precisions = [precision for precision in matrix.attempts() if precision != EXACT][:2]
    return any(all(ball.is_finite() for ball in probe.at(p)) for p in precisions)

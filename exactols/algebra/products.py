"""Sums of products of columns, in each arithmetic."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from flint import arb, fmpq

from exactols.algebra.kernel import combine, integer_gram
from exactols.arithmetic import arrays
from exactols.arithmetic.arrays import Objects, Value
from exactols.arithmetic.columns import Column, Part
from exactols.arithmetic.float_balls import FloatBalls
from exactols.arithmetic.functions import sqrt
from exactols.arithmetic.lazy import LONG, Kind, Lazy
from exactols.arithmetic.precision import EXACT, QUICK, working
from exactols.arithmetic.surds import NO_CLOSED_FORM
from exactols.arithmetic.text import to_fmpq

_OUTLIER_BITS = 20_000  # Past this, a column's unrelated denominators make exact sums explode.
_ROWS_PER_DENOMINATOR = 64  # FLINT puts the rows of one product over a common denominator.


def suits_kernel(column: Lazy) -> bool:
    """Say whether exact products of this column cost no more than enclosures would."""
    return isinstance(column, Column) and (column.denominators - 1) * column.bits <= _OUTLIER_BITS


def kernel_products(columns: Sequence[Lazy], weights: Lazy | None = None) -> Objects:
    """Return Σ w·columnᵢ·columnⱼ as rationals. All of them must be `Column`s."""
    if weights is not None:
        both = kernel_products([*columns, *(weights * column for column in columns)])
        return both[: len(columns), len(columns) :]
    exact = [column for column in columns if isinstance(column, Column)]
    parts = [part for column in exact for part in column.parts]
    odd_rows = np.array(sorted({row for column in exact for row in column.outliers}), np.intp)
    gram, exponents = integer_gram([part.mantissas for part in parts], odd_rows)
    scales = [to_fmpq(p.scale) * fmpq(2) ** e for p, e in zip(parts, exponents, strict=True)]
    products = combine(gram, arrays.from_entries(scales), [len(column.parts) for column in exact])
    if len(odd_rows):
        cells = np.array([column[odd_rows].exact() for column in exact])
        products += _object_products(cells, cells)
    return products


def lazy_products(columns: Sequence[Lazy], weights: Lazy | None = None) -> Lazy:
    """Return Σ w·columnᵢ·columnⱼ for columns of any kind. No weight may be negative."""
    inputs = [*columns] if weights is None else [*columns, weights]
    length = len(columns[0])

    def evaluate(precision: int) -> Value:
        if precision == QUICK and length >= LONG:
            return _quick_products(columns, weights)
        cells = np.array([arrays.objects(column.at(precision)) for column in columns])
        row_weights = None if weights is None else arrays.objects(weights.at(precision))
        with working(precision):
            weighted = cells if row_weights is None else cells * row_weights
            if precision == EXACT:
                return _exact_products(weighted, cells)
            return arrays.matrix_product(weighted, cells.T)

    products = Lazy(
        evaluate,
        [],
        (len(columns), len(columns)),
        kind=max(column.kind for column in inputs),
        bits=max(column.bits * column.denominators for column in inputs),
    )
    products.width = max(products.width, length * len(columns), *(c.width for c in inputs))
    if products.kind is Kind.ROOT:
        products.kind = Kind.TRANSCENDENTAL  # A sum of roots is seldom a root.
    return products


def _exact_products(left: Objects, right: Objects) -> Objects:
    """Multiply the columns that have closed forms, and spend nothing on the others."""
    closed = [i for i, row in enumerate(left) if not any(c is NO_CLOSED_FORM for c in row)]
    products = arrays.without_closed_form((len(left), len(left)))
    if closed:
        products[np.ix_(closed, closed)] = _object_products(left[closed], right[closed])
    return np.asarray(products)


def _object_products(left: Objects, right: Objects) -> Objects:
    if (length := left.shape[1]) <= _ROWS_PER_DENOMINATOR:
        return np.asarray(arrays.matrix_product(left, right.T))
    halves = (slice(length // 2), slice(length // 2, None))
    first, second = (_object_products(left[:, half], right[:, half]) for half in halves)
    return np.asarray(first + second)


def _quick_products(columns: Sequence[Lazy], weights: Lazy | None) -> Objects:
    """Run the kernel on the midpoints m, and bound the rest by the radii r.

    By Cauchy-Schwarz an entry is then off by at most ‖mᵢ‖‖rⱼ‖ + ‖rᵢ‖‖mⱼ‖ + ‖rᵢ‖‖rⱼ‖.
    """
    roots = None if weights is None else sqrt(weights).at(QUICK)
    midpoints, radius_squares = [], []
    for column in columns:
        if roots is None and suits_kernel(column):
            midpoints.append(column)
            radius_squares.append(arb(0))
            continue
        value = column.at(QUICK)
        with working(QUICK):
            balls = FloatBalls.of(value) if roots is None else FloatBalls.of(value) * roots
            radius_squares.append(balls.radius_norm_squared())
        if not (radius_squares[-1].is_finite() and np.isfinite(balls.mid).all()):
            return np.full((len(columns), len(columns)), arb.nan(), dtype=object)
        midpoints.append(Column([Part(np.ascontiguousarray(balls.mid), Fraction(1))]))
    products = kernel_products(midpoints)
    with working(QUICK):
        centres = arrays.each(arb, products)
        norms = arrays.each(arb.sqrt, centres.diagonal())
        radii = arrays.each(arb.sqrt, arrays.from_entries(radius_squares))
        errors = np.outer(norms + radii, radii) + np.outer(radii, norms)
        return np.asarray(centres + errors * arb(0, 1))

"""Least squares by the textbook, in plain fractions. It shares nothing with the product."""

from fractions import Fraction

from hypothesis import strategies as st


def gram(columns, weights=None):
    weights = weights or [1] * len(columns[0])
    return [
        [sum(w * a * b for w, a, b in zip(weights, left, right, strict=True)) for right in columns]
        for left in columns
    ]


def solve(matrix, right):
    """Gauss-Jordan elimination. Returns None if the matrix is singular."""
    rows = [[*map(Fraction, row), Fraction(b)] for row, b in zip(matrix, right, strict=True)]
    for j in range(len(rows)):
        pivot = next((i for i in range(j, len(rows)) if rows[i][j]), None)
        if pivot is None:
            return None
        rows[j], rows[pivot] = rows[pivot], rows[j]
        rows[j] = [value / rows[j][j] for value in rows[j]]
        for i, row in enumerate(rows):
            if i != j:
                rows[i] = [a - row[j] * b for a, b in zip(row, rows[j], strict=True)]
    return [row[-1] for row in rows]


def least_squares(columns, y, weights=None):
    *xtx, xty = gram([*columns, y], weights)
    return solve([row[:-1] for row in xtx], xty[:-1])


def residuals(columns, y, beta):
    rows = zip(*columns, strict=True)
    return [
        value - sum(b * x for b, x in zip(beta, row, strict=True))
        for value, row in zip(y, rows, strict=True)
    ]


decimals = st.integers(-9999, 9999).map(lambda k: Fraction(k, 100))


@st.composite
def tables(draw, names=("x", "z", "y"), min_rows=6, max_rows=12):
    """Tables of two-place decimals whose columns and a constant are independent."""
    n = draw(st.integers(min_rows, max_rows))
    column = st.lists(decimals, min_size=n, max_size=n, unique=True)
    table = st.fixed_dictionaries(dict.fromkeys(names, column))

    def is_independent(t):
        return solve(gram([[1] * n, *t.values()]), [0] * (len(names) + 1)) is not None

    return draw(table.filter(is_independent))

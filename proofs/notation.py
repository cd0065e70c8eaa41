"""The symbols and assumptions that several theorems share. All entries are real."""

from sympy import Identity, MatrixExpr, MatrixSymbol, symbols

from proofs.machinery import Symmetric, assume

n, p, q = symbols("n p q", integer=True, positive=True)
X = MatrixSymbol("X", n, p)  # the design
y = MatrixSymbol("y", n, 1)  # the response
b = MatrixSymbol("b", p, 1)  # coefficients
W = Symmetric("W", n, n)  # the weights, on a diagonal
G = Symmetric("G", p, p)  # an inverse of X'X, or a generalised one
one = MatrixSymbol("one", n, 1)  # a column of ones
c = MatrixSymbol("c", p, 1)  # the combination of columns that gives it

normal = assume("X'Xb = X'y", X.T * X * b, X.T * y)
weighted_normal = assume("X'WXb = X'Wy", X.T * W * X * b, X.T * W * y)
intercept = assume("1 = Xc", one, X * c)
full_rank = assume("GX'X = I", G * X.T * X, Identity(p))
any_rank = assume("XGX'X = X", X * G * X.T * X, X)

# One predictor. These assumptions only give names to the sums, whatever n is.
x = MatrixSymbol("x", n, 1)
x_mean, y_mean, Sxy = symbols("x_mean y_mean Sxy", real=True)
Sxx, Syy = symbols("Sxx Syy", positive=True)
count = assume("Σ1 = n", one.T * one, n)
sum_x = assume("Σx = n x̄", one.T * x, n * x_mean)
sum_y = assume("Σy = n ȳ", one.T * y, n * y_mean)
sums = (
    count,
    sum_x,
    sum_y,
    assume("Σx² = Sxx + n x̄²", x.T * x, Sxx + n * x_mean**2),
    assume("Σxy = Sxy + n x̄ȳ", x.T * y, Sxy + n * x_mean * y_mean),
    assume("Σy² = Syy + n ȳ²", y.T * y, Syy + n * y_mean**2),
)


def square(vector: MatrixExpr) -> MatrixExpr:
    """The sum of the squared entries."""
    return vector.T * vector


def Q(coefficients: MatrixExpr) -> MatrixExpr:
    """The weighted sum of squared residuals."""
    return (y - X * coefficients).T * W * (y - X * coefficients)

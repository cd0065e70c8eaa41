"""For each theorem, what the product gives for its symbols on some data.

Each function returns two sets of values: one that meets every assumption of the proof, and one
for the false twin. On the way it compares the product's other results with what the theorem says.
"""

from fractions import Fraction

from sympy import Matrix, diag, eye, ones

import exactols

LINE, PLANE = "y ~ x", "y ~ x + z"


def matrix(result):
    return Matrix(result.tolist())


def column(result):
    return Matrix(list(result))


def of(fit, **more):
    """The symbols of notation.py, from a fit."""
    X = matrix(fit.design_matrix)
    values = {
        "n": fit.n,
        "p": X.cols,
        "X": X,
        "y": column(fit.observed),
        "b": column(fit.coef_r),
        "W": diag(*fit.row_weights),
        "one": ones(fit.n, 1),
        "c": eye(X.cols)[:, 0],
    }
    if not fit.null_space:
        values["G"] = matrix(fit.xtx_inverse)
    return values | more


def of_line(data, **more):
    fit = exactols.fit(LINE, data)
    n, (sum_y, sum_xy), sum_x = fit.n, fit.xty, fit.xtx["Intercept", "x"]
    sums = {
        "x_mean": sum_x / n,
        "y_mean": sum_y / n,
        "Sxx": fit.xtx["x", "x"] - sum_x**2 / n,
        "Sxy": sum_xy - sum_x * sum_y / n,
        "Syy": fit.sst,
    }
    return fit, of(fit, x=data["x"], **sums, **more)


def t01(data):
    step = {"d": [1, -2, 3], "t": Fraction(2, 3)}
    fit = exactols.fit(PLANE, data, weights="w")
    return of(fit, **step), of(exactols.fit("y ~ 0 + x", data, weights="w"))


def t02(data):
    singular = exactols.fit("y ~ x + I(2*x)", data, weights="w")
    fit = exactols.fit(PLANE, data, weights="w")
    assert fit.minimum.is_unique and not singular.minimum.is_unique

    def with_squares(fit):
        weights, directions = zip(*fit.minimum.squares, strict=True)
        V = Matrix([list(direction) for direction in directions])
        values = of(fit, d=[1, -2, 3], q=V.rows, V=V, D=diag(*weights))
        e = values["y"] - values["X"] * values["b"]
        assert (e.T * values["W"] * e)[0] == fit.sse
        return values

    values = with_squares(fit)
    values |= {"v": [0, 0, 0], "L": values["G"] * values["X"].T * values["W"]}
    low, v = with_squares(singular), column(singular.null_space[0])
    assert low["X"].T * low["W"] * low["X"] == low["V"].T * low["D"] * low["V"]
    assert (low["X"] * v).is_zero_matrix and not v.is_zero_matrix
    return values, values | {"b": [0, 0, 0]}


def t03(data):
    fit, values = of_line(data, a=2, slope=3)
    slope = values["Sxy"] / values["Sxx"]
    assert fit.coef == [values["y_mean"] - slope * values["x_mean"], slope]
    assert fit.sse == values["Syy"] - slope * values["Sxy"]
    return values, values


def t04(data):
    fit = exactols.fit("y ~ x + I(2*x)", data)
    G = diag(matrix(exactols.fit(LINE, data).xtx_inverse), 0)
    y_mean = Fraction(sum(data["y"]), fit.n)
    values = of(fit, G=G, b=column(fit.coef_min_norm), a=1, slope=2, k=3, t=5, y_mean=y_mean)
    H = values["X"] * G * values["X"].T
    assert column(fit.fitted) == H * values["y"]
    assert column(fit.leverage) == H.diagonal().T
    constant = exactols.fit(LINE, data | {"x": [3] * fit.n})
    assert list(constant.identified.values()) == [y_mean]
    return values | {"x": [3] * fit.n}, values | {"x": data["x"]}


def t05(data):
    fit, new = exactols.fit(PLANE, data), exactols.fit("I(-3*y + 4) ~ I(5*x + 2) + z", data)
    A, s = Matrix([[1, 2, 0], [0, 5, 0], [0, 0, 1]]), Matrix([4, 0, 0])
    assert column(new.coef) == A.inv() * (-3 * column(fit.coef) + s)
    assert (new.sse, new.r_squared, new.t[1]) == (9 * fit.sse, fit.r_squared, -fit.t[1])
    converted = fit.convert(x=5, y=-3)
    assert (converted.coef[1], converted.sse, converted.t[1]) == (new.coef[1], new.sse, new.t[1])
    results = {"sse": fit.sse, "sst": fit.sst, "coef": fit.coef[1], "g": fit.xtx_inverse[1, 1]}
    values = of(fit, A=A, B=A.inv(), s=s, u=[0, 1, 0], k=-3, f=5, m=4, w=7, **results)
    return values, values


def t06(data):
    short, partial = exactols.fit(LINE, data), exactols.fit(PLANE, data).partial("z")

    def split(z):
        long = exactols.fit(PLANE, data | {"z": z})
        assert long.coef["z"] == partial.slope
        return of(short, q=1, Z=z, b=long.coef[:2], g=long.coef[2:], e=list(long.residuals))

    orthogonal = split(list(partial.v))
    assert short.coef == orthogonal["b"]
    assert column(partial.u) - column(partial.v) * partial.slope == Matrix(orthogonal["e"])
    return orthogonal, split(data["z"])


def t07(data):
    short, long = exactols.fit(LINE, data), exactols.fit(PLANE, data)
    assert short.sst == short.ss_model + short.sse == long.sst
    assert long.sse <= short.sse and long.r_squared >= short.r_squared
    y_mean = Fraction(sum(data["y"]), short.n)
    longer = {"Z": data["z"], "a": long.coef[:2], "g": long.coef[2:], "r": list(long.residuals)}
    sums = {"before": short.sse, "gain": short.sse - long.sse, "total": short.sst}
    values = of(short, q=1, y_mean=y_mean, **longer, **sums)
    return values, of(exactols.fit("y ~ 0 + x", data), y_mean=y_mean)


def t08(data):
    (forward, values), backward = of_line(data), exactols.fit("x ~ y", data)
    assert forward.coef["x"] * backward.coef["y"] == forward.r_squared == backward.r_squared
    return values, values


def t09(data):
    fit = exactols.fit(LINE, data)
    n, X, beta = fit.n, matrix(fit.design_matrix), Matrix([2, -3])
    # Errors of ±1 in one row at a time have the mean 0 and the covariance I/n: average over all.
    errors = [sign * eye(n)[:, i] for i in range(n) for sign in (1, -1)]
    fits = [exactols.fit(LINE, data | {"y": list(map(int, X * beta + e))}) for e in errors]

    def mean(values):
        return sum(values[1:], values[0]) / len(values)

    misses = [column(each.coef) - beta for each in fits]
    assert mean(misses).is_zero_matrix
    spread = mean([miss * miss.T for miss in misses])
    assert spread == mean([matrix(each.covariance) for each in fits]) == of(fit)["G"] / n
    D = Matrix([list(fit.residuals)] * 2)
    values = of(fit, beta=beta, D=D, mu=[0] * n, S=eye(n) / n, variance=Fraction(1, n))
    return values, values | {"S": diag(*data["w"])}


def t10(data):
    fit = exactols.fit(LINE, data, cov="HC3")
    rest = [
        exactols.fit(LINE, data | {"i": range(fit.n)}, subset=f"i != {i}") for i in range(fit.n)
    ]
    X, changes = matrix(fit.design_matrix), [column(fit.coef) - column(r.coef) for r in rest]
    misses = [data["y"][i] - (X[i, :] * column(r.coef))[0] for i, r in enumerate(rest)]
    assert fit.press == sum(miss**2 for miss in misses)
    assert matrix(fit.covariance) == sum((c * c.T for c in changes), diag(0, 0))
    assert column(fit.cooks_distance) == Matrix([(X * c).dot(X * c) for c in changes]) / 2 / fit.mse
    row = {"u": eye(fit.n)[:, 0], "r": fit.residuals[0], "m": 1 - fit.leverage[0]}
    values = of(fit, e=list(fit.residuals), **row)
    return values, values

"""How often `check` invents a cause, how often it puts the true one first, and how long it takes.

    python benchmarks/measure_causes.py [SEED] [TRIALS]

The printed figures come from NumPy and SciPy, so they owe nothing to the code that is measured.
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

import exactols


def sample(rng, rows=None, predictors=None):
    n, k = rows or int(rng.integers(8, 41)), predictors or int(rng.integers(1, 4))
    x = rng.normal(rng.uniform(2, 20, k), rng.uniform(2, 6, k), (n, k))
    y = rng.uniform(1, 9) + x @ rng.uniform(0.3, 2, k) + rng.normal(0, rng.uniform(2, 6), n)
    return np.column_stack([x, y])


def figures(data, *, df=None, robust=None, intercept=True, tail=None):
    x, y = data[:, :-1], data[:, -1]
    names = ["Intercept"] * intercept + [f"x{j}" for j in range(x.shape[1])]
    x = np.column_stack([np.ones(len(y)), x]) if intercept else x
    n, k = x.shape
    df = df or n - k
    inverse, coef = np.linalg.inv(x.T @ x), np.linalg.lstsq(x, y)[0]
    e = y - x @ coef
    sse, sst = e @ e, ((y - y.mean() * intercept) ** 2).sum()
    covariance = inverse * sse / df
    if robust:
        leverage = np.einsum("ij,jk,ik->i", x, inverse, x)
        factor = {"HC0": 1, "HC1": n / df, "HC3": (1 - leverage) ** -2}[robust]
        covariance = inverse @ (x.T * e**2 * factor) @ x @ inverse
    se = np.sqrt(covariance.diagonal())
    p = tail(abs(coef / se), df) if tail else 2 * stats.t.sf(abs(coef / se), df)
    table = {"sse": sse, "r_squared": 1 - sse / sst, "sigma": np.sqrt(sse / df)}
    for name, column in {"coef": coef, "se": se, "t": coef / se, "p": p}.items():
        table |= {f"{name}[{term}]": value for term, value in zip(names, column, strict=True)}
    return table


def shown(value, digits, rounding=ROUND_HALF_UP):
    number = Decimal(str(value))
    return str(number.quantize(Decimal(10) ** (number.adjusted() - digits + 1), rounding))


def claims(data, table, digits):
    names = [f"x{j}" for j in range(data.shape[1] - 1)]
    return {
        "formula": f"y ~ {' + '.join(names)}",
        "data": {
            name: [f"{v:.1f}" for v in column]
            for name, column in zip([*names, "y"], data.T, strict=True)
        },
        "printed": {
            key: value if isinstance(value, str) else shown(value, digits)
            for key, value in table.items()
        },
    }


def plant(kind, rng, unrounded, digits):
    """Return the code of one mistake, and the table that it gives."""
    data = unrounded.round(1)
    right, row = figures(data), int(rng.integers(len(data)))
    key = str(rng.choice([key for key in right if not key.startswith("p")]))
    text = shown(right[key], digits)
    mistyped = data.copy()
    mistyped[row, rng.integers(data.shape[1])] += rng.choice([-9, -3, -0.9, 1, 2.7, 10])
    slopes = [term[5:-1] for term in right if term.startswith("coef")]
    ratios = {
        f"t[{j}]": float(shown(right[f"coef[{j}]"], digits))
        / float(shown(right[f"se[{j}]"], digits))
        for j in slopes
    }
    exchanged = text[:-2] + text[:-3:-1] if text[-2:].isdigit() and "E" not in text else text
    twice = {key: shown(shown(value, digits + 1), digits) for key, value in right.items()}
    tables = {
        "sign": lambda: right | {key: -right[key]},
        "scale": lambda: right | {key: right[key] * rng.choice([0.01, 10, 100])},
        "transposed-digits": lambda: right | {key: exchanged},
        "truncated": lambda: {k: shown(v, digits, ROUND_DOWN) for k, v in right.items()},
        "double-rounding": lambda: twice,
        "rounded-intermediate": lambda: right | ratios,
        "swapped-variables": lambda: figures(data[:, ::-1]) if data.shape[1] == 2 else right,
        "degrees-of-freedom": lambda: figures(data, df=len(data) - int(rng.integers(2))),
        "covariance": lambda: figures(data, robust=rng.choice(["HC0", "HC1", "HC3"])),
        "other-quantity: variance": lambda: right | {"sigma": right["sigma"] ** 2},
        "other-quantity: r": lambda: right | {"r_squared": right["r_squared"] ** 0.5},
        "distribution: normal": lambda: figures(
            data, tail=lambda t, df: 2 * stats.norm.sf(t) + 1e-300
        ),
        "distribution: one-sided": lambda: figures(data, tail=stats.t.sf),
        "model: no intercept": lambda: figures(data, intercept=False),
        "model: dropped row": lambda: figures(np.delete(data, row, axis=0)),
        "float32": lambda: {
            k: shown(v, 9) for k, v in figures(data.astype("f4").astype("f8")).items()
        },
        "data-cell": lambda: figures(mistyped),
        "data-rounding": lambda: figures(unrounded),
    }
    name = list(tables)[kind % len(tables)]
    return name, tables[name]()


def planted(rng, trials):
    """A trial counts if every figure that it makes wrong has the true cause first."""
    found, tried = Counter(), Counter()
    for trial in range(trials):
        data, digits = sample(rng), int(rng.integers(4, 7))
        name, table = plant(trial, rng, data, digits)
        wrong = exactols.check(claims(data.round(1), table, digits)).files[0].failures
        tried[name] += bool(wrong)
        first = {claim.causes[0].code if claim.causes else None for claim in wrong}
        found[name] += first == {name.partition(":")[0]}
    return found, tried


def out_by(low, high, rng, value):
    return value * (1 + rng.choice([-1, 1]) * np.exp(rng.uniform(np.log(low), np.log(high))))


def random_digits(rng, value):
    return np.sign(value) * rng.uniform(1, 10) * 10 ** np.floor(np.log10(abs(value)))


def invented(rng, trials, spoil, *, alone):
    """Count the first causes given to one figure that `spoil` makes wrong at random."""
    given, tried = Counter(), 0
    for _ in range(trials):
        data, digits = sample(rng).round(1), int(rng.integers(4, 7))
        table = figures(data)
        key = str(rng.choice(list(table)))
        table = ({} if alone else table) | {key: spoil(rng, table[key])}
        claim = exactols.check(claims(data, table, digits))[key]
        tried += claim.verdict == "wrong"
        given.update(cause.code for cause in claim.causes[:1])
    return given, tried


def timings(rng):
    data = sample(rng, rows=1000, predictors=11).round(1)
    right = dict(list(figures(data).items())[:50])
    tables = {
        "all right": right,
        "robust errors": dict(list(figures(data, robust="HC3").items())[:50]),
        "all wrong, no cause": {key: value * rng.uniform(1.1, 1.9) for key, value in right.items()},
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables.items():
            file = claims(data, table, 5)
            rows = [
                ",".join(file["data"]),
                *map(",".join, zip(*file["data"].values(), strict=True)),
            ]
            Path(folder, "data.csv").write_text("\n".join(rows))
            lines = ['data = "data.csv"', f'formula = "{file["formula"]}"', "[printed]"]
            lines += [f'"{key}" = "{text}"' for key, text in file["printed"].items()]
            Path(folder, "claims.toml").write_text("\n".join(lines))
            start = time.perf_counter()
            done = subprocess.run(
                [sys.executable, "-m", "exactols", "check", folder], capture_output=True
            )
            assert done.returncode == (name != "all right") and not done.stderr, done.stderr
            print(f"50 claims, 1,000 rows, {name}: {time.perf_counter() - start:.2f} s")


def main(seed=2027, trials=540):
    rng = np.random.default_rng(seed)
    timings(rng)
    found, tried = planted(rng, trials)
    for name in tried:
        print(f"{name:28}{found[name]:4} of {tried[name]}")
    print(f"True cause first: {found.total()} of {tried.total()}", flush=True)
    for name, spoil in {
        "Out by 1% to 50%": partial(out_by, 0.01, 0.5),
        "Out by 0.01% to 1%": partial(out_by, 0.0001, 0.01),
        "Random digits": random_digits,
    }.items():
        for alone in True, False:
            given, wrong = invented(rng, trials // 2, spoil, alone=alone)
            place = "alone" if alone else "in a right table"
            print(
                f"{name}, {place}: {given.total()} of {wrong} get a cause", dict(given), flush=True
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""Fresh inputs, timers, and one line of the table."""

import subprocess
import sys
import time
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import statsmodels.formula.api as smf

warnings.filterwarnings("ignore", "The design matrix is rank-deficient")

RNG = np.random.default_rng()  # No seed: nothing can be tuned to the input.

sys.setrecursionlimit(10_000)  # statsmodels recurses twice for each term of a formula.

PEER_SCRIPT = """
import sys, pandas, statsmodels.formula.api as smf
read = {"csv": pandas.read_csv, "parquet": pandas.read_parquet, "xlsx": pandas.read_excel}
print(smf.ols(sys.argv[1], read[sys.argv[2].rpartition(".")[2]](sys.argv[2])).fit().summary())
"""


@dataclass(frozen=True)
class Result:
    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    speedup: float | None = None
    """The target, as the peer's time over ours."""

    limit: float | None = None
    """The target, in seconds."""

    @property
    def is_met(self):
        if self.speedup:
            return self.peer_seconds / self.seconds >= self.speedup
        return self.limit is None or self.seconds < self.limit

    def __str__(self):
        target = f"under {self.limit} s" if self.limit else ""
        if self.speedup:
            target = _ratio(self.speedup, "g").replace("slower", "slower at most")
        peer = [self.peer, "", ""]
        if self.peer_seconds:
            peer[1:] = f"{self.peer_seconds:.3g} s", _ratio(self.peer_seconds / self.seconds, ".1f")
        verdict = target + ": **missed**" * (not self.is_met)
        return " | ".join([self.work, f"{self.seconds:.3g} s", *peer, verdict])


def _ratio(speedup, spec):
    return f"{speedup:{spec}}× faster" if speedup >= 1 else f"{1 / speedup:{spec}}× slower"


def best(action, repeats=5, budget=6.0):
    """Return the least time of several runs, stopping early once they have used the budget."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        time.sleep(0.1)  # Idle BLAS threads spin for a while, and would slow the next run.
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def run(*arguments, statuses=(0,)):
    """Run Python as a new process, and return what it prints."""
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode in statuses, done.stderr
    return done.stdout


def command(*arguments, statuses=(0,)):
    return run("-m", "exactols", *arguments, statuses=statuses)


def arrays(rows, columns, places=4):
    """Return a column of ones beside normal values, and a response that depends on them."""
    X = RNG.normal(size=(rows, columns))
    X[:, 0] = 1
    y = X @ RNG.normal(size=columns) + RNG.normal(size=rows)
    return (X, y) if places is None else (X.round(places), y.round(places))


def frame(rows, columns):
    """Return decimals as a frame, and the formula of the whole model."""
    X, y = arrays(rows, columns)
    names = [f"x{j}" for j in range(1, columns)]
    data = pd.DataFrame(X[:, 1:], columns=names).assign(y=y)
    return data, "y ~ " + " + ".join(names)


def write_csv(data, path):
    pl.from_pandas(data).write_csv(path, float_precision=4)
    return path


def statsmodels_summary(formula, data, weights=None, **options):
    formula = formula.replace("^", "**").replace("log(", "np.log(")
    model = smf.ols(formula, data) if weights is None else smf.wls(formula, data, weights=weights)
    return str(model.fit(**options).summary())


def whole_processes(work, formula, path, *options, speedup=None):
    """Time `exactols fit` against a pandas and statsmodels script."""
    ours = best(lambda: command("fit", formula, path, *options))
    theirs = best(lambda: run("-c", PEER_SCRIPT, formula, path))
    return Result(work, ours, "pandas and statsmodels script", theirs, speedup)

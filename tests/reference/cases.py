"""Models on real data, shared by the comparisons with R and with statsmodels."""

import json
from functools import cache
from pathlib import Path

import numpy as np

import exactols

HERE = Path(__file__).parent
CASES = json.loads((HERE / "cases.json").read_text())


def data_file(name):
    return HERE / "data" / f"{CASES[name]['data']}.csv"


@cache
def exact_fit(name, formula="formula"):
    case = CASES[name]
    options = {option: case.get(option) for option in ("weights", "subset")}
    return exactols.fit(case[formula], data_file(name), **options)


def assert_close(ours, theirs, what, rtol=1e-8):
    """The other programs work in doubles, so an entry near 0 is judged by the size of the rest."""
    theirs = np.asarray(theirs, dtype=float)
    atol = 0 if what == "p" or what.endswith("_p") else 1e-11 * np.abs(theirs).max()
    ours = np.asarray(ours, dtype=float)
    np.testing.assert_allclose(ours, theirs, rtol=rtol, atol=atol, err_msg=what, strict=True)

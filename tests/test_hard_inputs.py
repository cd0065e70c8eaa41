"""Inputs on which floating-point programs go wrong, through the command as a user runs it."""

import io
import json
import tomllib
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import exactols
from exactols.cli import main

CASES = tomllib.loads(Path(__file__).with_name("hard_inputs.toml").read_text())


def csv_of(name):
    return CASES[name]["rows"].replace("; ", "\n") + "\n"


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    def run(formula, text, *options):
        (path := tmp_path / "data.csv").write_text(text)
        monkeypatch.setattr("sys.argv", ["exactols", "fit", formula, str(path), *options])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return stop.value.code or 0, out, err

    return run


def exact(number):
    return "undefined" if number.get("reason") else number["exact"]


@pytest.mark.parametrize("name", CASES)
def test_the_right_answer(name, run):
    case = CASES[name]
    status, out, _ = run(case["formula"], csv_of(name), *case.get("options", []), "--format=json")
    report = json.loads(out)
    assert (status, [report["n"], report["rank"], report["df_resid"]]) == (0, case["counts"])
    assert {term: exact(value) for term, value in report["coef"].items()} == case["coef"]
    for key in {"sse", "r_squared"} & case.keys():
        assert exact(report[key]) == case[key]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("decimal-collinear", "b = a + 273.15"),
        ("dummy-trap", "Intercept = a + b + c"),
        ("r2-no-intercept", "uncentred"),
        ("r2-implicit-constant", ", centred"),
        ("constant-response", "y is constant, so R² is 0/0"),
        ("constant-predictor", "Intercept + 0.1·x"),
        ("missing-values", "2 rows with missing values (2, 3)"),
        ("hc3-leverage-one", "row 6 has leverage 1"),
        ("n-le-p", "0 residual degrees of freedom"),
    ],
)
def test_the_report_says_what_happened(name, words, run):
    _, out, _ = run(CASES[name]["formula"], csv_of(name), *CASES[name].get("options", []))
    assert words in " ".join(out.split())


@pytest.mark.parametrize(
    ("formula", "text", "words"),
    [
        ("y ~ x", "x,y\n1,2.1\n2,2.9\n3,inf\n4,4.8\n5,6.3\n", "Row 3, column `y`"),
        ("y ~ x + x^2", csv_of("float32"), "I(x^2)"),
        ("y ~ x + x**2", csv_of("float32"), "I(x^2)"),
        ("`net gain` ~ dose-mg", csv_of("odd-column-names"), "ambiguous"),
    ],
)
def test_refusals(formula, text, words, run):
    status, out, err = run(formula, text)
    assert (status, out) == (2, "") and words in err


def test_columns_that_are_dependent_as_decimals_but_not_as_doubles():
    frame = pd.read_csv(io.StringIO(csv_of("decimal-collinear")))
    assert exactols.fit("y ~ a + b", frame).rank == 2
    binary = exactols.fit("y ~ a + b", frame, floats="binary")
    assert (binary.rank, binary.near_dependencies) == (3, ["b ≈ a + 273.15"])
    assert "rounding" in str(binary)


def test_single_precision_loses_nothing():
    frame = pd.read_csv(io.StringIO(csv_of("float32")), dtype=np.float32)
    expected = {term: Fraction(value) for term, value in CASES["float32"]["coef"].items()}
    assert exactols.fit("y ~ x", frame).coef == expected

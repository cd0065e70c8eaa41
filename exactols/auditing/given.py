"""Coefficients computed elsewhere, such as in a spreadsheet, judged to the digits given."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import numpy as np

from exactols.algebra.accuracy import Accuracy, Floats, doubles
from exactols.algebra.linear import identity
from exactols.arithmetic.display import significant
from exactols.arithmetic.lazy import constant
from exactols.arithmetic.numbers import number
from exactols.arithmetic.text import parse_number
from exactols.auditing.problems import Problem
from exactols.auditing.results import ALL_IS_WELL, Result
from exactols.auditing.verdicts import measure
from exactols.design.hypotheses import find_term
from exactols.errors import OptionError
from exactols.files import PathLike, read_text

NAME = "given"

Coefficients = PathLike | Iterable[object] | Mapping[str, object]
"""Values in the order of the terms or by term, as text, numbers, or the path of a file."""

_MAX_BYTES = 1_000_000
_SEPARATORS = re.compile(r"[,;=\t\n](?![^(\[\n]*[)\]])")  # Not those inside lag(x, 2).


def judge_given(coefficients: Coefficients, problem: Problem) -> Result:
    """Pass values that differ from the exact ones only by their own rounding and the problem's."""
    texts = _in_order(coefficients, problem.terms)
    coef = constant([parse_number(text) for text in texts])
    # They were computed from the data as written, by a program whose floats we never saw.
    accuracy = problem.as_written
    basis = accuracy.solution.basis
    rounding = _rounding(texts, accuracy)
    errors = accuracy.errors(coef)
    slack = rounding + problem.truth.roundings * accuracy.allowed_errors
    wrong = np.flatnonzero(errors > slack).tolist()
    if not wrong:
        verdict = "was right to every digit given" if (errors <= rounding).all() else ALL_IS_WELL
    elif len(basis) < len(texts):
        verdict = "gave wrong fitted values for a design whose columns are dependent"
    else:
        worst = min(wrong, key=accuracy.digits(errors).__getitem__)
        shown = sum(map(str.isdigit, texts[worst].lower().partition("e")[0].lstrip("+-0.")))
        exact = significant(number(accuracy.solution.beta[worst]), max(shown, 1) + 1)
        others = f", and got {len(wrong) - 1} more wrong" if len(wrong) > 1 else ""
        verdict = f"gave `{problem.terms[worst]}` as {texts[worst]}, not {exact}{others}"
    result = measure(NAME, problem, coef)
    margins = _rounding(texts, problem.truth.accuracy).tolist()
    widened = tuple(
        replace(each, expected=each.expected.widened(margin))
        for each, margin in zip(result.coefficients, margins, strict=True)
    )
    return replace(result, passed=not wrong, verdict=verdict, coefficients=widened)


def _rounding(texts: Sequence[str], accuracy: Accuracy) -> Floats:
    """Return how far rounding to the digits given can move each coefficient of the basis."""
    rewriting = abs(accuracy.on_basis(identity(len(texts))))
    return doubles(rewriting @ constant([_half_unit(text) for text in texts]))


def _half_unit(text: str) -> Fraction:
    if "/" in text:
        return Fraction(0)
    return Fraction(10) ** int(Decimal(text).as_tuple().exponent) / 2


def _in_order(coefficients: Coefficients, terms: Sequence[str]) -> list[str]:
    if isinstance(coefficients, str | os.PathLike):
        coefficients = _parsed(coefficients)
    if isinstance(coefficients, Mapping):
        by_position = {find_term(name, terms): value for name, value in coefficients.items()}
        if missing := [term for j, term in enumerate(terms) if j not in by_position]:
            raise OptionError(f"No coefficient is given for `{missing[0]}`.")
        coefficients = [by_position[j] for j in range(len(terms))]
    texts = [str(value).strip().replace("−", "-") for value in coefficients]
    if len(texts) != len(terms):
        raise OptionError(
            f"{len(texts)} coefficients are given for {len(terms)} terms ({', '.join(terms)}). "
            "Write each with a decimal point and no thousands separator."
        )
    return texts


def _parsed(text_or_path: PathLike) -> list[str] | dict[str, str]:
    """Read numbers, or pairs of a term and a number; either may come under a header."""
    text = os.fspath(text_or_path)
    if not isinstance(text_or_path, str) or os.path.isfile(text) or _is_file_name(text):  # noqa: PTH113
        text = read_text(text, max_bytes=_MAX_BYTES)
    lines = [line for line in map(_cells, text.splitlines()) if line]
    if len(lines) > 1 and not any(map(_is_numeric, lines[0])):
        header, *lines = lines
        if len(lines) == 1 and len(header) == len(lines[0]) and all(map(_is_numeric, lines[0])):
            lines = [list(pair) for pair in zip(header, lines[0], strict=True)]
    cells = [cell for line in lines for cell in line]
    if all(map(_is_numeric, cells)):
        return [word for cell in cells for word in cell.split()]
    named = dict(zip(cells[::2], cells[1::2], strict=False))
    if 2 * len(named) != len(cells) or any(map(_is_numeric, named)):
        raise OptionError(
            "Give the coefficients as numbers in the order of the terms, or each term once with "
            'its number, as in "Intercept=0.1, x=1.2".'
        )
    return named


def _cells(line: str) -> list[str]:
    return [cell for part in _SEPARATORS.split(line) if (cell := part.strip().strip('"'))]


def _is_numeric(cell: str) -> bool:
    return re.fullmatch(r"[-+−.\d][-+−.\d/eE ]*", cell) is not None


def _is_file_name(text: str) -> bool:
    return text.lower().endswith((".csv", ".tsv", ".txt"))

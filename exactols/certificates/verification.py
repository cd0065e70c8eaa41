"""Verifying a certificate with the stand-alone checker, and tying it to the user's data."""

import json
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from exactols.certificates import checker
from exactols.certificates.checker import FalseClaimError, Json, Opener, Verdict, require
from exactols.certificates.document import Certificate, checker_errors
from exactols.errors import DataError, OptionError, UnavailableError
from exactols.files import PathLike


def verify(certificate: Mapping[str, Any] | PathLike, data: Any = None) -> Verdict:
    """Check every claim of a certificate from its rows.

    Args:
        certificate: A certificate, its JSON object, or the path of its file.
        data: Anything that `fit` reads. The certificate's formula and reading options must make
            exactly its rows from this.

    Returns:
        A verdict that is true if every claim holds. If not, its `failed` names the first that
        does not, and its `reason` says why. What cannot be judged raises an `ExactOLSError`.
    """
    with checker_errors():
        text, opener = _opened(certificate)
        verdict = checker.check(text, opener)
        if not verdict or data is None:
            return verdict
        try:
            return Verdict(verdict.proved | {"data": _tie(checker.parse(text), opener, data)})
        except (FalseClaimError, UnavailableError) as error:
            return Verdict(verdict.proved, "data", str(error))


def _opened(certificate: object) -> tuple[bytes, Opener]:
    if isinstance(certificate, str | os.PathLike):
        path = Path(certificate)
        return checker.read(path), partial(checker.open_companion, path.parent)
    if not isinstance(certificate, Mapping):
        raise OptionError(
            "Give a certificate, such as fit.certificate(), or the path of one, "
            f"not a {type(certificate).__name__}."
        )
    held = certificate if isinstance(certificate, Certificate) else Certificate(certificate)
    try:
        return json.dumps(held).encode(), held.open_companion
    except (TypeError, ValueError, RecursionError) as error:
        raise DataError(f"This is not a certificate, as it is not JSON: {error}.") from error


def _tie(document: Json, opener: Opener, data: Any) -> str:
    # Without data, verifying needs neither NumPy nor the readers.
    from exactols.certificates.recipe import rebuild
    from exactols.certificates.rows import labelled_columns, written_rows

    model, stated = document["model"], document["data"]
    design = rebuild(model, data)
    names = [name for name, _ in labelled_columns(design)]
    certified = [*model["terms"], model["response"], *[model["weights"]] * stated["weighted"]]
    same_columns = names == certified and len(design.terms) == len(model["terms"])
    require(same_columns, "the formula makes other columns from this data")
    numbers = design.rows().numbers
    require(len(numbers) == stated["n"], f"the data gives {len(numbers)} rows, not {stated['n']}")
    pairs = zip(numbers, written_rows(design), checker.written_rows(stated, opener), strict=True)
    for row, found, claimed in pairs:
        if found != claimed:
            for name, *cells in zip(names, found, claimed, strict=True):
                values = list(map(checker.number, cells))
                ours, theirs = (checker.shown(value, digits=30) for value in values)
                difference = f"{name} is {ours} in the data, but {theirs} in the certificate"
                require(values[0] == values[1], f"in row {row}, {difference}")
    return "the formula makes exactly these rows from it"

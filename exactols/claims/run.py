"""`check`: claims files in, findings out."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from exactols import limits
from exactols.claims.causes.mistake import Case
from exactols.claims.causes.ranking import causes_of
from exactols.claims.consistency import check_alone
from exactols.claims.figures import decimal_mark
from exactols.claims.file import Model, holds_claims, parse_toml, read_file, read_models
from exactols.claims.findings import FileFindings, Finding, Findings
from exactols.claims.judging import Judge, Judged
from exactols.claims.keys import Values
from exactols.claims.pasted.programs import is_output, read_output
from exactols.design.nodes import quote
from exactols.errors import DataError, ExactOLSError, LimitError, OptionError
from exactols.files import PathLike
from exactols.model import Fit, Moments, fit

_NOT_OF_THE_FIT = {"data", "formula", "convert", "rounded", "output", "source"}


def check(*claims: PathLike | Mapping[str, Any], data: Any = None, **model: Any) -> Findings:
    """Check printed figures against exact ones, and find out why any differ.

    >>> data = {"x": [-1, 0, 1], "y": [-0.8, 0.1, 1.6]}
    >>> check({"formula": "y ~ x", "printed": {"sse": "0.60"}}, data=data)["sse"].correct
    '0.06'

    Args:
        claims: Claims files, folders of them, or files of a program's output. The text of either
            kind of file will do, or a mapping with the keys of a claims file.
        data: The data, for claims that name none: anything that `fit` takes.
        model: `formula` and the options of `fit`, for claims that do not set them.
    """
    files = []
    for name, folder, document in (found for each in claims for found in _documents(each)):
        with _about(name):
            files.append(_check_file(name, folder, read_models({**model, **document}), data))
    if not files:
        raise DataError("There is no claims file to check.")
    return Findings(files)


@contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except ExactOLSError as error:
        raise type(error)(f"{subject}: {error}") from None


def _documents(
    claims: PathLike | Mapping[str, Any],
) -> Iterator[tuple[str, Path, Mapping[str, Any]]]:
    if isinstance(claims, Mapping):
        yield "the claims", Path(), claims
    elif not isinstance(claims, str | os.PathLike):
        raise OptionError(f"Claims must be a path, text or a mapping, not {type(claims).__name__}.")
    elif isinstance(claims, str) and "\n" in claims:
        if len(claims) > limits.CLAIMS_BYTES:
            raise LimitError(f"Claims are limited to {limits.CLAIMS_BYTES:,} characters.")
        yield "the claims", Path(), _document(claims)
    elif os.path.isdir(claims):  # noqa: PTH112  Unlike Path.is_dir, it never raises.
        found = [each for path in sorted(Path(claims).rglob("*.toml")) for each in _documents(path)]
        if not (files := [each for each in found if holds_claims(each[2])]):
            raise DataError(f"There is no claims file in {claims}.")
        yield from files
    else:
        text = read_file(path := Path(claims))
        with _about(str(path)):
            document = parse_toml(text) if path.suffix.lower() == ".toml" else _document(text)
        yield str(path), path.parent, document


def _document(text: str) -> Mapping[str, Any]:
    try:
        return parse_toml(text)
    except DataError:
        if is_output(text):
            return {"output": text}
        raise


def _check_file(name: str, folder: Path, models: list[Model], data: Any) -> FileFindings:
    if not any(model.statements or model.settings.get("output") for model in models):
        raise DataError("There are no claims. List them under [printed].")
    fits: dict[str, Fit] = {}
    alone: list[Finding] = []
    unchecked: list[str] = []
    with_data = []
    for model in models:
        output = model.settings.get("output")
        listing = (
            read_output(output if "\n" in output else read_file(folder / output))
            if output
            else None
        )
        settings = {**(listing.settings if listing else {}), **model.settings}
        own_data = _data(settings["data"], folder) if "data" in settings else data
        if own_data is not None and (model.name or "formula" in settings or len(models) == 1):
            fits[model.name] = _fit(settings, own_data)
        pasted = listing.statements(fits.get(model.name)) if listing else ()
        model = Model(model.name, settings, [*pasted, *model.statements])
        unchecked += listing.unread if listing else []
        if len(model.statements) > limits.CLAIMS:
            raise _too_many()
        if own_data is not None or (
            not model.name and "data" not in settings and _has_data(models)
        ):
            with_data.append(model)
            continue
        if listing:
            rank = sum(row["coef"] != "NA" for row in listing.rows.values())
            settings |= {"centered": listing.centered, "rank": rank}
        findings, untested = check_alone(model.statements, settings, _decimal(model))
        alone += (replace(each, id=_id(model, each.id)) for each in findings)
        unchecked += (
            f"`{_id(model, id)}` cannot be tested against the other figures" for id in untested
        )
    claims = [*_check_models(with_data, fits), *alone]
    if not claims:
        raise DataError("These figures allow no test. Give more of them, or the `data`.")
    notes = dict.fromkeys(note for each in fits.values() for note in each.notes)
    return FileFindings(name, claims, unchecked, list(notes), models[0].settings.get("source", ""))


def _has_data(models: list[Model]) -> bool:
    """Say whether claims at the top, with no formula there, are about models that have data."""
    return "formula" not in models[0].settings and any("data" in each.settings for each in models)


def _data(data: str | Mapping[str, Any], folder: Path) -> Any:
    if isinstance(data, str):
        if "\0" in data:
            raise DataError("`data` holds a null character.")
        return data if "\n" in data else folder / data
    is_summary = "xtx" in data or not all(isinstance(column, list) for column in data.values())
    return Moments.from_figures(**data) if is_summary else data


def _fit(settings: Mapping[str, Any], data: Any) -> Fit:
    if "formula" not in settings:
        raise DataError('The model needs a `formula`, such as "y ~ x".')
    options = {key: value for key, value in settings.items() if key not in _NOT_OF_THE_FIT}
    fitted = fit(settings["formula"], data, **options)
    return fitted.convert(settings["convert"]) if settings.get("convert") else fitted


def _decimal(model: Model) -> str | None:
    """Return the decimal mark that the figures show, if they agree on one."""
    texts, pending = [], [statement.printed for statement in model.statements]
    while pending:
        printed = pending.pop()
        pending += printed if isinstance(printed, list) else []
        texts += [printed] if isinstance(printed, str) else []
    if len(texts) > limits.CLAIMS:
        raise _too_many()
    marks = set(map(decimal_mark, texts)) - {None}
    return marks.pop() if len(marks) == 1 else None


def _id(model: Model, id: str) -> str:
    return f"{model.name}.{id}" if model.name else id


def _too_many() -> LimitError:
    return LimitError(f"A claims file is limited to {limits.CLAIMS:,} figures.")


def _check_models(models: list[Model], fits: Mapping[str, Fit]) -> list[Finding]:
    values = Values(fits)
    judged: list[Judged] = []
    for model in models:
        judge = Judge(values, model.name, _decimal(model))
        for statement in model.statements:
            with _about(quote(_id(model, statement.id))):
                for each in judge.judge(statement):
                    judged.append(
                        replace(each, finding=replace(each.finding, id=_id(model, each.finding.id)))
                    )
                    if len(judged) > limits.CLAIMS:
                        raise _too_many()
    page = [each.entry for each in judged if each.entry]
    for model in (model for model in models if model.name in fits):
        own = [each for each in judged if each.entry and _model_of(each) == model.name]
        entries = [each.entry for each in own if each.entry]
        rounded = _rounded(model, fits[model.name])
        causes = causes_of(Case(values, model.name, entries, page, rounded))
        for each, entry in zip(own, entries, strict=True):
            each.finding.causes.extend(causes.get(entry, []))
    return [each.finding for each in judged]


def _model_of(judged: Judged) -> str | None:
    inputs = judged.entry.expression.inputs if judged.entry else ()
    return inputs[0].model if inputs else None


def _rounded(model: Model, fitted: Fit) -> tuple[str, ...] | None:
    rounded = model.settings.get("rounded")
    if isinstance(rounded, list):
        return tuple(map(fitted.design.source.resolve, rounded))
    return None if rounded is None else fitted.design.variables * rounded

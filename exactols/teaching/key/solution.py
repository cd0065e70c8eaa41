"""The sections of a key, and the document that they make.

To add a section, write a function from a `Sheet` to blocks and give it a line in `SECTIONS`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from exactols.arithmetic.numbers import Undefined
from exactols.errors import OptionError, did_you_mean
from exactols.regression.results import Results
from exactols.reports.document import BlocksLike, Document, document, heading
from exactols.teaching.key import anova, equations, inference, line, model, residuals
from exactols.teaching.key.pen import Pen
from exactols.teaching.key.sheet import Sheet

Names = str | Iterable[str]


@dataclass(frozen=True)
class Need:
    text: str
    is_met: Callable[[Sheet], object]


@dataclass(frozen=True)
class Section:
    title: str
    write: Callable[[Sheet], BlocksLike]
    needs: tuple[Need, ...] = ()
    is_usual: Callable[[Sheet], object] = lambda _: True
    """Whether it is written without being named."""


ROWS = Need("the rows, not summary figures", lambda sheet: sheet.fit.has_rows)
LINE = Need("one predictor and an intercept", lambda sheet: sheet.is_line)
SSE = Need("the response's sum of squares", lambda sheet: sheet.fit.problem.moments.has_yty)
NUMBERS = Need("data without letters", lambda sheet: not sheet.fit.letters)
ERRORS = Need(
    "standard errors", lambda sheet: not all(isinstance(se, Undefined) for se in sheet.fit.se)
)

SECTIONS = {
    "model": Section("The model and the data", model.model),
    "line": Section("The slope and the intercept", line.line, (LINE,)),
    "equations": Section(
        "The normal equations", equations.equations, is_usual=lambda sheet: not sheet.is_line
    ),
    "residuals": Section("Fitted values and residuals", residuals.residuals, (ROWS,)),
    "checks": Section("Checking the solution", residuals.checks),
    "minimum": Section("Why this is the minimum", residuals.minimum),
    "anova": Section("Analysis of variance and R²", anova.anova, (SSE,)),
    "errors": Section("Standard errors", inference.errors, (SSE,)),
    "tests": Section("Tests and intervals", inference.tests, (NUMBERS, ERRORS)),
}


def worked_solution(
    fit: Results,
    *,
    sections: Names | None = None,
    omit: Names = (),
    title: str | None = None,
    digits: int = 6,
    places: int | None = None,
    max_rows: int = 30,
) -> Document:
    """Return the worked solution of a fit."""
    sheet = Sheet(fit, Pen(digits, places), max_rows)
    chosen = _chosen(sheet, sections, omit)
    blocks = (
        (heading(f"{count}. {section.title}"), section.write(sheet))
        for count, section in enumerate(chosen, start=1)
    )
    return document(blocks, title="Worked solution" if title is None else title)


def _chosen(sheet: Sheet, sections: Names | None, omit: Names) -> list[Section]:
    omitted = _names(omit)
    if sections is None:
        return [
            section
            for name, section in SECTIONS.items()
            if name not in omitted and section.is_usual(sheet) and not _unmet(section, sheet)
        ]
    names = [name for name in _names(sections) if name not in omitted]
    for name in names:
        if need := _unmet(SECTIONS[name], sheet):
            raise OptionError(f"The section `{name}` needs {need.text}.")
    return [SECTIONS[name] for name in names]


def _unmet(section: Section, sheet: Sheet) -> Need | None:
    return next((need for need in section.needs if not need.is_met(sheet)), None)


def _names(given: Names) -> list[str]:
    texts = [given] if isinstance(given, str) else list(given)
    names = [name for text in texts for name in str(text).lower().replace(",", " ").split()]
    for name in names:
        if name not in SECTIONS:
            hint = did_you_mean(name, SECTIONS) or f" Choose from {', '.join(SECTIONS)}."
            raise OptionError(f"There is no section `{name}`.{hint}")
    return list(dict.fromkeys(names))

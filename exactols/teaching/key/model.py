"""The opening of a key: the model, the notation and the data."""

from exactols.regression.dependence import UNPROVED_RANK
from exactols.reports.document import (
    BlocksLike,
    ContentLike,
    bullets,
    code,
    equation,
    paragraph,
    table,
)
from exactols.reports.maths import Math, brackets, joined, power, row, total
from exactols.teaching.key.sheet import WIDE, Sheet
from exactols.teaching.key.tables import Column, row_table
from exactols.teaching.key.units import unit_words


def model(sheet: Sheet) -> BlocksLike:
    fit = sheet.fit
    rows = f"{fit.n:,} row{'s' * (fit.n != 1)}"
    source = rows if fit.has_rows else f"the summary figures of {rows}"
    yield paragraph("We fit ", code(fit.formula), f" to {source}. The model is")
    yield equation(sheet.y, "=", total([*_terms(sheet, "β"), "ε"]))
    yield paragraph(
        ("where ", row("ε"), " is the error. Least squares estimates each ", row("β")),
        (" by the ", row("b"), " that makes the sum of squared residuals smallest:"),
    )
    residual = row(sheet.y, *(piece for term in _terms(sheet, "b") for piece in ("−", term)))
    yield equation("Q =", sheet.sum_of(power(brackets(residual), 2)))
    yield _legend(sheet)
    yield bullets(_remarks(sheet))
    if fit.has_rows:
        yield _data(sheet)


def _terms(sheet: Sheet, letter: str) -> list[Math]:
    terms = [row(sheet.b(j, letter), symbol or "") for j, symbol in enumerate(sheet.x)]
    return terms if len(terms) <= WIDE else [*terms[:3], row("⋯"), terms[-1]]


def _legend(sheet: Sheet) -> BlocksLike:
    if not (sheet.is_renamed or sheet.has_units):
        return None
    names = [*sheet.fit.terms, sheet.fit.response]
    positions = [sheet.size] * (names[-1] != "y" or sheet.has_units) + [*sheet.slopes[:WIDE]]
    columns: list[list[ContentLike]] = [["Symbol", *map(sheet.symbol, positions)]]
    if sheet.is_renamed:
        columns.append(["Stands for", *(code(names[j]) for j in positions)])
    if sheet.has_units:
        units = map(sheet.column_unit, positions)
        columns.append(["Unit", *map(unit_words, units)])
    header, *rows = zip(*columns, strict=True)
    rows += [(row("⋮"),) * len(columns)] * (len(sheet.slopes) > WIDE)
    return table(header, rows, align="l")


def _remarks(sheet: Sheet) -> list[ContentLike]:
    fit = sheet.fit
    remarks: list[ContentLike] = []
    if weights := fit.problem.moments.weights:
        remarks.append(
            ("Each squared residual has the weight ", row("w"), ": ", code(weights), ".")
        )
    if fit.design.subset:
        remarks.append(("Only rows with ", code(fit.design.subset), " are used."))
    if len(fit.dropped):
        remarks.append(f"Left out: {fit.dropped}.")
    if fit.design.levels:
        remarks.append(
            "A category enters as indicator columns: each is 1 in the rows of its level, "
            "and 0 in the others."
        )
    if any(fit.terms[j] not in fit.design.variables for j in sheet.slopes):
        remarks.append(
            "“Linear” means linear in the coefficients: a square, a logarithm, an indicator or a "
            "product is a column like any other."
        )
    if fit.conditions:
        conditions = (
            row(sheet.pen.short(c.lhs).maths, "≠", sheet.pen.short(c.rhs).maths)
            for c in fit.conditions
        )
        remarks.append(("The results hold provided that ", joined(",", conditions), "."))
    return remarks + [UNPROVED_RANK] * (UNPROVED_RANK in fit.notes)


def _data(sheet: Sheet) -> BlocksLike:
    positions = [*sheet.slopes[:WIDE], sheet.size]
    columns = [Column(sheet.symbol(j), sheet.column(j), sheet.moment(None, j)) for j in positions]
    if weights := sheet.rows.weights:
        columns = [Column(row("w"), weights), *(Column(c.heading, c.values) for c in columns)]
    yield row_table(sheet, columns)
    if len(sheet.slopes) > WIDE:
        yield paragraph(f"The other {len(sheet.slopes) - WIDE:,} columns are not shown.")


def answer(sheet: Sheet) -> BlocksLike:
    """Return the fitted equation, with which the route to the coefficients ends."""
    opening = "One equation that fits best is" if sheet.is_singular else "The fitted equation is"
    return paragraph(opening), equation(sheet.equation())

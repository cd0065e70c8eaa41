"""What one term adds to the others: partial regression, and the model without it."""

from collections.abc import Iterator

from exactols.regression.nested import PartialRegression
from exactols.reports.document import BlocksLike, code, equation, paragraph, table
from exactols.reports.maths import frac, row
from exactols.teaching.key.pen import ANSWER, over
from exactols.teaching.key.sheet import Sheet
from exactols.teaching.key.tables import Column, cell, row_table


def partial(sheet: Sheet) -> Iterator[BlocksLike]:
    fit, position = sheet.fit, sheet.singled_out
    others = [j for j in range(sheet.size) if j != position]
    of_response, of_term = sheet.regress(sheet.size, others), sheet.regress(position, others)
    sums, x = PartialRegression(fit, position), sheet.symbol(position)
    yield paragraph(
        ("The coefficient of ", code(sums.term), " is a simple slope, once the other terms have "),
        ("been taken out of both ", sheet.y, " and ", x, ". First fit ", sheet.y, " without "),
        (x, ", and call the residuals ", row("u"), "."),
    )
    yield equation(of_response.equation)
    yield paragraph("Then fit ", x, " on the same terms, and call the residuals ", row("v"), ".")
    yield equation(of_term.equation)
    if all(map(sheet.pen.is_zero, of_term.coefficients)):
        yield paragraph(
            x, " is orthogonal to the others, so nothing is taken out: ", row("v =", x), "."
        )
    if fit.has_rows:
        u, v, weighted = of_response.residuals, of_term.residuals, sheet.projection.weighted
        yield row_table(
            sheet,
            [
                Column(row("u"), u),
                Column(row("v"), v),
                Column(sheet.weighted("v u"), weighted(v * u), sums.sum_vu),
                Column(sheet.weighted("v²"), weighted(v * v), sums.sum_vv),
            ],
        )
    yield paragraph("The slope of ", row("u"), " on ", row("v"), " is the coefficient itself:")
    left = row(sheet.b(position), "=", frac(sheet.sum_of("v u"), sheet.sum_of("v²")))
    inputs, unit = [sums.sum_vu, sums.sum_vv], sheet.unit("coef", position)
    yield equation(sheet.pen.step(left, sums.slope, over, inputs, unit=unit, length=ANSWER))


def smaller(sheet: Sheet) -> Iterator[BlocksLike]:
    fit, position = sheet.fit, sheet.singled_out
    others = [j for j in range(sheet.size) if j != position]
    small, term = sheet.refit(others), code(fit.terms[position])
    yield paragraph("Without ", term, ", on the same rows, the fit is")
    yield equation(sheet.regress(sheet.size, others).equation)
    yield table(
        ["Model", "SSE", row("R²"), ("Adjusted ", row("R²"))],
        [
            [(label, term), *(cell(sheet.pen, x) for x in (m.sse, m.r_squared, m.adj_r_squared))]
            for label, m in (("Without ", small), ("With ", fit))
        ],
    )
    yield paragraph(
        (
            "A further term never raises SSE, so ",
            row("R²"),
            " with the same centring never falls. ",
        ),
        ("Adjusted ", row("R²"), " charges for the degree of freedom, and can fall."),
        " The two rows here are not centred alike." * (small.centered != fit.centered),
    )

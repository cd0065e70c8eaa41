"""Standard errors, tests and confidence intervals."""

from fractions import Fraction
from functools import lru_cache

from exactols.arithmetic.display import compare
from exactols.arithmetic.distributions import t_quantile
from exactols.arithmetic.numbers import Number, Undefined, number
from exactols.regression.results import Results
from exactols.reports.document import (
    BlocksLike,
    ContentLike,
    bullets,
    code,
    equation,
    muted,
    paragraph,
    table,
)
from exactols.reports.maths import (
    Math,
    Operator,
    Scripts,
    Symbol,
    brackets,
    factor,
    frac,
    joined,
    power,
    row,
    sqrt,
    sub,
)
from exactols.reports.notation import counted
from exactols.reports.summary import percentage
from exactols.teaching.key.anova import SS_MODEL
from exactols.teaching.key.answers import reported_equation
from exactols.teaching.key.line import Line, X
from exactols.teaching.key.pen import are_exact, entries, over, product, steps, why_undefined
from exactols.teaching.key.sheet import WIDE, Sheet
from exactols.teaching.key.tables import rounding_note

_MATRIX_TERMS = 5

_ROBUST_SQUARES = {
    "HC0": "each row's squared residual",
    "HC1": "each row's squared residual, times n/(n − rank)",
    "HC2": "each row's squared residual, over 1 − h, where h is its leverage",
    "HC3": "each row's squared residual, over (1 − h)², where h is its leverage",
    "HAC": "the products of the residuals of nearby rows, with Bartlett's weights (Newey-West)",
    "cluster": "the products of the residuals within each cluster, with the CR1 factor",
}


_T_STAR = Scripts(Symbol("t"), above=Operator("*"))


def _critical_t(fit: Results) -> Number:
    return _quantile(fit.level, fit.df_inference)


@lru_cache(maxsize=64)
def _quantile(level: Fraction, df: int) -> Number:
    return number(t_quantile(level, df))


def critical_value(sheet: Sheet) -> Math:
    shown = sheet.pen.precise(_critical_t(sheet.fit))
    return row(_T_STAR, shown.sign, shown.maths)


def _se(sheet: Sheet, position: int) -> Math:
    return row("se", brackets(sheet.b(position)))


def _with_errors(sheet: Sheet) -> list[int]:
    return [j for j in range(sheet.size) if j not in sheet.fit.se.gaps]


def errors(sheet: Sheet) -> BlocksLike:
    fit, pen = sheet.fit, sheet.pen
    yield paragraph(
        f"The fit has rank {fit.rank:,}, which leaves ",
        (row("n − rank =", fit.n, "−", fit.rank, "=", fit.df_resid), " residual "),
        f"degree{'s' * (fit.df_resid != 1)} of freedom.",
    )
    if not fit.df_resid:
        yield paragraph(
            "With none, nothing measures the scatter: there are no standard errors or tests."
        )
        return
    variance = row("s² =", frac("SSE", "n − rank"))
    yield steps(
        pen.step(variance, fit.mse, over, [fit.sse, fit.df_resid], unit=sheet.unit("mse")),
        None if fit.letters else pen.step("s", fit.sigma, unit=sheet.unit("sigma")),
    )
    if fit.letters:
        yield _variances(sheet)
        return
    if not _with_errors(sheet):
        yield why_undefined("Each standard error", sheet.se[0])
        return
    if fit.cov != "classical":
        yield _robust(sheet)
    elif sheet.is_line and not sheet.is_singular:
        yield _of_line(sheet)
    else:
        yield _from_inverse(sheet)
    yield reported_equation(sheet)


def _variances(sheet: Sheet) -> BlocksLike:
    """With letters, the roots would add nothing but a root sign."""
    fit = sheet.fit
    variances = {
        j: fit.covariance[j, j] for j in sheet.fit.solution.basis if j not in fit.coef.gaps
    }
    if variances:
        yield paragraph(f"The standard errors are the roots of the {fit.cov} variances.")
    yield steps(
        *(sheet.pen.step(row("Var", brackets(sheet.b(j))), v) for j, v in variances.items())
    )


def _of_line(sheet: Sheet) -> BlocksLike:
    fit, sums = sheet.fit, Line(sheet)
    count = sheet.sum_of() if sheet.is_weighted else row("n")

    def of_intercept(s2: Math, n: Math, mean: Math, sxx: Math) -> Math:
        return sqrt(row(factor(s2), brackets(over(row(1), n), "+", over(power(mean, 2), sxx))))

    yield paragraph("The standard errors of the slope and the intercept are")
    yield steps(
        sheet.pen.step(
            row(_se(sheet, X), "=", sqrt(frac("s²", sums.s(X, X)))),
            sheet.se[X],
            lambda s2, sxx: sqrt(over(s2, sxx)),
            [fit.mse, sums.centred(X, X)],
            unit=sheet.unit("se", X),
        ),
        sheet.pen.step(
            row(_se(sheet, 0), "=", of_intercept(row("s²"), count, sums.bar(X), sums.s(X, X))),
            sheet.se[0],
            of_intercept,
            [fit.mse, sheet.moment(None, None), sums.mean(X), sums.centred(X, X)],
            unit=sheet.unit("se", 0),
        ),
    )


def _from_inverse(sheet: Sheet) -> BlocksLike:
    fit, inverse = sheet.fit, sheet.fit.solution.inverse
    name = power(sheet.xt("X"), "−1")
    yield paragraph(
        ("The variance of each coefficient is ", row("s²"), " times its entry on the diagonal of "),
        (name, ", taken over the independent columns" * sheet.is_singular, "."),
    )
    if fit.rank <= _MATRIX_TERMS:
        shown = sheet.pen.matrix([entries(inverse[i]) for i in range(fit.rank)])
        yield equation(name, shown.sign, shown.maths)
    lines = (
        sheet.pen.step(
            _se(sheet, j),
            sheet.se[j],
            lambda s2, entry: sqrt(product(s2, entry)),
            [fit.mse, number(inverse.diagonal()[fit.solution.basis.index(j)])],
            unit=sheet.unit("se", j),
        )
        for j in _worked(sheet)
    )
    yield steps(*lines)


def _robust(sheet: Sheet) -> BlocksLike:
    fit, kind = sheet.fit, sheet.fit.covariance_kind
    bread = power(sheet.xt("X"), "−1")
    yield paragraph(
        ("The standard errors are robust (", code(fit.cov), "). In place of one variance "),
        (row("s²"), ", the matrix ", row("Ω"), f" holds {_ROBUST_SQUARES[kind.name]}. "),
        ("Each standard error is the root of an entry on the diagonal of ", row("V"), "."),
    )
    lines = [row("V =", bread, sheet.xt("Ω"), "W" * sheet.is_weighted, "X", bread)]
    if fit.rank <= _MATRIX_TERMS:
        shown = sheet.pen.matrix([entries(fit.basis_covariance[i]) for i in range(fit.rank)])
        lines.append(row(shown.sign, shown.maths))
    yield steps(*lines)
    yield steps(
        *(
            sheet.pen.step(
                _se(sheet, j), sheet.se[j], sqrt, [fit.covariance[j, j]], unit=sheet.unit("se", j)
            )
            for j in _worked(sheet)
        )
    )


def _worked(sheet: Sheet) -> list[int]:
    """List the coefficients whose working is shown: all, or two examples from very many."""
    positions = _with_errors(sheet)
    return positions if len(positions) <= WIDE else positions[:2]


def tests(sheet: Sheet) -> BlocksLike:
    fit, pen = sheet.fit, sheet.pen
    if sheet.is_perfect:
        yield paragraph(
            "With a perfect fit every standard error is 0, and every interval is a single "
            "point. Each t is infinite, or 0/0 for a coefficient of 0, so a test says nothing."
        )
        return
    level = percentage(fit.level)
    yield paragraph(
        ("To test that a coefficient is 0, divide it by its standard error, and compare with "),
        (
            row("t"),
            f" on {counted(fit.df_inference, 'degree')} of freedom. ",
        ),
        f"The two-sided critical value at the {percentage(1 - fit.level)} level is ",
        (critical_value(sheet), "."),
    )
    if len(_worked(sheet)) < len(_with_errors(sheet)):
        yield paragraph("Two coefficients are worked through, and the table has them all.")
    testable = [j for j in _worked(sheet) if not pen.is_zero(sheet.se[j])]
    yield steps(
        *(
            pen.step(
                sheet.b(j, "t"), sheet.by_term("t")[j], over, [sheet.coefficients[j], sheet.se[j]]
            )
            for j in testable
        )
    )
    yield paragraph(f"Each {level} confidence interval is ", row("b ±", _T_STAR, "× se"), ".")
    yield steps(
        *(
            interval(sheet, sheet.b(j, "β"), sheet.coefficients[j], sheet.se[j], _ends(sheet, j))
            for j in testable
        )
    )
    yield _summary(sheet)
    yield bullets(_decision(sheet, j) for j in testable if len(_with_errors(sheet)) <= WIDE)
    yield _f_test(sheet)


def _ends(sheet: Sheet, position: int) -> tuple[Number, Number]:
    return sheet.by_term("ci_lower")[position], sheet.by_term("ci_upper")[position]


def interval(
    sheet: Sheet, name: Math, centre: Number, se: Number, ends: tuple[Number, Number]
) -> Math:
    """Return "β: 1.2 ± 4.30265 × 0.151186 ≈ [0.549501, 1.85050]"."""
    pen = sheet.pen
    shown = [*map(pen.precise, (centre, _critical_t(sheet.fit), se)), *map(pen.rounded, ends)]
    b, t, error, low, high = (part.maths for part in shown)
    limits = brackets(joined(",", [low, high]), pair="[]")
    return row(name, ":", b, "±", product(t, error), "=" if are_exact(shown) else "≈", limits)


def _summary(sheet: Sheet) -> BlocksLike:
    fit = sheet.fit
    columns = [sheet.by_term(name) for name in ("coef", "se", "t", "p", "ci_lower", "ci_upper")]
    level = percentage(fit.level)

    def cells(position: int) -> list[ContentLike]:
        if position in fit.coef.gaps:
            return [muted("not identified"), *[""] * (len(columns) - 1)]
        return [sheet.pen.rounded(column[position]).maths for column in columns]

    yield table(
        ["Term", row("b"), "se", row("t"), row("p"), f"Lower {level}", f"Upper {level}"],
        [[code(term), *cells(j)] for j, term in enumerate(fit.terms)],
    )
    yield paragraph(muted(rounding_note(sheet.pen)))


def verdict(sheet: Sheet, p: Number) -> ContentLike:
    """Return "p ≈ 0.02, so it is rejected at the 5% level."."""
    size = 1 - sheet.fit.level
    shown = sheet.pen.precise(p)
    outcomes = {-1: "rejected", 0: "on the very edge of rejection", 1: "not rejected"}
    outcome = "undecided" if (side := compare(p, size)) is None else outcomes[side]
    return row(
        "p", shown.sign, shown.maths
    ), f", so it is {outcome} at the {percentage(size)} level."


def _decision(sheet: Sheet, position: int) -> ContentLike:
    hypothesis = row(sub("H", 0), ":", sheet.b(position, "β"), "= 0")
    return hypothesis, " has ", verdict(sheet, sheet.by_term("p")[position])


def _f_test(sheet: Sheet) -> BlocksLike:
    fit, pen = sheet.fit, sheet.pen
    if not fit.df_model:
        return
    if isinstance(fit.f, Undefined):
        yield why_undefined(row("F"), fit.f)
        return
    what = "every slope" if fit.centered else "every coefficient"
    is_classical = fit.cov == "classical"
    form = "" if is_classical else " Wald's form of it uses the robust covariance."
    yield paragraph("The ", row("F"), f" statistic tests that {what} is 0.{form}")
    if is_classical:
        left = row("F =", frac(SS_MODEL, row(fit.df_model, "× s²")))
        yield equation(
            pen.step(
                left,
                fit.f,
                lambda a, b, c: over(a, product(b, c)),
                [fit.ss_model, fit.df_model, fit.mse],
            )
        )
    else:
        yield equation(pen.step("F", fit.f))
    yield paragraph(
        f"On {fit.df_model:,} and {fit.df_inference:,} degrees of freedom that hypothesis has ",
        verdict(sheet, fit.f_p),
    )

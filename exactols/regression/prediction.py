"""The fit at other points: predictions, marginal effects, and error on held-out rows."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from exactols.arithmetic.functions import sqrt
from exactols.arithmetic.lazy import Lazy, stack
from exactols.arithmetic.numbers import Number, lazy, number
from exactols.arithmetic.vectors import Vector
from exactols.design.rows import Rows
from exactols.design.units import Unit, parse_unit
from exactols.errors import DataError, OptionError, UnavailableError
from exactols.regression.estimates import Estimates
from exactols.regression.undefined import nonzero, or_undefined
from exactols.tables.opening import open_source
from exactols.tables.source import Source

if TYPE_CHECKING:
    from exactols.regression.results import Results


def _points(fit: Results, points: Any) -> Source:
    """Open new data as the fit's own were. In a mapping, a single value holds at every point."""
    if not fit.has_rows and fit.problem.moments.depends_on_means:
        raise UnavailableError("The terms use `mean`, which the summary figures do not record.")
    if isinstance(points, Mapping):
        lengths = {name: len(v) for name, v in points.items() if np.ndim(v)}
        length = max(lengths.values(), default=1)
        columns = {name: v if name in lengths else [v] * length for name, v in points.items()}
        points = columns or {"": [0]}
    return open_source(points, fit.design.source.options.for_other_data())


def _at(fit: Results, rows: Rows) -> Estimates:
    for name, sign in rows.units.items():
        unit = fit.problem.column_units.get(name, Unit())
        if sign == "%" and unit.difference() != parse_unit("pp"):  # 5% could be 5 or 0.05.
            raise DataError(f"`{name}` is in % here, but its unit in the fit is {unit or 'none'}.")
    estimates = Estimates.of_combinations(fit, rows.numbers, stack(rows.columns))
    for position in estimates.value.gaps:
        raise DataError(
            f"The data do not identify a prediction at point {rows.numbers[position]}: in every "
            f"row fitted {' and '.join(fit.dependencies)}, and the point breaks that."
        )
    return estimates


class Prediction:
    """The mean response at new points (`ci_`), and a new observation there (`pi_`)."""

    def __init__(self, fit: Results, points: Any) -> None:
        rows = fit.design.at(_points(fit, points))
        if len(rows.dropped):
            raise DataError(f"Point {rows.dropped.missing[0]} lacks a value that the model needs.")
        self._fit = fit
        self._mean = _at(fit, rows)
        self.value = self._mean.value

    def __repr__(self) -> str:
        return f"Prediction({self.value!r})"

    @property
    def se_mean(self) -> Vector:
        return self._mean.se

    @property
    def ci_lower(self) -> Vector:
        return self._mean.ci_lower

    @property
    def ci_upper(self) -> Vector:
        return self._mean.ci_upper

    @cached_property
    def _variances(self) -> Lazy:
        return self._mean.variances + lazy(self._fit.mse)

    @cached_property
    def se_prediction(self) -> Vector:
        return self._mean.vector(lambda: sqrt(self._variances))

    @cached_property
    def pi_lower(self) -> Vector:
        return self._mean.vector(lambda: self.value.lazy - self._mean.half_widths(self._variances))

    @cached_property
    def pi_upper(self) -> Vector:
        return self._mean.vector(lambda: self.value.lazy + self._mean.half_widths(self._variances))


def marginal_effects(fit: Results, variable: str | None, at: Any) -> Estimates:
    design = fit.design
    if at is not None:
        if variable is None:
            raise OptionError("Name the variable whose marginal effect is wanted at these points.")
        slopes = stack(design.slopes(variable, _points(fit, at)))
        return Estimates.of_combinations(fit, np.arange(1, len(slopes) + 1), slopes)
    n = len(fit.rows)
    variables = design.numeric_predictors if variable is None else (variable,)
    if not variables:
        raise OptionError("The model has no numeric predictor to take a marginal effect of.")
    means = [stack([column.sum() / n for column in design.slopes(name)]) for name in variables]
    return Estimates.of_combinations(fit, variables, stack(means).T)


class Holdout:
    """The errors of the fit's predictions on rows that it has not seen, none of them weighted."""

    def __init__(self, fit: Results, data: Any) -> None:
        rows = fit.design.at(_points(fit, data), response=True)
        self.n = len(rows)
        self.dropped = rows.dropped
        self.predicted = _at(fit, rows).value
        self.errors = Vector(rows.response - self.predicted.lazy, rows.numbers)
        self._observed = rows.response
        self._sse = (self.errors.lazy**2).sum()

    def __repr__(self) -> str:
        return f"Holdout(n={self.n}, rmse={self.rmse!r})"

    @property
    def sse(self) -> Number:
        return number(self._sse)

    @property
    def mse(self) -> Number:
        return number(self._sse / self.n)

    @property
    def rmse(self) -> Number:
        return number(sqrt(self._sse / self.n))

    @property
    def mae(self) -> Number:
        return number(abs(self.errors.lazy).sum() / self.n)

    @property
    def r_squared(self) -> Number:
        """1 − SSE over the held-out rows' squares about their own mean, as in scikit-learn."""
        total = ((self._observed - self._observed.sum() / self.n) ** 2).sum()
        reason = "the held-out response is constant"
        return or_undefined(lambda: 1 - self._sse / nonzero(total, reason))

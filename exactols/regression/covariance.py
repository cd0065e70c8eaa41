"""The covariance of the independent columns' coefficients.

Every robust kind is a Gram matrix of scores wᵢeᵢ(XᵀWX)⁻¹xᵢ: of each row's (HC), of their sums
within clusters, or of their sums over a moving window, which gives Bartlett's weights (HAC).
"""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from exactols.algebra.products import lazy_products
from exactols.arithmetic.lazy import Lazy
from exactols.arithmetic.numbers import lazy
from exactols.errors import UndefinedError
from exactols.regression.projection import Projection
from exactols.regression.streaming import sum_over_blocks

if TYPE_CHECKING:
    from exactols.regression.results import Results

_LEVERAGE_POWERS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}


def basis_covariance(fit: Results) -> Lazy:
    kind, mse = fit.covariance_kind, lazy(fit.mse)  # No kind is defined without residual df.
    if kind.name == "classical" or not fit.rank:
        return fit.solution.inverse * mse
    if kind.cluster is not None:
        return _clustered(fit)
    if kind.lags is not None:
        return _newey_west(fit.projection, kind.lags)
    factor = Fraction(fit.n, fit.df_resid) if kind.name == "HC1" else 1
    source = fit.design.source
    if not (source.streams and source.is_local):
        return _white(fit.projection, kind.name) * factor
    solution = fit.solution
    total = sum_over_blocks(fit.design, lambda rows: _white(Projection(rows, solution), kind.name))
    return total * factor


def cluster_count(fit: Results) -> int:
    clusters = fit.rows.clusters
    return 0 if clusters is None else int(clusters.max()) + 1


def _gram(matrix: Lazy, weights: Lazy | None = None) -> Lazy:
    return lazy_products([matrix[:, j] for j in range(matrix.shape[1])], weights)


def _scores(projection: Projection) -> Lazy:
    return projection.influence * projection.weighted(projection.residuals)[:, None]


def _white(projection: Projection, name: str) -> Lazy:
    weights = projection.weighted(projection.squares)
    if power := _LEVERAGE_POWERS[name]:
        for gap in projection.leverage_one.values():
            raise UndefinedError(f"{gap.reason}, so {name} divides 0 by 0")
        weights /= projection.one_minus_leverage**power
    return _gram(projection.influence, weights)


def _newey_west(projection: Projection, lags: int) -> Lazy:
    """Two rows that are k apart share lags + 1 − k windows."""
    scores = _scores(projection)
    length, width = scores.shape

    def window_sums(values: Any) -> Any:
        sums = np.zeros((length + lags, width), values.dtype)
        for lag in range(lags + 1):
            sums[lag : lag + length] += values
        return sums

    return _gram(scores.add_up(window_sums, (length + lags, width), lags + 1)) / (lags + 1)


def _clustered(fit: Results) -> Lazy:
    """CR1, with the small-sample factor of Stata and of R's `vcovCL(type = "HC1")`."""
    clusters, count = fit.rows.clusters, cluster_count(fit)
    if clusters is None or count < 2:
        raise UndefinedError("there is only one cluster")
    order, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters)
    starts = np.cumsum(sizes) - sizes
    sums = _scores(fit.projection).add_up(
        lambda values: np.add.reduceat(values[order], starts), (count, fit.rank), int(sizes.max())
    )
    return _gram(sums) * Fraction(count * (fit.n - 1), (count - 1) * fit.df_resid)

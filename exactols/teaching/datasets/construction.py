"""Distinct data sets that follow a recipe."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import count
from typing import TypeVar

from exactols.arithmetic.distributions import t_quantile
from exactols.arithmetic.rounding import round_places
from exactols.arithmetic.text import decimal_text, fixed_point_text
from exactols.errors import OptionError
from exactols.teaching.datasets.chance import Chance
from exactols.teaching.datasets.lattice import Vector
from exactols.teaching.datasets.obstacles import Blocked, Obstacle
from exactols.teaching.datasets.predictors import draw_columns, draw_dependent
from exactols.teaching.datasets.recipe import Recipe
from exactols.teaching.datasets.response import draw_response
from exactols.teaching.datasets.slopes import Axis, axes

T = TypeVar("T")

Rows = tuple[tuple[str, ...], ...]
"""The cells as they are printed, with the response first in each row."""

Design = tuple[list[Axis], list[Vector]]

_USES_OF_A_RARE_DESIGN = 8

# Work is counted in cells drawn, since a clock would not give the same exam everywhere.
_EFFORT = 250_000
_RESPONSE_EFFORT = 120
_SCREENING_EFFORT = 1_500
_EFFORT_BEFORE_REUSE = 4_000


def data_sets(
    recipe: Recipe, seed: int, level: Fraction, admit: Callable[[int, Rows], T | None]
) -> Iterator[T]:
    """Yield what `admit` makes of each numbered data set, trying again when it returns None.

    No two have the same rows. When the next cannot be found, the error names the constraint.
    """
    builder = _Builder(recipe, level)
    for number in count(1):
        yield builder.next(Chance(f"{seed}/{number}"), partial(admit, number))


class _Builder:
    def __init__(self, recipe: Recipe, level: Fraction) -> None:
        self._recipe = recipe
        self._axes = [axes(recipe, predictor) for predictor in recipe.independent]
        self._critical_t = Fraction(round_places(t_quantile(level, recipe.df), 12) or 1, 10**12)
        self._seen: set[Rows] = set()
        self._designs: list[Design] = []

    def next(self, chance: Chance, admit: Callable[[Rows], T | None]) -> T:
        effort, met = 0, set()
        pending: list[Design] = []
        uses = _USES_OF_A_RARE_DESIGN if self._recipe.rational_se else 1
        while effort < _EFFORT:
            effort += self._recipe.rows * len(self._recipe.variables)
            try:
                if not pending:
                    is_scarce = effort > _EFFORT_BEFORE_REUSE
                    pending = [self._design(chance, is_scarce=is_scarce)] * uses
                design = pending.pop()
                effort += _RESPONSE_EFFORT
                rows = self._rows(*design, chance)
            except Blocked as blocked:
                met.add(blocked.obstacle)
                continue
            if (unordered := tuple(sorted(rows))) in self._seen:
                met.add(Obstacle.REPEAT)
            elif (admitted := admit(rows)) is not None:
                self._seen.add(unordered)
                self._designs.append(design)
                return admitted
            else:
                met.add(Obstacle.MISTAKES)
                effort += _SCREENING_EFFORT
        raise self._refusal(met)

    def _refusal(self, met: set[Obstacle]) -> OptionError:
        """Name the furthest obstacle: no attempt passed it, though some passed all the others."""
        furthest = max(met, key=lambda obstacle: obstacle.depth)
        obstacle = Obstacle.REPEAT if Obstacle.REPEAT in met else furthest
        start = f"After {len(self._seen):,} variants, no more" if self._seen else "No"
        return OptionError(f"{start} data were found with {obstacle.value}.")

    def _design(self, chance: Chance, *, is_scarce: bool) -> Design:
        """Return new predictors or, when suitable ones are rare, some that have served before."""
        if is_scarce and self._designs and chance.between(0, 1):
            return chance.choice(self._designs)
        chosen = [chance.choice(options) for options in self._axes]
        return chosen, draw_columns(self._recipe, [axis.levels for axis in chosen], chance)

    def _rows(self, chosen: list[Axis], columns: list[Vector], chance: Chance) -> Rows:
        recipe = self._recipe
        units = [recipe.response.step, *(axis.unit for axis in chosen)]
        dependent = []
        if recipe.design == "singular":
            last = recipe.predictors[-1]
            levels = last.range.multiples(last.step) if last.range else None
            dependent.append(draw_dependent(columns, levels, chance))
            units.append(last.step)
        rises = [axis.draw_rise(chance) for axis in chosen]
        response = draw_response(recipe, columns, rises, self._critical_t, chance)
        rows = chance.shuffled(zip(response, *columns, *dependent, strict=True))
        if len(recipe.predictors) == 1:
            rows.sort(key=lambda row: row[1])
        return tuple(zip(*map(_printed, zip(*rows, strict=True), units), strict=True))


def _printed(levels: tuple[int, ...], unit: Fraction) -> list[str]:
    places = len((decimal_text(unit) or "").partition(".")[2])
    scale = int(unit * 10**places)
    return [fixed_point_text(level * scale, places) for level in levels]

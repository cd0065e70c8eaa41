"""What must be known of the whole table before any one row is coded: means and levels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from exactols.arithmetic.lazy import Lazy
from exactols.design.cells import Cells, Context
from exactols.design.coding import check_level_count, order_levels
from exactols.design.evaluation import Value, plain, total
from exactols.design.nodes import Call, Label, Name, Node, walk
from exactols.design.plan import Plan
from exactols.design.selection import Dropped, require_rows, select
from exactols.errors import DataError, did_you_mean
from exactols.tables.source import Source
from exactols.tables.table import Categories, Table
from exactols.words import quote

T = TypeVar("T")


@dataclass(frozen=True)
class Scanner:
    """The columns of a source that a plan uses."""

    source: Source
    plan: Plan

    @cached_property
    def whole(self) -> Table:
        return self.source.whole(self.plan.columns, labels=self.plan.label_columns)

    def text_columns(self) -> set[str]:
        plan = self.plan
        if self.source.streams:
            return set(
                self.source.categorical([x for x in plan.columns if x not in plan.label_columns])
            )
        return {x for x in plan.columns if isinstance(self.whole[x], Categories)}

    def scan(self, function: Callable[[Table], T], context: Context) -> list[T]:
        """Call the function on each block. Only fractions can travel with it to a worker."""
        constants = [*context.means.values(), *context.scales.values()]
        if not self.source.streams or any(isinstance(value, Lazy) for value in constants):
            return [function(self.whole)]
        plan = self.plan
        return self.source.map(
            function, plan.columns, labels=plan.label_columns, overlap=plan.overlap
        )


def settle_means(scanner: Scanner) -> Context:
    """Work out every `mean(...)`, with one pass for each level of means within means."""
    context = Context()
    pending = dict(scanner.plan.means)
    while pending:
        ready = [x for x in pending.values() if sum(y.text in pending for y in walk(x)) == 1]
        blocks = scanner.scan(partial(_rational_sums, ready, context), context)
        means = dict(context.means)
        for node, sums in zip(ready, zip(*blocks, strict=True), strict=True):
            if None in sums:
                sums = (_sum(node, Cells(scanner.whole, context)),)
            count = sum(rows for _, rows in sums)
            if not count:
                raise DataError(f"{quote(node.text)} has no value: every row is missing.")
            means[node.text] = plain(total([value for value, _ in sums], node)) / count
            del pending[node.text]
        context = replace(context, means=means)
    return context


def _sum(mean: Call, cells: Cells) -> tuple[Value, int]:
    present = cells.where(~cells.missing(mean.arguments))
    return present.column(mean.arguments[0]).sum(), len(present)


def _rational_sums(
    means: Sequence[Call], context: Context, table: Table
) -> list[tuple[Fraction, int] | None]:
    """None stands for a sum that is no fraction, and so needs its rows for more digits."""
    sums = [_sum(mean, Cells(table, context)) for mean in means]
    return [
        (x, count) if isinstance(x := plain(value), Fraction) else None for value, count in sums
    ]


@dataclass(frozen=True)
class _Found:
    """The labels in one block."""

    levels: dict[int, set[str]]
    compared: dict[str, set[str]]
    count: int
    dropped: Dropped


def settle_levels(scanner: Scanner, plan: Plan, context: Context) -> dict[int, tuple[str, ...]]:
    """Find each factor's levels in the rows used, and refuse a label that no row has."""
    if not plan.factors and not plan.compared_labels:
        return {}
    blocks = scanner.scan(partial(_find_labels, plan, context), context)
    for column, relation, label in plan.compared_labels:
        if relation in ("==", "=", "!=") and not any(label in x.compared[column] for x in blocks):
            known = set().union(*(block.compared[column] for block in blocks))
            raise DataError(
                f"Column `{column}` has no label {Label(label).text}.{did_you_mean(label, known)}"
            )
    if not any(block.count for block in blocks):
        require_rows(0, sum((block.dropped for block in blocks), Dropped()))
    return {
        index: order_levels(factor, set().union(*(block.levels[index] for block in blocks)))
        for index, factor in plan.factors.items()
    }


def _find_labels(plan: Plan, context: Context, table: Table) -> _Found:
    cells = Cells(table, context)
    selection = select(cells, plan)
    levels = {}
    for index, factor in plan.factors.items():
        levels[index] = labels_in(selection.cells, factor.node)
        check_level_count(factor, len(levels[index]))
    compared = {
        column: labels_in(cells.where(~cells.missing([Name(column)])), Name(column))
        for column in {column for column, _, _ in plan.compared_labels}
    }
    return _Found(levels, compared, len(selection.cells), selection.dropped)


def labels_in(cells: Cells, node: Node) -> set[str]:
    found = cells.categories(node)
    return {found.labels[code] for code in np.flatnonzero(np.bincount(found.codes)).tolist()}

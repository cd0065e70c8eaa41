"""The columns of `lstsq`'s matrices and vectors."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from exactols.errors import DataError
from exactols.tables import styles
from exactols.tables.blocks import numbered
from exactols.tables.evidence import Scan, Site, earliest, located
from exactols.tables.frames import column_cells, is_instance
from exactols.tables.grammar import Text
from exactols.tables.numeric import is_numeric, numeric_columns
from exactols.tables.options import ReadOptions
from exactols.tables.scan import objects, scan, scan_read_array
from exactols.tables.table import Array, Numbers

_SEQUENCES = (list, tuple, range)


def matrix_columns(matrix: Any, options: ReadOptions, name: str = "X") -> list[Numbers]:
    """Return the columns of an array, a frame or a list of rows. A flat sequence is one column."""
    if type(matrix) is np.ndarray and matrix.ndim == 2 and is_numeric(matrix):
        return _numeric_matrix(matrix, options, partial(_phrase, name))
    return [
        _column(column, options, _phrase(name, position))
        for position, column in enumerate(_unread_columns(matrix, name))
    ]


def vector_column(vector: Any, options: ReadOptions, name: str = "y") -> Numbers:
    """Return a sequence, or a matrix of one column, as a column."""
    if type(vector) is np.ndarray and vector.ndim == 1 and is_numeric(vector):
        return _numeric_matrix(vector[:, None], options, lambda _: name)[0]
    columns = _unread_columns(vector, name)
    if len(columns) != 1:
        raise DataError(f"{name} must be one column, but it has {len(columns)}.")
    return _column(columns[0], options, name)


def _numeric_matrix(
    matrix: Array, options: ReadOptions, phrase: Callable[[int], str]
) -> list[Numbers]:
    """Read all the columns together, so that the matrix goes through the cache once."""
    columns = numeric_columns(matrix, binary=options.floats == "binary")
    for position, column in enumerate(columns):
        if column.missing is not None or options.missing:
            site = Site(phrase(position), numbered(0, len(matrix)))
            columns[position] = _numbers(
                scan_read_array(column, matrix[:, position], site), site, options
            )
    return columns


def _unread_columns(matrix: Any, name: str) -> list[Any]:
    if is_instance(matrix, "pandas", "DataFrame"):
        return [column for _, column in matrix.items()]
    if is_instance(matrix, "polars", "DataFrame"):
        return list(matrix.get_columns())
    if is_instance(matrix, "pandas", "Series") or is_instance(matrix, "polars", "Series"):
        return [matrix]
    if is_instance(matrix, "sympy", "MatrixBase"):
        matrix = matrix.tolist()
    if not isinstance(matrix, np.ndarray) or (matrix.dtype == object and matrix.ndim == 1):
        return _columns_of_rows(column_cells(matrix, name), name)
    if matrix.ndim not in (1, 2):
        raise DataError(f"{name} must have one or two dimensions, not {matrix.ndim}.")
    return [matrix] if matrix.ndim == 1 else [matrix[:, at] for at in range(matrix.shape[1])]


def _columns_of_rows(rows: Array, name: str) -> list[Array]:
    if not len(rows) or not _is_row(rows[0]):
        return [rows]
    width = len(rows[0])
    for number, row in enumerate(rows, 1):
        if not _is_row(row) or len(row) != width:
            found = f"has {len(row)}" if _is_row(row) else "is a single value"
            raise DataError(f"Row 1 of {name} has {width} values, but row {number} {found}.")
    return list(objects(chain.from_iterable(rows)).reshape(len(rows), width).T)


def _is_row(value: object) -> bool:
    return value.ndim == 1 if isinstance(value, np.ndarray) else isinstance(value, _SEQUENCES)


def _phrase(name: str, position: int) -> str:
    return f"column {position + 1} of {name}"


def _column(column: Any, options: ReadOptions, phrase: str) -> Numbers:
    cells = column_cells(column, phrase)
    site = Site(phrase, numbered(0, len(cells)))
    return _numbers(scan(cells, site, options), site, options)


def _numbers(scanned: Scan, site: Site, options: ReadOptions) -> Numbers:
    evidence = scanned.evidence
    if word := earliest(evidence, Text.WORD, Text.MEASURE, Text.DATE):
        raise DataError(
            f"{located(site.column, word)} is not a number. For categories, use a formula."
        )
    styles.check(site.column, evidence, options, as_labels=False)
    styles.check_complete(site.column, evidence)
    style = styles.style_of(evidence, options, as_labels=False)
    if styles.is_ambiguous(evidence, options):
        style = replace(style, mark=styles.mark_from_file(site.column, evidence, None, set(), set))
    column = styles.read(scanned, style, options, as_labels=False)
    assert isinstance(column, Numbers)
    return column

"""Parquet files as sources, through polars."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from exactols.errors import DataError
from exactols.tables.blocks import Block, numbered
from exactols.tables.frames import column_cells, is_categorical_type
from exactols.tables.names import checked_names, column_phrase
from exactols.tables.options import ReadOptions
from exactols.tables.source import MemorySource, Profile, Source
from exactols.tables.stored import Stored, progress

BLOCK_CELLS = 2**22
"""A file of more cells is read in blocks of about so many. Its bytes say little: it is packed."""

_PANDAS_INDEX = "__index_level_"


def parquet_source(stored: Stored, options: ReadOptions) -> Source:
    """Return the source for a Parquet file."""
    with _reading(stored):
        frame = pl.scan_parquet(stored.content, glob=False, hive_partitioning=False)
        schema = {
            name: dtype
            for name, dtype in frame.collect_schema().items()
            if not name.startswith(_PANDAS_INDEX)
        }
        length = frame.select(pl.len()).collect().item()
    length = min(length, options.last_row or length)
    stored_names = dict(zip(checked_names(schema), schema, strict=True))
    categorical = frozenset(
        name for name, own in stored_names.items() if is_categorical_type(schema[own])
    )
    profile = Profile(tuple(stored_names), categorical=categorical)
    frame = frame.select(
        pl.nth(frame.collect_schema().names().index(own)).alias(str(position))
        for position, own in enumerate(schema)
    )
    source = _StreamedParquet(profile, options, stored, frame, length)
    if length * len(schema) > BLOCK_CELLS:
        return source
    return MemorySource(
        profile,
        options,
        lambda name: source.block([name], 0, length).cells[name],
        numbered(0, length),
    )


class _StreamedParquet(Source):
    def __init__(
        self,
        profile: Profile,
        options: ReadOptions,
        stored: Stored,
        frame: pl.LazyFrame,
        length: int,
    ) -> None:
        super().__init__(profile, options)
        self._stored = stored
        self._frame = frame
        self._length = length

    def block(self, names: Sequence[str], start: int, length: int) -> Block:
        with _reading(self._stored):
            chosen = self._frame.select(str(self.names.index(name)) for name in names)
            columns = chosen.slice(start, length).collect().get_columns()
            cells = {
                name: column_cells(column, column_phrase(name))
                for name, column in zip(names, columns, strict=True)
            }
        return Block(cells, numbered(start, length))

    def _blocks(self, names: Sequence[str]) -> Iterator[Block]:
        step = max(BLOCK_CELLS // max(len(names), 8), 1)
        with progress(self._stored, self._length) as show:
            for start in range(0, self._length, step):
                yield self.block(names, start, min(step, self._length - start))
                show(start + step)


@contextmanager
def _reading(stored: Stored) -> Iterator[None]:
    with stored.unchanged():
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            cause = str(error).partition("\n")[0]
            raise DataError(f"Cannot read {stored.name} as Parquet: {cause}.") from error

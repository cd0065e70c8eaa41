"""How data is to be read. Each field is a Python keyword and a command-line option."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from exactols.errors import OptionError

DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
OTHER_MARK = {".": ",", ",": "."}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What is left as None is inferred from the data, and reported in the source's notes."""

    floats: Literal["decimal", "binary"] = "decimal"
    """Whether a float means the shortest decimal that gives it back, or its stored value."""

    encoding: str = "utf-8"
    """The encoding of a text file."""

    delimiter: str | None = None
    """What separates fields: one character, or comma, semicolon, tab or space."""

    decimal: str | None = None
    """The decimal mark, "." or ","."""

    thousands: str | None = None
    """The thousands separator, "," or "."; the other is then the decimal mark."""

    sheet: str | int | None = None
    """The sheet of a workbook, by name or by position from 1."""

    skip: int | None = None
    """The number of lines above the header."""

    header: str | Sequence[str] | None = None
    """Column names for a file that has none: a list, or one text such as "x,y"."""

    last_row: int | None = None
    """The last data row of a file to read, to leave out totals or footnotes."""

    missing: str | Sequence[str] | None = None
    """The cells that mean "no value", in place of the usual spellings. An empty one always does."""

    keep_totals: bool = False
    """Read a row that looks like totals as data."""

    case_sensitive: bool = False
    """Accept category labels that differ only in letter case."""

    parse_cell: Callable[[str], object] | None = None
    """Turns text that is no number into a SymPy expression, or returns None."""

    def __post_init__(self) -> None:
        _check_choice("floats", self.floats, ("decimal", "binary"))
        _check_choice("decimal", self.decimal, (None, ".", ","))
        _check_choice("thousands", self.thousands, (None, ",", "."))
        _check_count("skip", self.skip, least=0)
        _check_count("last_row", self.last_row, least=1)
        if self.decimal is not None and self.decimal == self.thousands:
            raise OptionError(f"decimal and thousands cannot both be {self.decimal!r}.")
        if self.separator is not None and not _can_separate(self.separator):
            raise OptionError(
                "delimiter must be one ASCII punctuation mark, or comma, semicolon, tab or space, "
                f"not {self.delimiter!r}."
            )
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except (LookupError, TypeError, ValueError) as error:
            raise OptionError(
                f"{self.encoding!r} is not a text encoding. Common ones are cp1252 and utf-16."
            ) from error

    def for_other_data(self) -> "ReadOptions":
        """Keep how cells are read, and leave out how this one file is laid out."""
        return replace(self, delimiter=None, sheet=None, skip=None, header=None, last_row=None)

    @property
    def separator(self) -> str | None:
        """The delimiter as a character."""
        return self.delimiter and DELIMITER_NAMES.get(self.delimiter, self.delimiter)

    @property
    def decimal_mark(self) -> str | None:
        """The decimal mark, if either option sets it."""
        return OTHER_MARK[self.thousands] if self.thousands else self.decimal

    @property
    def header_names(self) -> list[str] | None:
        """The names given for a file without a header."""
        if not self.header:
            return None
        return self.header.split(",") if isinstance(self.header, str) else list(self.header)

    @property
    def missing_cells(self) -> frozenset[str] | None:
        """The spellings given for a missing value, the empty one among them."""
        if self.missing is None:
            return None
        given = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
        return frozenset(["", *(str(cell).strip() for cell in given)]) if given else None


def _can_separate(character: str) -> bool:
    return len(character) == 1 and character in "\t !#$%&'*,/:;<=>?@\\^_`|~"


def _check_choice(option: str, value: object, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        spelled = " or ".join(repr(choice) for choice in choices if choice)
        raise OptionError(f"{option} must be {spelled}, not {value!r}.")


def _check_count(option: str, value: object, *, least: int) -> None:
    if value is not None and not (isinstance(value, int) and value >= least):
        raise OptionError(f"{option} must be a whole number, at least {least}, not {value!r}.")

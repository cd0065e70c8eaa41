"""Scanning text cells: the grammar judges each shape once, and NumPy reads all its digits."""

from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from exactols import limits
from exactols.arithmetic.columns import Column
from exactols.arithmetic.lazy import Lazy
from exactols.errors import DataError, LimitError
from exactols.tables import grammar
from exactols.tables.decimals import LIMB_DIGITS, RARE, Integers, decimal_column
from exactols.tables.evidence import Evidence, Scan, Sign, Site, Trait, located, record
from exactols.tables.grammar import Numeral, Text
from exactols.tables.options import ReadOptions
from exactols.tables.table import Categories, Indices, Numbers, Rounding
from exactols.tables.texts import Bytes, Shape, Texts

_ONLY = {".": Trait.POINT, ",": Trait.COMMA}
_EITHER = {".": Trait.POINT_OR_THOUSANDS, ",": Trait.COMMA_OR_THOUSANDS}
_SHORT_EXPONENT = len(str(limits.NUMBER_EXPONENT)) - 1  # So many digits cannot pass the limit.

# Programs write a float that fills its precision with 15 (R) to 19 (NumPy) digits.
_WRITTEN_FLOAT = Rounding(relative=Fraction(5, 10**15))
_WRITTEN_FLOAT_DIGITS = 15


def scan_texts(texts: Texts, site: Site, options: ReadOptions) -> Scan:
    """Return the scan of a column of text."""
    scanner = _Scanner(
        texts.without(options.missing_cells) if options.missing_cells else texts, site, options
    )
    for shape in scanner.texts.shapes():
        scanner.add(shape)
    return Scan(scanner.evidence, scanner.numbers, scanner.labels)


@dataclass(frozen=True, eq=False)
class _Run:
    """The numbers of one shape: `mantissa * 10**(exponent - places)`."""

    numeral: Numeral
    rows: Indices
    limbs: list[Integers]
    exponents: Integers | int


@dataclass(eq=False)
class _Scanner:
    texts: Texts
    site: Site
    options: ReadOptions
    evidence: Evidence = field(default_factory=dict)
    runs: list[_Run] = field(default_factory=list)
    singles: list[int] = field(default_factory=list)
    """The rows of numbers that are read one by one."""

    expressions: dict[int, object] = field(default_factory=dict)
    missing: list[Indices] = field(default_factory=list)

    def add(self, shape: Shape) -> None:
        kind = grammar.classify(shape.text)
        if isinstance(kind, Numeral):
            self._add_numbers(shape, kind)
        elif kind in (Text.MISSING, Text.PLACEHOLDER) and self._is_missing(
            shape.text, usually=True
        ):
            self.missing.append(shape.rows)
            if kind is Text.PLACEHOLDER:
                self._see(kind, shape.rows)
        elif self._is_missing(shape.text, usually=False):
            self.missing.append(shape.rows)
        else:
            self._add_words(
                shape.rows, Text.WORD if kind in (Text.MISSING, Text.PLACEHOLDER) else kind
            )

    def _is_missing(self, cell: str, *, usually: bool) -> bool:
        given = self.options.missing_cells
        return usually if given is None else grammar.tidy(cell) in given

    def _see(self, sign: Sign, rows: Indices) -> None:
        if len(rows):
            first = int(rows[0])
            record(
                self.evidence, sign, self.site.sighting(first, self.texts.item(first), len(rows))
            )

    def _add_words(self, rows: Indices, kind: Text) -> None:
        if self.options.parse_cell and kind in (Text.WORD, Text.MEASURE):
            codes, cells = self.texts[rows].distinct()
            parsed = [self.options.parse_cell(grammar.tidy(cell)) for cell in cells]
            found = np.array([expression is not None for expression in parsed])[codes]
            self.expressions.update(
                zip(rows[found].tolist(), map(parsed.__getitem__, codes[found]), strict=True)
            )
            self._see(Trait.NUMBER, rows[found])
            self._see(Trait.LETTERS, rows[found])
            rows = rows[~found]
        self._see(kind, rows)

    def _add_numbers(self, shape: Shape, numeral: Numeral) -> None:
        rows = nonzero = shape.rows
        if run := _read_run(shape, numeral):
            self.runs.append(run)
            nonzero = rows[run.limbs[0] != 0] if not run.limbs[0][0] else rows
        else:
            dates = np.array([*map(grammar.is_date_like_ratio, self.texts[rows].tolist())])
            self._see(Text.DATE, rows[dates])
            self.singles += rows.tolist()
        self._see(Trait.NUMBER, rows)
        if numeral.unit:
            self._see(numeral.unit, rows)
        else:
            self._see(Trait.NO_UNIT, nonzero)  # Zero is zero in any unit.
        if numeral.bracketed:
            self._see(Trait.BRACKETS, rows)
        if len(numeral.places) == 1:
            self._see(_ONLY[next(iter(numeral.places))], rows)
        elif numeral.marks:
            # Nobody groups thousands after a leading zero, so 0,123 is a decimal.
            led_by_zero = self._first_digits(shape, numeral) == 0
            self._see(_ONLY[numeral.marks], rows[led_by_zero])
            self._see(_EITHER[numeral.marks], rows[~led_by_zero])

    def _first_digits(self, shape: Shape, numeral: Numeral) -> Bytes:
        if shape.words is not None and numeral.positional:
            return shape.digits(*numeral.mantissa)[0]
        cells = self.texts[shape.rows].tolist()
        return np.array([int(next(filter(str.isdecimal, cell))) for cell in cells], np.uint8)

    def numbers(self, mark: str) -> Numbers:
        length = len(self.texts)
        count = max((len(run.limbs) for run in self.runs), default=1)
        limbs, exponents = np.zeros((count, length), np.int64), np.zeros(length, np.int64)
        rounding = Rounding()
        for run in self.runs:
            for limb, digits in zip(limbs, run.limbs, strict=False):
                limb[run.rows] = digits
            exponents[run.rows] = powers = run.exponents - grammar.places_under(run.numeral, mark)
            rounding |= _rounding(run, -int(np.min(powers)))
        singles = {row: self._single(row, mark) for row in sorted(self.singles)}
        rounding |= Rounding.to_places(max((places for _, places in singles.values()), default=0))
        others = {row: value for row, (value, _) in singles.items()}
        missing = None
        if self.missing:
            missing = np.zeros(length, np.bool_)
            missing[np.concatenate(self.missing)] = True
        values = self._completed(decimal_column(list(limbs), exponents, others), len(others))
        return Numbers(values, missing, rounding=rounding)

    def _single(self, row: int, mark: str) -> tuple[Fraction, int]:
        cell = self.texts.item(row)
        try:
            return grammar.exact_value(cell, mark)
        except (DataError, LimitError) as error:
            start = located(self.site.column, self.site.sighting(row, cell))
            raise type(error)(f"{start} cannot be read. {error}") from None

    def _completed(self, column: Column, outliers: int) -> Lazy:
        if self.expressions:
            from exactols.arithmetic.symbols import symbolic

            cells = enumerate(column.fractions())
            return symbolic([self.expressions.get(row, value) for row, value in cells])
        return column if outliers <= len(column) // RARE else Column.of(column.fractions())

    def labels(self) -> Categories:
        codes, cells = self.texts.distinct()
        labels = map(grammar.tidy, cells)
        return Categories.of(
            codes,
            [
                None if self._is_missing(label, usually=grammar.is_missing_label(label)) else label
                for label in labels
            ],
        )


def _read_run(shape: Shape, numeral: Numeral) -> _Run | None:
    """Return the numbers of a shape, or None if they must be read one by one."""
    if shape.words is None or not numeral.positional:
        return None
    exponents: Integers | int = 0
    if numeral.exponent:
        digits = shape.digits(*numeral.exponent)
        if len(digits) > _SHORT_EXPONENT:
            return None
        exponents = _integers(
            digits, negative=shape.text[numeral.exponent[0]] in grammar.MINUS_SIGNS
        )
    digits = shape.digits(*numeral.mantissa)
    limbs = [
        _integers(digits[max(end - LIMB_DIGITS, 0) : end], negative=numeral.negative)
        for end in range(len(digits), 0, -LIMB_DIGITS)
    ]
    return _Run(numeral, shape.rows, limbs, exponents)


def _integers(digits: list[Bytes], *, negative: bool) -> Integers:
    """Return the integers with these digits, by Horner's rule on pairs, which fit a byte."""
    odd = len(digits) % 2
    total = digits[0].astype(np.int64) if odd else np.zeros(len(digits[0]), np.int64)
    for tens, units in zip(digits[odd::2], digits[odd + 1 :: 2], strict=True):
        total *= 100
        total += tens * 10 + units
    return -total if negative else total


def _rounding(run: _Run, places: int) -> Rounding:
    start, end = run.numeral.mantissa
    if places > 0 and end - start >= _WRITTEN_FLOAT_DIGITS:
        if any(limb.any() for limb in run.limbs[1:]) or np.abs(run.limbs[0]).max() >= 10 ** (
            _WRITTEN_FLOAT_DIGITS - 1
        ):
            return _WRITTEN_FLOAT
    return Rounding.to_places(places)

"""How a key writes numbers, and the steps of a calculation.

Each sign relates its two neighbours: `=` stands between exact equals, and `≈` beside anything that
is rounded, or that is made of rounded figures.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from exactols.arithmetic.display import closed_form, to_json
from exactols.arithmetic.lazy import Kind, Lazy
from exactols.arithmetic.numbers import Number, Undefined, number
from exactols.reports import numbers
from exactols.reports.document import Block, ContentLike, derivation, paragraph
from exactols.reports.maths import Math, MathLike, Name, Numeral, factor, is_sum, matrix, row, total

BY_HAND = 9
"""The most characters of a fraction or a root that anyone would carry through a calculation."""

STATED = 25
"""The most characters of an exact result, or of a decimal that is written in full."""

ANSWER = 120
"""The same for a coefficient, which is the answer that the key is about."""

_ROUGH_DIGITS = 20


@dataclass(frozen=True)
class Written:
    maths: Math
    is_exact: bool

    @property
    def sign(self) -> str:
        return "=" if self.is_exact else "≈"


def sign_of(parts: Iterable[Written]) -> str:
    return "=" if all(part.is_exact for part in parts) else "≈"


def entries(vector: Lazy) -> list[Number]:
    """Return a short vector's numbers, as plain fractions where those cost nothing."""
    if vector.kind is Kind.RATIONAL and vector.is_cheap:
        return vector.fractions()
    return [number(vector[i]) for i in range(len(vector))]


@dataclass(frozen=True)
class Pen:
    digits: int
    places: int | None = None
    """If given, round to this many decimal places, but keep at least one significant digit."""

    def short(self, x: Number) -> Written:
        """Return one form, to calculate with: exact if that is short, else rounded."""
        return self._write(_short, x)

    def rounded(self, x: Number) -> Written:
        """Return a decimal, with no zeros added to one that is exact."""
        return self._write(_rounded, x)

    def stated(self, x: Number, length: int = STATED) -> Written:
        """Return a result: "1.2", "2/7 ≈ 0.285714" or "0.0171077"."""
        return self._write(_stated, x, length)

    def _write(self, form: Callable[..., Written], x: Number, *more: int) -> Written:
        known = x if type(x) in (int, Fraction) else closed_form(x, ANSWER + len("sqrt()"))
        if isinstance(known, int | Fraction):
            return _remembered(form, self, known, *more)
        return form(x, self._digits_of(x), *more)

    def _digits_of(self, x: Number) -> int:
        if self.places is None or not (text := to_json(x, _ROUGH_DIGITS)["decimal"]):
            return self.digits
        return max(1, Decimal(text).adjusted() + 1 + self.places)

    def is_zero(self, x: Number) -> bool:
        """Say whether a number is written as 0."""
        return self.short(x).maths == Numeral("0")

    def equals(self, x: Number, unit: object = None) -> Math:
        """Return "= 2/7 ≈ 0.285714 pp", to follow a name."""
        return self.step(row(), x, unit=unit)

    def amount(self, x: Number, unit: object = None) -> ContentLike:
        """Return a number for a sentence: "1.2 pp" or "about 0.285714 pp"."""
        shown = self.rounded(x)
        return "about " * (not shown.is_exact), numbers.with_unit(shown.maths, unit)

    def step(
        self,
        left: MathLike,
        result: Number,
        filled: Callable[..., MathLike] | None = None,
        inputs: Sequence[Number] = (),
        *,
        unit: object = None,
        length: int = STATED,
    ) -> Math:
        """Return "left = the formula with its numbers = the result".

        `filled` takes the inputs as maths. If any is rounded, it stands between two ≈.
        """
        if isinstance(result, Undefined):
            return row(left, Name("is undefined"))
        answer = self.stated(result, length)
        ending = numbers.with_unit(answer.maths, unit)
        if filled is None:
            return row(left, answer.sign, ending)
        shown = [self.short(x) for x in inputs]
        middle = row(filled(*(part.maths for part in shown)))
        if middle in (self.short(result).maths, answer.maths):
            return row(left, answer.sign, ending)
        return row(left, sign_of(shown), middle, sign_of([*shown, answer]), ending)

    def combination(self, terms: Iterable[tuple[Number, MathLike | None]]) -> Written:
        """Return a sum such as 1 + (6/5)x − (2/7)z. None marks the constant."""
        pairs = list(terms)
        sign, shown = numbers.combination(pairs, self.digits)
        if sign == "=" or self.places is None:
            return Written(shown, sign == "=")
        parts = [(self.rounded(x).maths, "" if name is None else name) for x, name in pairs]
        return Written(total(row(*part) for part in parts), False)

    def alike(self, values: Iterable[Number]) -> list[Written]:
        """Return numbers that stand together: all in short exact forms, or else as decimals."""
        listed = list(values)
        shown = [self.short(x) for x in listed]
        return shown if sign_of(shown) == "=" else [self.rounded(x) for x in listed]

    def matrix(self, rows: Sequence[Sequence[Number]], *, bar: int | None = None) -> Written:
        shown, width = self.alike(x for cells in rows for x in cells), len(rows[0])
        cells = [part.maths for part in shown]
        grid = matrix((cells[i : i + width] for i in range(0, len(cells), width)), bar=bar)
        return Written(grid, sign_of(shown) == "=")


@lru_cache(maxsize=4096)  # The variants of an exam repeat the same small numbers.
def _remembered(form: Callable[..., Written], pen: Pen, x: Fraction, *more: int) -> Written:
    return form(x, pen._digits_of(x), *more)


def _short(x: Number, digits: int) -> Written:
    form = numbers.exact(x, max_length=BY_HAND)
    return Written(form, True) if form else _rounded(x, digits)


def _rounded(x: Number, digits: int) -> Written:
    if isinstance(form := numbers.exact(x), Numeral):
        return Written(form, True)
    is_exact = not isinstance(x, Undefined) and numbers.relation(x, digits=digits, max_length=0)
    return Written(numbers.decimal(x, digits), is_exact == "=")


def _stated(x: Number, digits: int, length: int) -> Written:
    sign = numbers.relation(x, digits=digits, max_length=length)
    return Written(numbers.both(x, digits, max_length=length), sign == "=")


def product(*parts: Math) -> Math:
    """Return a × b × c, with brackets round a sum, or round a negative after the first."""
    first, *rest = parts
    if not rest:
        return first
    leading = factor(first) if is_sum(first) else first
    return row(leading, *(piece for part in rest for piece in ("×", factor(part))))


def difference(first: MathLike, second: MathLike) -> Math:
    return row(first, "−", factor(second))


def dot(*parts: Math) -> Math:
    """Return a₁ × b₁ + a₂ × b₂ + …, given all the a and then all the b."""
    half = len(parts) // 2
    return total(map(product, parts[:half], parts[half:]))


def steps(*lines: Math | None) -> Block | None:
    """Return the lines that there are, aligned at their first relation."""
    present = [line for line in lines if line is not None]
    return derivation(present) if present else None


def why_undefined(name: ContentLike, value: Number) -> Block | None:
    """Return a sentence with the reason, if the value is undefined."""
    if not isinstance(value, Undefined):
        return None
    return paragraph(name, f" is undefined: {value.reason}.")

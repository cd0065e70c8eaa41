"""How a key writes numbers, and the steps of a calculation.

Each sign relates its two neighbours: `=` stands between exact equals, and `≈` beside anything that
is rounded, or that is made of rounded figures.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

from exactols.arithmetic.display import closed_form, has_letters, to_json
from exactols.arithmetic.lazy import Kind, Lazy
from exactols.arithmetic.numbers import Number, Undefined, number
from exactols.arithmetic.surds import Surd
from exactols.arithmetic.text import decimal_text
from exactols.reports import numbers
from exactols.reports.document import Block, ContentLike, derivation, message, paragraph
from exactols.reports.maths import (
    GAP,
    Math,
    MathLike,
    Name,
    Numeral,
    brackets,
    factor,
    is_sum,
    matrix,
    row,
    total,
)

BY_HAND = 11
"""The most characters of a fraction or a root that anyone would carry through a calculation."""

STATED = 21
"""The most characters of an exact result."""

ANSWER = 120
"""The same for a coefficient, which is the answer that the key is about."""

_ROUGH_DIGITS = 20


class Written(NamedTuple):
    maths: Math
    is_exact: bool

    @property
    def sign(self) -> str:
        return "=" if self.is_exact else "≈"


def are_exact(parts: Iterable[Written]) -> bool:
    return all(part.is_exact for part in parts)


def entries(vector: Lazy) -> list[Number]:
    """Return a short vector's numbers, as plain fractions where those cost nothing."""
    if vector.kind is Kind.RATIONAL and vector.is_cheap:
        return vector.fractions()
    return [number(vector[i]) for i in range(len(vector))]


class _Forms:
    """The ways to write one number, each worked out once."""

    def __init__(self, x: Number, form: Fraction | Surd | None, pen: "Pen") -> None:
        self._x, self._form, self._pen = x, form, pen

    @cached_property
    def rounded(self) -> Written:
        x, form = self._x, self._form
        text = decimal_text(form) if isinstance(form, Fraction) else None
        if text and len(text.lstrip("-")) <= numbers.SHORT:
            return Written(Numeral(text), True)
        shown = numbers.decimal(x, self._pen.digits_of(x))
        if text and isinstance(shown, Numeral):
            return Written(shown, Decimal(shown.text) == Decimal(text))
        return Written(shown, has_letters(x) or isinstance(x, float))

    def exact(self, length: int) -> Math | None:
        """Return the fraction or root behind a rounded decimal, if it is no longer than this."""
        if self._form is None or self.rounded.is_exact:
            return None
        return self._exact if self._length <= length else None

    @cached_property
    def _exact(self) -> Math | None:
        return numbers.exact(self._x, max_length=self._length)

    @cached_property
    def _length(self) -> int:
        """A root says less than a fraction of the same length, so it counts double."""
        if isinstance(self._form, Surd):
            return 2 * len(str(self._form.square)) - 1
        return len(str(self._form).lstrip("-"))

    @cached_property
    def short(self) -> Written:
        form = self.exact(BY_HAND)
        return Written(form, True) if form else self.rounded


@lru_cache(maxsize=4096)  # The variants of an exam repeat the same small numbers.
def _fraction_forms(numerator: int, denominator: int, digits: int, places: int | None) -> _Forms:
    x = Fraction(numerator, denominator)
    return _Forms(x, x, Pen(digits, places))


@dataclass(frozen=True, eq=False)
class Pen:
    digits: int
    places: int | None = None
    """If given, round to this many decimal places, but keep at least one significant digit."""

    _seen: dict[int, tuple[Number, _Forms]] = field(default_factory=dict)
    """By identity, since hashing a number would work out its exact value."""

    def _forms(self, x: Number) -> _Forms:
        if id(x) not in self._seen:
            is_small = type(x) in (int, Fraction) and _bits(x) <= 3 * ANSWER
            form = x if is_small else closed_form(x, ANSWER)
            if isinstance(form, Surd | None):
                forms = _Forms(x, form, self)
            else:
                forms = _fraction_forms(form.numerator, form.denominator, self.digits, self.places)
            self._seen[id(x)] = x, forms
        return self._seen[id(x)][1]

    def digits_of(self, x: Number) -> int:
        if self.places is None or not (text := to_json(x, _ROUGH_DIGITS)["decimal"]):
            return self.digits
        return max(1, Decimal(text).adjusted() + 1 + self.places)

    def short(self, x: Number) -> Written:
        """Return one form, to calculate with: exact if that is short, else rounded."""
        return self._forms(x).short

    def rounded(self, x: Number) -> Written:
        """Return a decimal, with no zeros added to one that is exact."""
        return self._forms(x).rounded

    def stated(self, x: Number, length: int = STATED) -> Written:
        """Return a result: "1.2", "2/7 ≈ 0.285714" or "0.0171077"."""
        forms = self._forms(x)
        exact = forms.exact(length)
        return Written(row(exact, "≈", forms.rounded.maths), True) if exact else forms.rounded

    def alike(self, values: Iterable[Number]) -> list[Written]:
        """Return numbers that stand together: all in short exact forms, or else as decimals."""
        forms = list(map(self._forms, values))
        if are_exact(each.short for each in forms):
            return [each.short for each in forms]
        return [each.rounded for each in forms]

    def is_zero(self, x: Number) -> bool:
        """Say whether a number is written as 0."""
        return self.rounded(x).maths == Numeral("0")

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
        answer, forms, shown = self.stated(result, length), self._forms(result), self.alike(inputs)
        middle = row(filled(*(part.maths for part in shown))) if filled else answer.maths
        if middle in (answer.maths, forms.short.maths):
            return row(left, answer.sign, numbers.with_unit(answer.maths, unit))
        if are_exact(shown):
            return row(left, "=", middle, answer.sign, numbers.with_unit(answer.maths, unit))
        exact = forms.exact(length)
        aside = (GAP, brackets(Name("exactly "), exact)) if exact else ()
        return row(left, "≈", middle, "≈", numbers.with_unit(forms.rounded.maths, unit), *aside)

    def combination(self, terms: Iterable[tuple[Number, MathLike | None]]) -> Written:
        """Return a sum such as 1 + (6/5)x − (2/7)z. None marks the constant."""
        pairs = list(terms)
        shown = self.alike(x for x, _ in pairs)
        if are_exact(shown):
            sign, written = numbers.combination(pairs, self.digits)
            return Written(written, sign == "=")
        names = ("" if name is None else name for _, name in pairs)
        return Written(total(map(row, (_grouped(part.maths) for part in shown), names)), False)

    def matrix(self, rows: Sequence[Sequence[Number]], *, bar: int | None = None) -> Written:
        shown, width = self.alike(x for cells in rows for x in cells), len(rows[0])
        cells = [part.maths for part in shown]
        grid = matrix((cells[i : i + width] for i in range(0, len(cells), width)), bar=bar)
        return Written(grid, are_exact(shown))


def _bits(x: int | Fraction) -> int:
    return x.numerator.bit_length() + x.denominator.bit_length()


def _grouped(node: Math) -> Math:
    return brackets(node) if is_sum(node) else node


def product(first: Math, *rest: Math) -> Math:
    """Return a × b × c, with brackets round a sum, or round a negative after the first."""
    return row(_grouped(first), *(piece for part in rest for piece in ("×", factor(part))))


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
    return paragraph(name, " is undefined: ", message(value.reason.rstrip(".")), ".")

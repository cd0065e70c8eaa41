"""The value of an expression: arithmetic and functions, with their domains and limits."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactols import limits
from exactols.arithmetic import functions
from exactols.arithmetic.columns import Column
from exactols.arithmetic.lazy import Kind, Lazy, constant
from exactols.arithmetic.numbers import number
from exactols.design.nodes import (
    Call,
    Chain,
    Group,
    Label,
    Literal,
    Name,
    Node,
    Power,
    Subscript,
    Unary,
    children,
    is_condition,
    quote,
    walk,
)
from exactols.errors import DataError, FormulaError, LimitError, did_you_mean

Value: TypeAlias = Fraction | Lazy
"""Constants stay fractions, so that a column plus or times one is still a fast exact column."""

LOGARITHMS = {
    "log": functions.log,
    "ln": functions.log,
    "log10": functions.log10,
    "log2": functions.log2,
}
FUNCTIONS = (*LOGARITHMS, "exp", "sqrt", "sin", "cos", "abs", "I")
"""The functions of one number."""

_LARGEST_LOGARITHM = limits.VALUE_BITS * 693 // 1000  # log(2) is 0.693...


class DomainError(DataError):
    """An expression has no value: the log of a negative number, or a division by zero."""


def evaluate(node: Node, lookup: Callable[[Node], Lazy]) -> Lazy:
    """The value of `node`. `lookup` gives names other than `pi`, subscripts and unknown calls."""
    check_powers(node)
    return as_lazy(_WithLookup(lookup).value(node))


def rational(node: Node) -> Fraction | None:
    """The value of an expression made of numbers alone, or None if it is not a plain fraction."""
    if any(
        isinstance(part, Name | Subscript | Label | Call) or is_condition(part)
        for part in walk(node)
    ):
        return None
    value = Evaluator().value(node)
    return value if isinstance(value, Fraction) else None


def as_lazy(value: Value) -> Lazy:
    return constant(value) if isinstance(value, Fraction) else value


def has_letters(value: Value) -> bool:
    return isinstance(value, Lazy) and value.kind is Kind.SYMBOLIC


def signs(value: Value) -> NDArray[np.int8]:
    """The signs, as a flat array. An entry with letters is taken as positive."""
    if isinstance(value, Fraction):
        return np.array([(value > 0) - (value < 0)], dtype=np.int8)
    if not has_letters(value):
        return np.ravel(value.signs())
    entries = (
        [number(value[index]) for index in np.ndindex(value.shape)]
        if value.shape
        else [number(value)]
    )
    return np.array([_presumed_sign(entry) for entry in entries], dtype=np.int8)


def _presumed_sign(entry: object) -> int:
    import sympy

    expression = sympy.S.One * entry
    return 1 if expression.free_symbols else int(sympy.sign(expression))


def unknown_function(name: str, known: Iterable[str]) -> FormulaError:
    hint = did_you_mean(name.rpartition(".")[2], known)  # np.log is a habit from statsmodels.
    return FormulaError(f"There is no function {quote(name)}.{hint}")


def check_powers(node: Node) -> None:
    """Refuse an expression whose exponents, once multiplied out, are past the limit."""
    _degree(node)


def _degree(node: Node) -> Fraction | int:
    degrees = [_degree(child) for child in children(node)]
    degree: Fraction | int
    match node:
        case Name() | Subscript():
            degree = 1
        case Power(_, exponent) if degrees[0]:
            degree = max(degrees[0] * max(abs(rational(exponent) or 1), 1), degrees[1])
        case Chain(_, ("*" | "/", *_)):
            degree = sum(degrees)
        case _:
            degree = max(degrees, default=0)
    if degree > limits.POWER:
        raise LimitError(f"{quote(node.text)} is a power higher than {limits.POWER}, the limit.")
    return degree


def _bits(value: Value) -> int:
    if isinstance(value, Fraction):
        return max(value.numerator.bit_length(), value.denominator.bit_length())
    # Only a column is worked out in full; any other value is enclosed, whatever its exact size.
    return value.bits if isinstance(value, Column) else 0


def _check_bits(bits: Fraction | int, node: Node) -> None:
    if bits > limits.VALUE_BITS:
        _refuse_size(node)


def _refuse_size(node: Node) -> NoReturn:
    raise LimitError(
        f"{quote(node.text)} is too large or too small to compute: a value may take "
        f"{limits.VALUE_BITS:,} bits."
    )


class Evaluator:
    """Arithmetic on constants. A subclass gives meaning to names, conditions and further calls."""

    def resolve(self, node: Name | Subscript | Call) -> Value:
        if isinstance(node, Call):
            raise unknown_function(node.function, FUNCTIONS)
        raise FormulaError(f"{quote(node.text)} has no value here.")

    def condition(self, node: Node) -> Value:
        raise FormulaError(f"{quote(node.text)} is true or false, but a number is needed here.")

    def place(self, position: int) -> str:
        """Words for a message that say where the entry at this position comes from."""
        return ""

    def value(self, node: Node) -> Value:
        match node:
            case Literal(value):
                return value
            case Name() | Subscript():
                return self.resolve(node)
            case Label():
                raise FormulaError(
                    f"{node.text} is a label, but a number is needed here. A column name goes in "
                    "backticks, not quotes."
                )
            case _ if is_condition(node):
                return self.condition(node)
            case Group(inner) | Unary("+", inner):
                return self.value(inner)
            case Unary(_, operand):
                return -self.value(operand)
            case Power(base, exponent):
                return self.power(self.value(base), self.value(exponent), node)
            case Call():
                return self._call(node)
        return self._chain(node)

    def require(self, holds: NDArray[np.bool_], node: Node, fault: str) -> None:
        """Refuse `node` at the first entry for which `holds` is false."""
        if not holds.all():
            place = self.place(int(holds.argmin()))
            raise DomainError(f"{quote(node.text)} has no value{place}: {fault}.")

    def require_numbers(self, value: Value, node: Node) -> None:
        if has_letters(value):
            raise FormulaError(
                f"{quote(node.text)} cannot be used on cells with letters, which allow only "
                "+, -, *, / and whole powers."
            )

    def divide(self, numerator: Value, divisor: Value, node: Node) -> Value:
        self.require(signs(divisor) != 0, node, "it divides by zero")
        return numerator / divisor

    def power(self, base: Value, exponent: Value, node: Node) -> Value:
        if not isinstance(exponent, Fraction):
            return self._varying_power(base, exponent, node)
        _check_bits((_bits(base) - 1) * abs(exponent), node)
        if exponent < 0:
            return self.divide(Fraction(1), self.power(base, -exponent, node), node)
        if exponent > limits.POWER and isinstance(base, Lazy):
            self.require_numbers(base, node)
            self._check_logarithm(functions.log(abs(base) + 1) * exponent, node)
        if exponent.denominator == 1:
            return base**exponent.numerator
        self.require_numbers(base, node)
        self.require(signs(base) >= 0, node, "it takes a root of a negative number")
        if exponent == Fraction(1, 2):
            return functions.sqrt(as_lazy(base))
        return functions.power(as_lazy(base), exponent)

    def _varying_power(self, base: Value, exponent: Lazy, node: Node) -> Value:
        self.require_numbers(base, node)
        self.require_numbers(exponent, node)
        if not exponent.shape and exponent.kind is Kind.RATIONAL:
            return self.power(base, exponent.fractions()[0], node)
        if isinstance(exponent, Column) and isinstance(base, Fraction | Column):
            powers = exponent.fractions()
            if all(power.denominator == 1 for power in powers):
                # 2^t and (-1)^t are rational, and must stay so for rank to be decided exactly.
                return self._whole_powers(base, powers, node)
        self.require(signs(base) > 0, node, "this power needs a positive base")
        self._check_logarithm(exponent * functions.log(as_lazy(base)), node)
        return functions.power(as_lazy(base), exponent)

    def _whole_powers(self, base: Fraction | Column, powers: list[Fraction], node: Node) -> Column:
        _check_bits((_bits(base) - 1) * max(map(abs, powers), default=0), node)
        bases = [base] * len(powers) if isinstance(base, Fraction) else base.fractions()
        pairs = list(zip(bases, map(int, powers), strict=True))
        self.require(np.array([b != 0 or k >= 0 for b, k in pairs]), node, "it divides by zero")
        return Column.of(b**k for b, k in pairs)

    def _check_logarithm(self, logarithm: Lazy, node: Node) -> None:
        if np.any((abs(logarithm) - _LARGEST_LOGARITHM).signs(strict=False) >= 0):
            _refuse_size(node)

    def _call(self, node: Call) -> Value:
        if node.function == "pi" and not node.arguments:
            return functions.PI
        if node.function not in FUNCTIONS:
            return self.resolve(node)
        if len(node.arguments) != 1:
            raise FormulaError(f"`{node.function}` takes one argument, unlike {quote(node.text)}.")
        argument = self.value(node.arguments[0])
        if node.function == "I":
            return argument
        self.require_numbers(argument, node)
        if node.function == "abs":
            return abs(argument)
        if node.function == "sqrt":
            return self.power(argument, Fraction(1, 2), node)
        if node.function in LOGARITHMS:
            self.require(signs(argument) > 0, node, "it takes the log of zero or a negative number")
            return LOGARITHMS[node.function](as_lazy(argument))
        if node.function == "exp":
            self._check_logarithm(as_lazy(argument), node)
            return functions.exp(as_lazy(argument))
        return (functions.sin if node.function == "sin" else functions.cos)(as_lazy(argument))

    def _chain(self, node: Chain) -> Value:
        if node.operators[0] == ":":
            raise FormulaError(f"`:` joins terms of a formula; {quote(node.text)} needs `*` here.")
        if node.operators[0] in "+-":
            terms = [self.value(node.operands[0])]
            terms += [self.value(x) if sign == "+" else -self.value(x) for sign, x in node.steps]
            return total(terms, node)
        product = self.value(node.operands[0])
        for operator, operand in node.steps:
            factor = self.value(operand)
            _check_bits(_bits(product) + _bits(factor), node)
            product = product * factor if operator == "*" else self.divide(product, factor, node)
        return product


def total(terms: list[Value], node: Node) -> Value:
    """Add by halves: a lazy sum is a tree, and a long thin one would overflow the stack."""
    if len(terms) <= 1:
        return terms[0] if terms else Fraction(0)
    middle = len(terms) // 2
    result = total(terms[:middle], node) + total(terms[middle:], node)
    _check_bits(_bits(result), node)
    return result


class _WithLookup(Evaluator):
    def __init__(self, lookup: Callable[[Node], Lazy]) -> None:
        self._lookup = lookup

    def resolve(self, node: Name | Subscript | Call) -> Value:
        return functions.PI if node == Name("pi") else self._lookup(node)

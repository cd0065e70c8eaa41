"""Equations between matrices of any size, proved by rewriting.

SymPy checks that the symbolic sizes conform. An expression is then multiplied out into a sum of
words, each a product of matrices with a scalar coefficient. A step holds if putting equals for
equals, by the facts it cites and no others, leaves only coefficients that SymPy cancels to zero.
So a step that is accepted is true for every size and every value that satisfy its assumptions.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import sympy
from sympy import Expr, Identity, MatAdd, MatMul, MatPow, MatrixExpr, MatrixSymbol, ZeroMatrix

Word = tuple[MatrixExpr, ...]
Sum = dict[Word, Expr]

MAX_REWRITES = 1_000


class Symmetric(MatrixSymbol):
    """A matrix that is assumed to equal its transpose."""

    def _eval_transpose(self) -> MatrixExpr:
        return self


@dataclass(frozen=True)
class Fact:
    """`left` equals `right` wherever the `assumptions` hold. Made by `assume` and `show`."""

    text: str
    left: MatrixExpr
    right: MatrixExpr
    assumptions: tuple["Fact", ...] | None
    """None if this is itself an assumption."""

    def rests_on(self) -> tuple["Fact", ...]:
        return (self,) if self.assumptions is None else self.assumptions

    def equals(self, right: Expr | int, *by: "Fact") -> "Fact":
        """Take one more step, citing the facts that justify it."""
        right = as_matrix(right, self.left.shape)
        assumptions = dict.fromkeys(a for fact in (self, *by) for a in fact.rests_on())
        claim = replace(self, right=right, assumptions=tuple(assumptions))
        remainder = rewritten([*words(self.right).items(), *words(-right).items()], by)
        if right.shape == (1, 1):  # a scalar is its own transpose
            remainder = total((min(w, flipped(w), key=str), c) for w, c in remainder.items())
        if remainder:
            raise NotProvedError(claim)
        return claim


class NotProvedError(Exception):
    """A step does not follow from the facts that it cites."""

    def __init__(self, claim: Fact) -> None:
        super().__init__(claim.text)
        self.claim = claim


def assume(text: str, left: MatrixExpr, right: Expr | int) -> Fact:
    """State an assumption. Citing it replaces `left`, a product, by `right`."""
    return Fact(text, left, as_matrix(right, left.shape), None)


def show(text: str, start: Expr) -> Fact:
    """Begin a chain of equalities, with `start` equal to itself."""
    start = start if isinstance(start, MatrixExpr) else start * Identity(1)
    return Fact(text, start, start, ())


def as_matrix(value: Expr | int, shape: tuple[Expr, Expr]) -> MatrixExpr:
    if not isinstance(value, MatrixExpr):
        value = ZeroMatrix(*shape) if value == 0 else value * Identity(1)
    if value.shape != shape:
        raise ValueError(f"The two sides have the shapes {shape} and {value.shape}.")
    return value


def words(expression: Expr) -> Sum:
    """Multiply out. Anything but sums, products, transposes and sound scalars is an error."""
    match expression:
        case ZeroMatrix():
            return {}
        case Identity():
            return {(): sympy.S.One}
        case MatrixSymbol():
            return {(expression,): sympy.S.One}
        case sympy.Transpose(arg=MatrixSymbol()):
            return {(expression.arg.T,): sympy.S.One}
        case MatAdd():
            return total(term for part in expression.args for term in words(part).items())
        case MatMul():
            return product(expression.args)
        case MatPow(exp=sympy.Integer(is_positive=True)):
            return product([expression.base] * int(expression.exp))
    return {(): scalar(expression)}


def scalar(value: Expr) -> Expr:
    """Admit a rational function whose denominators are declared to be nonzero."""
    for part in sympy.preorder_traversal(value):
        if isinstance(part, sympy.Pow):
            sound = part.exp.is_Integer and (part.exp > 0 or part.base.is_nonzero)
        else:
            plain = isinstance(part, sympy.Add | sympy.Mul | sympy.Symbol | sympy.Rational)
            sound = plain and part.is_commutative
        if not sound:
            raise ValueError(f"{part} is not supported, or may divide by zero.")
    return value


def product(factors: Iterable[Expr]) -> Sum:
    result: Sum = {(): sympy.S.One}
    for factor in map(words, factors):
        result = total((u + v, a * b) for u, a in result.items() for v, b in factor.items())
    return result


def total(terms: Iterable[tuple[Word, Expr]]) -> Sum:
    result: Sum = {}
    for word, coefficient in terms:
        result[word] = result.get(word, 0) + coefficient
    return {word: c for word, value in result.items() if (c := sympy.cancel(value)) != 0}


def flipped(word: Word) -> Word:
    return tuple(matrix.T for matrix in reversed(word))


def rewritten(terms: list[tuple[Word, Expr]], facts: Iterable[Fact]) -> Sum:
    """Replace each fact's left side by its right, transposed or not, until none is left."""
    rules: list[tuple[Word, Sum]] = []
    for fact in facts:
        left, right = words(fact.left), words(fact.right)
        if list(left.values()) != [1] or () in left:
            raise ValueError(f"To be cited, this must have one product on its left: {fact.text}")
        [word] = left
        rules += [(word, right), (flipped(word), {flipped(w): c for w, c in right.items()})]
    done = []
    for _ in range(MAX_REWRITES):
        if not terms:
            break
        word, coefficient = terms.pop()
        for old, new in rules:
            if starts := [i for i in range(len(word)) if word[i : i + len(old)] == old]:
                before, after = word[: starts[0]], word[starts[0] + len(old) :]
                terms += [(before + w + after, coefficient * c) for w, c in new.items()]
                break
        else:
            done.append((word, coefficient))
    return total(done + terms)

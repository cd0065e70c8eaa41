"""Numbers in place of a proof's symbols, without the proof's own machinery."""

import operator
from functools import reduce

import sympy


def value(expression, values):
    """Evaluate an expression; `values` maps names to numbers, lists and nested lists."""
    parts = (value(part, values) for part in expression.args)
    match expression:
        case sympy.MatrixSymbol(name=name):
            return sympy.Matrix(values[name])
        case sympy.Symbol(name=name):
            return sympy.Rational(values[name])
        case sympy.Identity():
            return sympy.eye(*parts)
        case sympy.ZeroMatrix():
            return sympy.zeros(*parts)
        case sympy.Transpose():
            return next(parts).T
        case sympy.Add():
            return reduce(operator.add, parts)
        case sympy.Mul():
            return reduce(operator.mul, parts)
        case sympy.Pow() | sympy.MatPow():
            return operator.pow(*parts)
    return sympy.Rational(expression)


def holds(fact, values):
    return value(fact.left, values) == value(fact.right, values)

"""The machinery accepts true steps only."""

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Identity, MatrixSymbol, Symbol

from proofs.machinery import NotProvedError, Symmetric, assume, show, words
from proofs.notation import X, b, n, y
from tests.proofs.evaluation import value

A, B, S = MatrixSymbol("A", n, n), MatrixSymbol("B", n, n), Symmetric("S", n, n)
k = Symbol("k", positive=True)


@pytest.mark.parametrize(
    ("left", "right", "facts"),
    [
        (A * B, B * A, []),
        (A.T, A, []),
        ((A * B).T, A.T * B.T, []),
        (y * y.T * A, A.T * y * y.T, []),
        (y.T * A * B * y, y.T * B * A * y, []),
        (B * A, 0, [assume("AB = 0", A * B, 0)]),
        (A, 0, [assume("AA = 0", A * A, 0)]),
        (A, B, [assume("a rule that never ends", A, A * B)]),
    ],
)
def test_false_steps_are_rejected(left, right, facts, monkeypatch):
    monkeypatch.setattr("proofs.machinery.MAX_REWRITES", 50)
    with pytest.raises(NotProvedError):
        show("false", left).equals(right, *facts)


def test_a_fact_is_used_transposed_and_only_when_cited():
    null = assume("Xb = 0", X * b, 0)
    assert show("true", b.T * X.T * y).equals(0, null).rests_on() == (null,)
    with pytest.raises(NotProvedError):
        show("uncited", b.T * X.T * y).equals(0)


def test_a_proved_fact_passes_on_its_assumptions():
    null = assume("AB = 0", A * B, 0)
    lemma = show("ABS = 0", A * B * S).equals(0, null)
    assert show("ABSy = 0", A * B * S * y).equals(0, lemma).rests_on() == (null,)


@pytest.mark.parametrize(
    "expression",
    [A / Symbol("z", real=True), A.inv(), sympy.sqrt(k) * A, sympy.trace(A) * A, 0.1 * A],
)
def test_what_it_cannot_handle_soundly_is_an_error(expression):
    with pytest.raises(ValueError, match="not supported"):
        show("unsound", expression).equals(expression)


def test_shapes_must_agree():
    with pytest.raises(ValueError, match="shapes"):
        assume("X = y", X, y)


def test_a_cited_fact_needs_a_single_product_on_its_left():
    with pytest.raises(ValueError, match="one product"):
        show("A = 0", A).equals(0, assume("A + B = 0", A + B, 0))


expressions = st.recursive(
    st.sampled_from([A, B, S, Identity(n)]),
    lambda inner: st.one_of(
        st.builds(lambda a, b: a * b, inner, inner),
        st.builds(lambda a, b: a - b / k, inner, inner),
        inner.map(lambda a: a.T),
    ),
    max_leaves=6,
)


@given(expressions)
def test_multiplying_out_keeps_the_value(expression):
    values = {"n": 2, "k": 7, "A": [[1, 2], [3, 5]], "B": [[0, -1], [4, 2]], "S": [[2, 1], [1, 3]]}
    total = sympy.zeros(2)
    for word, coefficient in words(expression).items():
        total += value(sympy.MatMul(coefficient, Identity(n), *word), values)
    assert total == value(expression, values)

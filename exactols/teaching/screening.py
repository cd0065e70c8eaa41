"""Turning away data on which a mistaken method would earn the mark."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from exactols.arithmetic.numbers import Number, Undefined
from exactols.claims.keys import Key
from exactols.errors import OptionError
from exactols.teaching import marking
from exactols.teaching.datasets.construction import Rows
from exactols.teaching.exam import Paper, Variant, rounded

_IDENTITY_EVIDENCE = 3
_IDENTITY_PLACES = 20
_ROUNDING_EVIDENCE = 20
_ROUNDING_SHARE = Fraction(9, 10)


class Mistake(NamedTuple):
    question: Key
    text: str


class Screen:
    """The options force some coincidences, which are learnt from the data sets tried.

    A mistake may give the very same value every time, as the simple slope does with orthogonal
    predictors, or nearly always round to the same, as n − 1 for n − 2 does with many rows.
    """

    def __init__(self, paper: Paper) -> None:
        self._paper = paper
        self._tried = 0
        self._identical: Counter[Mistake] = Counter()
        self._accepted: Counter[Mistake] = Counter()
        self._known: dict[Mistake, None] = {}
        self._forced: set[Mistake] = set()

    @property
    def notes(self) -> tuple[str, ...]:
        """Name the mistakes that no question shows up."""
        shown = {mistake.text for mistake in self._known if mistake not in self._forced}
        hidden = dict.fromkeys(m.text for m in self._known if m.text not in shown)
        return tuple(f"With these options, no question shows up this mistake: {t}." for t in hidden)

    def admit(self, number: int, rows: Rows) -> Variant | None:
        variant = Variant(self._paper, number, rows)
        self._tried += 1
        accepted = set()
        for mistake, value, earns_the_mark in _outcomes(variant):
            self._known[mistake] = None
            if earns_the_mark and mistake not in self._forced:
                accepted.add(mistake)
                self._learn(mistake, value, variant.answers[mistake.question])
        return variant if accepted <= self._forced else None

    def _learn(self, mistake: Mistake, value: Number, answer: Number) -> None:
        self._accepted[mistake] += 1
        if rounded(value, _IDENTITY_PLACES) == rounded(answer, _IDENTITY_PLACES):
            self._identical[mistake] += 1
        is_identity = self._identical[mistake] >= max(_IDENTITY_EVIDENCE, self._tried)
        enough = max(_ROUNDING_EVIDENCE, _ROUNDING_SHARE * self._tried)
        if is_identity or self._accepted[mistake] >= enough:
            self._forced.add(mistake)


def _outcomes(variant: Variant) -> Iterator[tuple[Mistake, Number, bool]]:
    for question, answer in variant.answers.items():
        if isinstance(answer, Undefined):
            raise OptionError(f"`{question}` cannot be asked: it is {answer}.")
    for question in variant.answers:
        places = variant.paper.places_of(question)
        right = [band.centre for band in marking.right_bands(variant, question)]
        for route in marking.routes(variant, question, rounding=False):
            yield Mistake(question, route.text), route.value, rounded(route.value, places) in right

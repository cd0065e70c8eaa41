"""Turning away data on which a mistaken method would earn the mark."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from exactols.arithmetic.numbers import Number, Undefined
from exactols.claims.keys import Key
from exactols.errors import OptionError
from exactols.teaching import marking
from exactols.teaching.datasets.construction import Rows
from exactols.teaching.exam import Paper, Variant, rounded

_SAMPLES = 20
_EXCEPTIONS = 2
"""A mistake is forced if it earns the mark on all the samples, or all but this many."""

_IDENTITY_PLACES = 20


class Mistake(NamedTuple):
    question: Key
    text: str


@dataclass(frozen=True)
class Screen:
    paper: Paper
    forced: frozenset[Mistake]
    """The mistakes that these options let earn the mark, whatever the data."""

    notes: tuple[str, ...]

    def admit(self, number: int, rows: Rows) -> Variant | None:
        variant = Variant(self.paper, number, rows)
        lucky = (mistake for mistake, _, earns_the_mark in _outcomes(variant) if earns_the_mark)
        return variant if all(mistake in self.forced for mistake in lucky) else None


def calibrated(paper: Paper, samples: Iterator[Rows]) -> Screen:
    """Return the screen for data like these samples.

    The options can force a mistake to give the very same value, as orthogonal predictors do the
    simple slope, or to round to the same, as many rows do n − 1 for n − 2.
    """
    shown_up: Counter[Mistake] = Counter()
    differing: set[Mistake] = set()
    forced: set[Mistake] = set()
    for tried, rows in enumerate(islice(samples, _SAMPLES), 1):
        variant = Variant(paper, 0, rows)
        for mistake, value, earns_the_mark in _outcomes(variant):
            shown_up[mistake] += not earns_the_mark
            answer = variant.answers[mistake.question]
            if rounded(value, _IDENTITY_PLACES) != rounded(answer, _IDENTITY_PLACES):
                differing.add(mistake)
        forced = {mistake for mistake, times in shown_up.items() if times <= _EXCEPTIONS}
        if tried > _EXCEPTIONS and not forced & differing:
            break  # Only identities are left, and more samples would not change them.
    caught = {mistake.text for mistake in shown_up.keys() - forced}
    hidden = dict.fromkeys(mistake.text for mistake in shown_up if mistake.text not in caught)
    notes = (f"With these options, no question shows up this mistake: {text}." for text in hidden)
    return Screen(paper, frozenset(forced), tuple(notes))


def _outcomes(variant: Variant) -> Iterator[tuple[Mistake, Number, bool]]:
    """Yield each mistaken method, its value, and whether that would be marked right."""
    for question, answer in variant.answers.items():
        if isinstance(answer, Undefined):
            raise OptionError(f"`{question}` cannot be asked: it is {answer}.")
    for question in variant.answers:
        places = variant.paper.places_of(question)
        right = [band.centre for band in marking.right_bands(variant, question)]
        for route in marking.routes(variant, question, rounding=False):
            yield Mistake(question, route.text), route.value, rounded(route.value, places) in right

"""What an answer becomes when it is worked, by a right method, from other figures."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from exactols.arithmetic.numbers import Number
from exactols.claims.expressions import Expression
from exactols.claims.figures import is_finite_number
from exactols.claims.following import Follower, Worked
from exactols.claims.keys import Key, Values
from exactols.teaching.exam import rounded

_WORKING_PLACES = 15


def carried(values: Values, question: Key, given: Mapping[Key, Number]) -> list[Worked]:
    """Return the answer by each route that uses any of the given figures."""
    found = Follower(values, given).follow(Expression.of(question)) if given else ()
    return [worked for worked in found if is_finite_number(worked.value)]


def sources(
    values: Values, question: Key, given: Mapping[Key, Number], answer: Number, tolerance: Fraction
) -> Iterator[frozenset[Key]]:
    """Yield each set of the given figures that the answer follows from.

    The student may have carried more digits than were written, so each figure stands for
    anything within the tolerance of it. Their effects on the answer are added up.
    """
    as_written = carried(values, question, given)
    used = (key for key in given if any(key in worked.used for worked in as_written))
    moved = (carried(values, question, {**given, key: given[key] + tolerance}) for key in used)
    comparable = [routes for routes in moved if len(routes) == len(as_written)]
    for worked, *others in zip(as_written, *comparable, strict=True):
        centre = _close(worked.value)
        leeway = sum(abs(_close(other.value) - centre) for other in others)
        if abs(_close(answer) - centre) <= tolerance + leeway:
            yield worked.used


def _close(value: Number) -> Fraction:
    return rounded(value, _WORKING_PLACES)

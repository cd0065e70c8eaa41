"""Every error that a user can cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class ExactOLSError(Exception):
    """The base of all errors. The message is a sentence fit to show to the user."""


class DataError(ExactOLSError):
    """The data cannot be read, or cannot be used as asked."""


class FormulaError(ExactOLSError):
    """A formula, expression or hypothesis cannot be understood."""


class OptionError(ExactOLSError):
    """An option has a value that cannot be used."""


class LimitError(ExactOLSError):
    """The input is past a documented limit."""


class UnavailableError(ExactOLSError):
    """This kind of fit has no such result: residuals of summary figures, p-values of letters."""


class UndefinedError(ExactOLSError, ValueError):
    """An undefined result was used where a number is needed."""


class UndecidedError(ExactOLSError):
    """The precision cap was reached before a sign or a digit was proved."""


class UnknownNameError(ExactOLSError, KeyError):
    """There is no term, row or quantity of this name."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the sentence in quotes.


class PositionError(ExactOLSError, IndexError):
    """There is no entry at this position."""


class MissingExtraError(ExactOLSError, ImportError):
    """An optional dependency is not installed."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return " Did you mean `x`?" for the closest known name, or "" if none is close."""
    by_folded_name = {candidate.casefold(): candidate for candidate in known}
    closest = get_close_matches(name.casefold(), by_folded_name, n=1)
    return f" Did you mean `{by_folded_name[closest[0]]}`?" if closest else ""

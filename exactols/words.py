"""Counts, names and lists as messages and reports word them."""

from collections.abc import Iterable, Sequence

_LONGEST_QUOTED = 80


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[str], most: int = 8) -> str:
    """Return "a, b and c", or the first few and how many more."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def named(names: Iterable[str], most: int = 8) -> str:
    """Return "`a`, `b` and `c`"."""
    return listed([*map(quote, names)], most)


def quote(text: str) -> str:
    """Return a user's text in backticks: short, and with no control characters."""
    if len(text) > _LONGEST_QUOTED:
        text = f"{text[: _LONGEST_QUOTED - 3]}..."
    if not text.isprintable():
        text = repr(text)[1:-1]
    is_quoted = text.count("`") == 2 and text[0] == text[-1] == "`"
    return text if is_quoted else f"`{text}`"

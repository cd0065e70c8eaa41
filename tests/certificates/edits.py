"""Ways to damage a certificate."""

import copy
import json
from fractions import Fraction
from pathlib import Path

from exactols.certificates import checker

VERSION_1 = Path(__file__).with_name("version-1.json")
"""Worked out by hand for x = -1, 0, 1 and y = -0.8, 0.1, 1.6. Every release must accept it."""

REMOVE = object()


def version_1():
    return json.loads(VERSION_1.read_text())


def places(value, path=()):
    """Yield the path and value of everything inside a JSON value."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key), item
            yield from places(item, (*path, key))


def edited(certificate, path, new, *, reseal=False):
    """Return a copy with one change; `reseal` mends the seal, as a forger would."""
    result = parent = copy.deepcopy(dict(certificate))
    for key in path[:-1]:
        parent = parent[key]
    if new is REMOVE:
        del parent[path[-1]]
    else:
        parent[path[-1]] = new
    return result | {"seal": checker.seal(result)} if reseal else result


def changed_numbers(certificate):
    """Yield each number's path with other values for it, and each truth value's opposite."""
    for path, value in places(certificate):
        if path[0] in ("format", "version", "model", "seal") or path[-1] == "squares":
            continue
        if isinstance(value, bool):
            yield path, not value
        elif isinstance(value, int):
            yield path, value + 1
        elif isinstance(value, str):
            number = Fraction(value)
            yield from ((path, str(new)) for new in {number + 1, -number} - {number})

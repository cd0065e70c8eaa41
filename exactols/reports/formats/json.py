"""JSON laid out for people too: a number, with its exact and decimal forms, takes one line."""

import json


def dumps(value: object) -> str:
    """Return ASCII JSON, which is safe in any terminal and any encoding."""
    return _laid_out(value, "\n") + "\n"


def _laid_out(value: object, newline: str) -> str:
    inner = newline + "  "
    if isinstance(value, dict) and any(isinstance(item, dict | list) for item in value.values()):
        lines = (f"{json.dumps(str(key))}: {_laid_out(item, inner)}" for key, item in value.items())
        return "{" + inner + f",{inner}".join(lines) + newline + "}"
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        return (
            "[" + inner + f",{inner}".join(_laid_out(item, inner) for item in value) + newline + "]"
        )
    return json.dumps(value)

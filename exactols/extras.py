"""Optional dependencies."""

from importlib.util import find_spec

from exactols.errors import MissingExtraError


def require(module: str, *, extra: str, purpose: str) -> None:
    """Raise a one-line install hint unless `module`, which comes with `extra`, is installed."""
    if find_spec(module) is None:
        raise MissingExtraError(
            f'{purpose} needs {module}: in the exactols folder, run pip install ".[{extra}]"'
        )

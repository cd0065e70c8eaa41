"""Faults that show only in a column's whole set of labels."""

import re
import unicodedata
from collections.abc import Collection, Mapping

from exactols.errors import DataError
from exactols.tables.evidence import Evidence, Sighting, located, quoted
from exactols.tables.grammar import Text
from exactols.tables.options import ReadOptions
from exactols.tables.styles import AS_CATEGORIES

_PART = re.compile(r"[0-9]+[a-z]", re.IGNORECASE)
_CODE = re.compile("[A-Z]{2}")


def check_labels(
    column: str,
    first_rows: Mapping[str, int],
    evidence: Evidence,
    options: ReadOptions,
    *,
    as_labels: bool,
) -> None:
    """Refuse labels, given with the first row of each, that may not be what they seem."""
    measure = evidence.get(Text.MEASURE)
    if measure and not (as_labels or Text.WORD in evidence or _are_parts(first_rows)):
        raise DataError(
            f"{located(column, measure)} is a number with text attached. Remove the text, and "
            f"give any unit with --unit. {AS_CATEGORIES}"
        )
    absent = evidence.get(Text.MISSING)
    if absent and absent.cell == "NA" and first_rows and all(map(_CODE.fullmatch, first_rows)):
        raise DataError(
            f"{located(column, absent)} may be a missing value, or a code like "
            f"{quoted(min(first_rows))}. Use --missing NA if it is missing, or --missing '' if "
            "only empty cells are."
        )
    if not options.case_sensitive:
        _check_spellings(column, first_rows)


def _are_parts(labels: Collection[str]) -> bool:
    """Return whether these are labels such as 1a, 1b and 2a, whose letters cannot be a unit."""
    letters = {label[-1].lower() for label in labels}
    return {"a", "b"} <= letters and all(map(_PART.fullmatch, labels))


def _check_spellings(column: str, first_rows: Mapping[str, int]) -> None:
    """Refuse labels that look like one label typed two ways, given the first row of each."""
    known: dict[str, Sighting] = {}
    for label, row in sorted(first_rows.items(), key=lambda item: item[1]):
        gist = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")
        first = known.setdefault(gist, Sighting(row, label))
        if first.cell != label:
            way = "in case" if first.cell.casefold() == label.casefold() else "slightly"
            raise DataError(
                f"{located(column, Sighting(row, label))} differs only {way} from "
                f"{quoted(first.cell)} in row {first.row}. Spell them alike, or use "
                "--case-sensitive if they are different categories."
            )

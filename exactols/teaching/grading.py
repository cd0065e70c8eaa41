"""Marking a class's answers to a generated exam."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from exactols.arithmetic.numbers import Number
from exactols.claims.causes import Cause, explain
from exactols.claims.figures import Figure
from exactols.claims.keys import Key
from exactols.design.nodes import quote
from exactols.errors import ExactOLSError
from exactols.files import PathLike
from exactols.reports.notation import counted, listed
from exactols.tables.opening import open_source
from exactols.tables.options import ReadOptions
from exactols.teaching import marking
from exactols.teaching.carrying import sources
from exactols.teaching.exam import Exam, Variant
from exactols.teaching.manifest import read_manifest
from exactols.teaching.marks import Mark, Marks, Outcome, Student
from exactols.teaching.scripts import Script, is_blank, read_answer, read_scripts
from exactols.teaching.sheets import rounded_answer

_TELLING_DIGITS = 3


def grade(
    exam: PathLike | Exam,
    answers: Any,
    *,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    skip: int | None = None,
    last_row: int | None = None,
) -> Marks:
    """Mark each student's answers, with the likely mistakes and follow-through credit.

    Args:
        exam: A folder that `generate` wrote, or the exam that it returned.
        answers: A path, a mapping of columns or a frame. It has a column `variant`, and one for
            each question, headed "Q1" and so on, or "coef[x]" and so on.

    The other arguments say how to read a file, as they do for `fit`.
    """
    if not isinstance(exam, Exam):
        exam, _ = read_manifest(Path(exam))
    options = ReadOptions(
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal,
        sheet=sheet,
        skip=skip,
        last_row=last_row,
        keep_totals=True,  # A student may be called Sum, and must not hold up the class.
    )
    source = open_source(answers, options)
    marker = _Marker(exam, options.decimal_mark)
    students = tuple(map(marker.student, read_scripts(source, exam)))
    return Marks(
        tuple(map(str, exam.paper.questions)), students, (*source.notes, *_warnings(students))
    )


class _Marker:
    def __init__(self, exam: Exam, decimal: str | None) -> None:
        self._exam = exam
        self._decimal = decimal
        self._right_bands = cache(marking.right_bands)

    def student(self, script: Script) -> Student:
        number, count = script.variant_number or 0, len(self._exam.variants)
        if 1 <= number <= count:
            marks = self._marks(self._exam.variants[number - 1], script.answers)
        else:
            reason = f"The variant must be from 1 to {count}, not {quote(script.variant or ' ')}."
            marks = (Mark(cell, Outcome.REVIEW, None, reason) for cell in script.answers.values())
        by_key = dict(zip(map(str, script.answers), marks, strict=True))
        return Student(script.row, script.details, script.variant, by_key)

    def _marks(self, variant: Variant, cells: Mapping[Key, str]) -> Iterator[Mark]:
        earlier: dict[Key, Number] = {}
        wrong: set[Key] = set()
        for question, cell in cells.items():
            if is_blank(cell):
                yield Mark(cell, Outcome.BLANK, Fraction(0))
                continue
            exact = variant.answers[question]
            try:
                figure = read_answer(cell, exact, variant.unit_of(question), self._decimal)
                mark = self._mark(variant, question, cell, figure, earlier, wrong)
            except ExactOLSError as error:
                yield Mark(cell, Outcome.REVIEW, None, str(error))
                continue
            yield mark
            # Nothing is carried from a zero, which would make the later questions trivial.
            if figure.value:
                earlier[question] = figure.value
                if mark.outcome is not Outcome.RIGHT:
                    wrong.add(question)

    def _mark(
        self,
        variant: Variant,
        question: Key,
        cell: str,
        figure: Figure,
        earlier: Mapping[Key, Number],
        wrong: set[Key],
    ) -> Mark:
        bands = self._right_bands(variant, question)
        tolerance = bands[0].tolerance
        if any(figure.value in band for band in bands):
            return Mark(cell, Outcome.RIGHT, Fraction(1))
        if wrong:
            for used in sources(variant.values, question, earlier, figure.value, tolerance):
                if culprits := [f"`{key}`" for key in earlier if key in used & wrong]:
                    comment = f"Follows from the answer to {listed(culprits)}."
                    return Mark(cell, Outcome.FOLLOW_THROUGH, Fraction(1), comment)
        if causes := _causes(variant, question, _as_asked(figure, tolerance)):
            percent, feedback, codes = marking.diagnosis(variant.paper, causes)
        else:
            percent, feedback, codes = 0, "No known mistake gives this.", ()
        comment = f"Should be {rounded_answer(variant, question)}. {feedback}"
        outcome = Outcome.SLIP if percent else Outcome.WRONG
        return Mark(cell, outcome, Fraction(percent, marking.FULL), comment, codes)


def _causes(variant: Variant, question: Key, figure: Figure) -> list[Cause]:
    for route in marking.too_few_places(variant, question):
        if figure.value == route.value:
            return [Cause(route.code, route.text)]
    return explain(variant.fit, question, figure)


def _as_asked(figure: Figure, tolerance: Fraction) -> Figure:
    """Return the figure to the places asked for: a bare 2 would match some mistake by luck."""
    step = 2 * tolerance
    if figure.step and figure.step > step and figure.digits >= _TELLING_DIGITS:
        return figure
    return Figure(figure.text, round(figure.value / step) * step, step)


def _warnings(students: Sequence[Student]) -> Iterator[str]:
    if waiting := [student.name for student in students if student.to_review]:
        yield f"{counted(len(waiting), 'student')} to review, with no total yet: {listed(waiting)}."
    identities = Counter(tuple(student.details.values()) for student in students)
    for details, count in identities.items():
        if count > 1 and any(details):
            yield f"{', '.join(filter(None, details))} has {count} rows, and each is marked."

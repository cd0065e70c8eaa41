from fractions import Fraction
from zipfile import ZipFile

import mpmath
import pytest
from lxml import etree

from exactols import generate
from tests.teaching.platforms import canvas_groups, data_in, moodle_questions, response, shown
from tests.teaching.textbook import AWKWARD_NAMES, Textbook, centred, read_csv, real

BOTH = ["moodle", "canvas"]


def text(value, places):
    return f"{float(value):.{places}f}"


def check_tolerance(choices, value, places):
    step = 10**-places
    for honest in (text(value, 12), text(value, places + 1), text(value, places)):
        assert response(choices, honest).percent == 100
    assert choices[0].high - choices[0].low == Fraction(1, 10**places)
    assert response(choices, text(value + 1000 * step, places + 6)).percent < 100


@pytest.mark.parametrize(("predictors", "places"), [(1, 3), (2, 2)])
def test_both_quizzes_accept_the_answers_to_the_data_that_they_show(tmp_path, predictors, places):
    generate(tmp_path, count=4, seed=3, predictors=predictors, places=places, quiz=BOTH)
    questions, groups = list(moodle_questions(tmp_path)), canvas_groups(tmp_path)
    assert [name for name, _, _ in questions] == [f"Least squares 00{i}" for i in (1, 2, 3, 4)]
    for i, (_, markup, fields) in enumerate(questions):
        rows = read_csv(tmp_path / f"variant-00{i + 1}.csv")[1:]
        assert data_in(markup) == rows
        answers = Textbook(rows).usual_answers()
        for value, choices, group in zip(answers, fields, groups, strict=True):
            item, ranges = group[i]
            assert data_in(item) == rows
            check_tolerance(choices, value, places)
            check_tolerance(ranges, value, places)


def test_mistakes_have_feedback_and_slips_have_credit(tmp_path):
    generate(tmp_path, seed=4, partial_credit=40, quiz="moodle")
    ((_, markup, (slope, _, _, _, sigma, _)),) = moodle_questions(tmp_path)
    fit = Textbook(data_in(markup))
    swapped = response(slope, text(centred(fit.x[0], fit.y) / fit.sst, 3))
    assert swapped.percent == 0 and "Consistent with" in swapped.feedback
    slip = response(sigma, text(mpmath.sqrt(real(fit.sse / 5)), 3))
    assert slip.percent == 40 and "degrees of freedom were taken as n − 1" in slip.feedback


def test_a_near_miss_is_not_called_a_rounding_error(tmp_path):
    generate(tmp_path, count=5, seed=4, ask="coef[x]", quiz="moodle")
    for _, markup, (choices,) in moodle_questions(tmp_path):
        fit = Textbook(data_in(markup))
        ratio = real(fit.sst / centred(fit.x[0], fit.x[0])) ** 0.5
        r = float(real(fit.coef[1]) / ratio)
        from_rounded_r = {Fraction(text(round(r, k) * ratio, 3)) for k in (1, 2, 3, 4)}
        for near in {fit.coef[1] + Fraction(k, 1000) for k in range(-20, 21) if k}:
            assert ("round" in response(choices, near).feedback) == (near in from_rounded_r)


def test_table_and_software_quantiles_are_both_right(tmp_path):
    generate(tmp_path, count=5, seed=5, ask="ci_upper[Intercept]", quiz=BOTH)
    (group,) = canvas_groups(tmp_path)
    for (_, markup, (choices,)), (_, ranges) in zip(moodle_questions(tmp_path), group, strict=True):
        fit = Textbook(data_in(markup))
        for quantile, percent in [(2.776445105, 100), (2.776, 100), (2.78, 100), (1.96, 50)]:
            end = text(real(fit.coef[0]) + quantile * fit.se(0), 3)
            assert response(choices, end).percent == percent
            assert response(ranges, end).percent == (100 if percent == 100 else 0)


def test_canvas_rescales_what_four_places_would_cut(tmp_path):
    generate(tmp_path, seed=6, ask="se[x]", places=5, quiz="canvas")
    (((markup, ranges),),) = canvas_groups(tmp_path)
    assert "Multiply your answer by 100," in shown(markup)
    check_tolerance(ranges, 100 * Textbook(data_in(markup)).se(1), 3)


def test_the_zip_has_no_trace_of_when_or_where_it_was_made(tmp_path):
    generate(tmp_path, seed=7, quiz="canvas")
    with ZipFile(tmp_path / "canvas.zip") as archive:
        traces = {(m.date_time, m.create_system, m.compress_type) for m in archive.infolist()}
    assert traces == {((1980, 1, 1, 0, 0, 0), 3, 0)}


def test_awkward_text_stays_text(tmp_path):
    story = "{1:SHORTANSWER:=a} <script>x</script> ]]> \\"
    options = {"names": AWKWARD_NAMES, "story": story, "title": "a/b <i>\x01", "ask": ["coef", "t"]}
    generate(tmp_path, seed=8, unit={"<b>": "<u>}"}, quiz=BOTH, **options)
    ((_, markup, fields),) = moodle_questions(tmp_path)
    assert len(fields) == 10
    for page in (markup, canvas_groups(tmp_path)[0][0][0]):
        assert all(name in shown(page) for name in [*AWKWARD_NAMES, story, "<u>}"])
    feedback = " ".join(choice.feedback for choices in fields for choice in choices)
    assert "Consistent with" in feedback
    root = etree.parse(tmp_path / "moodle.xml")
    assert root.findtext(".//category/text") == "$course$/a//b <i>\\x01"
    assert "<b>" not in root.findtext(".//generalfeedback/text")


@pytest.mark.parametrize("names", [["~}", "<b>"], ["#x]\\", "a_b & 5%"]])
def test_names_stay_text_in_feedback(tmp_path, names):
    generate(tmp_path, seed=8, names=names, ask="coef", quiz="moodle")
    ((_, _, (_, slope)),) = moodle_questions(tmp_path)
    assert any(f"{names[1]} was regressed on {names[0]}," in choice.feedback for choice in slope)

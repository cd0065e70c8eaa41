from contextlib import nullcontext

import pytest

from tests.tables.reading import read, refusal, streamed


def table(rows):
    return rows.replace("; ", "\n").encode() + b"\n"


@pytest.fixture(autouse=True, params=[nullcontext, streamed], ids=["whole", "in blocks"])
def _each_way_of_reading(request):
    with request.param():
        yield


@pytest.mark.parametrize(
    ("rows", "row"),
    [
        ("g,x,y; a,1.1,2; b,2,3; c,3,5; d,4,4; e,5,9; United States,15.2,23", 6),
        ("x,y; 10.5,20.1; 11.5,31.7; 17.2,44.4; 39.2,96.2", 4),
        ("x,rate,y; 110,0.5,200; 120,0.7,330; 170,0.2,440; 400,0.4,970", 4),
        ("x,y; 0.1,1.1; 0.2,2.2; 0.7,3.3; 0.35,4.1; 1.3499999999999999,10.700000000000001", 5),
        ("g,x,y; A,1,2; A,2,3; A Total,3,5; B,4,4; B,5,9; B Total,9,13", 3),
        ("g,y; a,12; b,13; Total US,25", 3),
        ("g,y; All,25; a,12; b,13", 1),
        ("g,rate; Total,0.5; a,0.4; b,0.6; c,0.5; d,0.7", 1),
        ("g,rate; a,0.4; b,0.6; c,0.5; Total,0.5; Source,; Note,", 4),
        ("g,y; a,1; b,2; Gesamtergebnis,7", 3),
        ("g,x,y; a,1,2; b,2,3; c,6,7; Mean,3,4; SD,2.6,2.6; Min,1,2; Max,6,7", 4),
        ("g,y; M,10; M,11; F,12; F,14; Total,22; Total,25", 5),
    ],
)
def test_totals_are_refused(rows, row):
    assert refusal(table(rows)).startswith(f"Row {row}")
    assert read(table(rows), keep_totals=True)


@pytest.mark.parametrize(
    "rows",
    [
        "loss,y; Partial,2; Total,3; None,5; Total,4; Partial,9; None,1; Total,7",
        "y,loss; 2,Partial; 3,Total; 5,None; 4,Total; 9,Partial; 7,Total",
        "firm,x,y; BP,1,2; Total,2,3; Shell,3,5; Eni,4,4; Exxon,5,9",
        "cereal,y; Trix,27; Kix,39; Total Raisin Bran,28",
        "island,y; Σάμος,2; Σύρος,3",
        "dose,y; 1,2; 1,2; 2,4; 4,8; 8,16; 16,32",
    ],
)
def test_rows_that_only_resemble_totals_are_data(rows):
    assert len(read(table(rows))["y"]) == rows.count(";")


def test_a_recurring_total_of_rates_passes_only_as_a_level_of_the_model():
    rates = table("g,y; M,10; F,12; Total,11; M,11; F,14; Total,13")
    assert refusal(rates, ["y"]).startswith("Row 3, column `g`")
    assert read(rates)["g"].count("Total") == 2

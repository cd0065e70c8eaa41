from exactols.words import counted, listed, named, quote


def test_counts():
    assert [counted(n, "row") for n in (0, 1, 1200)] == ["0 rows", "1 row", "1,200 rows"]


def test_lists():
    assert [listed("abc"[:n]) for n in range(4)] == ["", "a", "a and b", "a, b and c"]
    assert named("abcde", most=3) == "`a`, `b` and 3 more"


def test_a_name_is_quoted_once_and_cannot_steer_the_terminal():
    assert quote("`net gain`") == quote("net gain") == "`net gain`"
    assert quote("a\x1b[8m") == r"`a\x1b[8m`"
    assert len(quote("x" * 1_000)) < 100

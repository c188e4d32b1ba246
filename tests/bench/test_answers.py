"""The benchmark is only as good as its check of the answers."""

from decimal import Decimal

from bench.answers import difference


def test_equal_values_agree_whatever_their_type_and_order() -> None:
    ours: list[list[object]] = [["a", "1.50", 2], ["b", "0.10", None]]
    assert difference("", ours, [["b", 0.1, None], ["a", Decimal("1.5"), 2.0]]) is None


def test_a_missing_row_or_column_differs() -> None:
    assert difference("", [[1], [1]], [[1]]) == "2 rows against 1"
    assert difference("", [[1]], [[1, 2]]) == "(1) against (1, 2)"


def test_only_a_quotient_may_differ_in_its_last_place() -> None:
    assert difference("SELECT a / b", [["0.0344"]], [[0.03443]]) is None
    assert difference("SELECT a / b", [["0.0344"]], [[0.0346]]) is not None
    assert difference("SELECT a / b", [[7]], [[8]]) is not None
    assert difference("SELECT sum(a)", [["0.0344"]], [[0.0345]]) is not None


def test_a_whole_second_agrees_with_or_without_its_fraction() -> None:
    assert difference("", [["2014-09-12 15:01:34.000"]], [["2014-09-12 15:01:34"]]) is None
    assert difference("", [["2014-09-12 15:01:34.001"]], [["2014-09-12 15:01:34"]]) is not None

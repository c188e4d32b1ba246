"""Compares answers across engines, whose types differ: a decimal here may be a double there."""

import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation

# What a sum of doubles may lose.
RELATIVE_TOLERANCE = Decimal("1e-12")

type Cell = Decimal | str


def _cell(value: object) -> Cell:
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        # Trino writes a timestamp's fraction even where it is zero.
        return re.sub(r"(?<=:\d\d)\.0+$", "", str(value))
    return number if number.is_finite() else str(value)


def _sorted_cells(rows: Sequence[Sequence[object]]) -> list[list[Cell]]:
    cells = [[_cell(value) for value in row] for row in rows]
    return sorted(cells, key=lambda row: [(isinstance(cell, str), cell) for cell in row])


def _agree(ours: Cell, theirs: Cell, is_quotient: bool) -> bool:
    if isinstance(ours, str) or isinstance(theirs, str):
        return ours == theirs
    last_place = Decimal(1).scaleb(int(ours.as_tuple().exponent))
    if last_place >= 1:
        return ours == theirs
    return abs(ours - theirs) <= abs(ours) * RELATIVE_TOLERANCE + (last_place if is_quotient else 0)


def difference(sql: str, ours: Sequence[Sequence[object]], theirs: Sequence[Sequence[object]]) -> str | None:
    """Says how the answers differ, in any order of rows, or None if they agree.

    Engines round a quotient differently, so a query that divides may be off by one in our last place.
    """
    if len(ours) != len(theirs):
        return f"{len(ours)} rows against {len(theirs)}"
    for our_row, their_row in zip(_sorted_cells(ours), _sorted_cells(theirs), strict=True):
        pairs = zip(our_row, their_row, strict=False)
        if len(our_row) != len(their_row) or not all(_agree(a, b, "/" in sql) for a, b in pairs):
            return f"({', '.join(map(str, our_row))}) against ({', '.join(map(str, their_row))})"
    return None

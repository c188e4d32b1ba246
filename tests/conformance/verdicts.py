"""Compares what a statement gave with what a case recorded."""

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

type Json = dict[str, Any]

RELATIVE_TOLERANCE = {"double": 1e-9, "real": 1e-6}


class Verdict(Enum):
    PASS = "pass"
    WRONG_ANSWER = "wrong answer"
    WRONG_TYPES = "wrong types"
    REFUSAL = "refusal"
    WRONG_ERROR = "wrong error"


@dataclass
class Outcome:
    columns: list[Json] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)
    error: Json | None = None
    in_setup: bool = False

    @property
    def types(self) -> list[str]:
        return [column["type"] for column in self.columns]

    def __str__(self) -> str:
        if self.error:
            return f"{self.error['errorName']}: {self.error['message']}"
        return f"{self.types} {self.rows}"


def parts_of(signature: Json) -> list[Json]:
    """The signatures of an array's elements, a map's keys and values, or a row's fields."""
    nested = (argument["value"] for argument in signature["arguments"] if argument["kind"] != "LONG")
    return [part.get("typeSignature", part) for part in nested]


def numbers_match(recorded: float, given: float, tolerance: float) -> bool:
    same_sign = math.copysign(1, recorded) == math.copysign(1, given)
    return same_sign and abs(recorded - given) <= tolerance * abs(recorded)


def values_match(signature: Json, recorded: Any, given: Any) -> bool:
    kind = signature["rawType"]
    if type(recorded) is not type(given):
        return False
    if isinstance(recorded, float):
        return numbers_match(recorded, given, RELATIVE_TOLERANCE[kind])
    if isinstance(recorded, list):
        parts = parts_of(signature)
        return all_match(parts * len(given) if kind == "array" else parts, recorded, given)
    if isinstance(recorded, dict):
        value = parts_of(signature)[1]
        same_keys = recorded.keys() == given.keys()
        return same_keys and all(values_match(value, recorded[key], given[key]) for key in given)
    return bool(recorded == given)


def all_match(signatures: list[Json], recorded: list[Any], given: list[Any]) -> bool:
    return len(recorded) == len(given) and all(map(values_match, signatures, recorded, given))


def rows_match(case: Json, outcome: Outcome) -> bool:
    signatures = [column["typeSignature"] for column in outcome.columns]
    recorded, given = case["rows"], outcome.rows
    if len(recorded) != len(given):
        return False
    if not case["ordered"]:
        recorded, given = without_identical(recorded, given)
    for row in recorded:
        candidates = given[:1] if case["ordered"] else given
        match = next((i for i, other in enumerate(candidates) if all_match(signatures, row, other)), None)
        if match is None:
            return False
        given = given[:match] + given[match + 1 :]
    return True


def without_identical(left: list[Any], right: list[Any]) -> tuple[list[Any], list[Any]]:
    """Pairs off the rows that are spelled alike, so that no near miss takes an exact match's place."""
    waiting: dict[str, list[Any]] = {}
    for row in right:
        waiting.setdefault(repr(row), []).append(row)
    unpaired = []
    for row in left:
        if twins := waiting.get(repr(row)):
            twins.pop()
        else:
            unpaired.append(row)
    return unpaired, [row for rows in waiting.values() for row in rows]


def judge(case: Json, outcome: Outcome) -> Verdict:
    if outcome.error is None:
        if "error" in case or not rows_match(case, outcome):
            return Verdict.WRONG_ANSWER
        return Verdict.PASS if outcome.types == case["types"] else Verdict.WRONG_TYPES
    if outcome.in_setup or "error" not in case:
        return Verdict.REFUSAL
    return Verdict.PASS if outcome.error["errorName"] == case["error"] else Verdict.WRONG_ERROR

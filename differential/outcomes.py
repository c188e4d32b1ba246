"""Runs a statement on a server, and says how two outcomes differ."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import requests
import trino.dbapi
import trino.exceptions


@dataclass(frozen=True)
class Outcome:
    types: list[str] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)
    error: str | None = None

    def __str__(self) -> str:
        return self.error or f"{self.types} {self.rows}"


class Verdict(StrEnum):
    AGREED = "agreed"
    WRONG_ANSWER = "wrong answer"
    WRONG_TYPE = "wrong type"
    REFUSED = "refused"
    # An engine may skip a part of an expression that it does not need, and so miss its error.
    ONLY_REFERENCE_FAILED = "only the reference failed"
    OTHER_ERROR = "other error"


class Endpoint:
    def __init__(self, url: str, properties: Mapping[str, str] | None = None) -> None:
        direct = requests.Session()
        direct.trust_env = False
        self._connection = trino.dbapi.connect(
            url,
            user="differential",
            catalog="tpch",
            schema="tiny",
            timezone="UTC",
            session_properties=dict(properties or {}),
            http_session=direct,
            legacy_primitive_types=True,
        )

    def run(self, sql: str) -> Outcome:
        cursor = self._connection.cursor()
        try:
            rows = cursor.execute(sql).fetchall()
        except trino.exceptions.TrinoQueryError as error:
            return Outcome(error=error.error_name)
        return Outcome([column.type_code.lower().replace(", ", ",") for column in cursor.description], rows)


def _same(a: Any, b: Any, tolerance: float) -> bool:
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=tolerance)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(_same(x, y, tolerance) for x, y in zip(a, b, strict=True))
    return bool(a == b)


def judge(ours: Outcome, reference: Outcome) -> Verdict:
    if ours.error and reference.error:
        # Trino has no name for some faults of input, such as an overflow inside a date function.
        return (
            Verdict.AGREED
            if reference.error in (ours.error, "GENERIC_INTERNAL_ERROR")
            else Verdict.OTHER_ERROR
        )
    if ours.error or reference.error:
        return Verdict.REFUSED if ours.error else Verdict.ONLY_REFERENCE_FAILED
    tolerance = 1e-6 if "real" in reference.types else 1e-9
    if not _same(sorted(ours.rows, key=repr), sorted(reference.rows, key=repr), tolerance):
        return Verdict.WRONG_ANSWER
    return Verdict.AGREED if ours.types == reference.types else Verdict.WRONG_TYPE

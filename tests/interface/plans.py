"""Reads the JSON of EXPLAIN."""

import json
from collections.abc import Iterator
from typing import Any

from harness import Json, Server


def explained(server: Server, options: str, sql: str) -> Any:
    [[text]] = server.rows(f"EXPLAIN {options} {sql}")
    return json.loads(text)


def nodes_of(root: Json) -> Iterator[Json]:
    yield root
    for child in root["children"]:
        yield from nodes_of(child)


def analyzed_nodes(analysis: Json) -> list[Json]:
    return [node for fragment in analysis["fragments"] for node in nodes_of(fragment["root"])]

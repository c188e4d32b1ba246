"""Checks replies against docs/openapi.json. It knows just the keywords that the file uses."""

import json
import re
from datetime import datetime
from pathlib import Path
from typing import Any

SPECIFICATION = json.loads((Path(__file__).parents[2] / "docs/openapi.json").read_text())
OPERATION = SPECIFICATION["paths"]["/v1/analyze"]["post"]
REPLY = OPERATION["responses"]["200"]["content"]["application/json"]["schema"]
ANNOTATIONS = {"description", "format"}
KEYWORDS = {"type", "enum", "pattern", "items", "properties", "required", "additionalProperties"}
TYPES = {
    type(None): {"null"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    str: {"string"},
    list: {"array"},
    dict: {"object"},
}


def check(value: Any, schema: dict[str, Any] = REPLY, path: str = "reply") -> None:
    if "$ref" in schema:
        schema = SPECIFICATION["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    assert schema.keys() <= KEYWORDS | ANNOTATIONS, path
    allowed = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    assert TYPES[type(value)] & set(allowed), (path, value)
    assert value in schema.get("enum", [value]), (path, value)
    if isinstance(value, str):
        assert re.search(schema.get("pattern", ""), value), (path, value)
        assert "format" not in schema or datetime.fromisoformat(value).tzinfo, (path, value)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            check(item, schema["items"], f"{path}[{index}]")
    elif isinstance(value, dict):
        assert set(schema["required"]) <= value.keys() <= schema["properties"].keys(), (path, value)
        for key, member in value.items():
            check(member, schema["properties"][key], f"{path}.{key}")

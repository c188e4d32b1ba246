"""A client's side of the protocol, which leaves values as the server encoded them."""

import http.client
import json
from urllib.parse import urlsplit

from verdicts import Json, Outcome

# For each header that holds name=value pairs, the server's headers that add and remove one.
PAIR_HEADERS = {
    "X-Trino-Session": ("X-Trino-Set-Session", "X-Trino-Clear-Session"),
    "X-Trino-Prepared-Statement": ("X-Trino-Added-Prepare", "X-Trino-Deallocated-Prepare"),
}


class Session:
    def __init__(self, connection: http.client.HTTPConnection) -> None:
        self.connection = connection
        self.headers = {
            "X-Trino-User": "test",
            "X-Trino-Catalog": "tpch",
            "X-Trino-Schema": "tiny",
            "X-Trino-Time-Zone": "UTC",
            "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
        }
        self.pairs: dict[str, dict[str, str]] = {header: {} for header in PAIR_HEADERS}

    def run_case(self, case: Json) -> Outcome:
        for statement in case.get("setup", []):
            if error := self.run(statement).error:
                return Outcome(error=error, in_setup=True)
        return self.run(case["sql"])

    def run(self, sql: str) -> Outcome:
        outcome = Outcome()
        page = self.fetch("POST", "/v1/statement", sql.encode())
        while True:
            outcome.columns = page.get("columns", outcome.columns)
            outcome.rows += page.get("data", [])
            outcome.error = page.get("error")
            if "nextUri" not in page:
                return outcome
            page = self.fetch("GET", urlsplit(page["nextUri"]).path)

    def fetch(self, method: str, path: str, body: bytes | None = None) -> Json:
        pairs = {header: ",".join(known.values()) for header, known in self.pairs.items() if known}
        self.connection.request(method, path, body, {**self.headers, **pairs})
        response = self.connection.getresponse()
        text = response.read()
        assert response.status == 200, text
        self.remember(response.headers)
        page: Json = json.loads(text)
        return page

    def remember(self, received: http.client.HTTPMessage) -> None:
        for part in ("Catalog", "Schema"):
            if name := received.get(f"X-Trino-Set-{part}"):
                self.headers[f"X-Trino-{part}"] = name
        for header, (added, removed) in PAIR_HEADERS.items():
            for pair in received.get_all(added, []):
                self.pairs[header][pair.partition("=")[0]] = pair
            for name in received.get_all(removed, []):
                self.pairs[header].pop(name, None)

"""Seeded mixes of queries and changes, checked against a model of what each user may see."""

import json
import os
import random
import shutil
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest
from cached import Client, caching, settle
from harness import write_etc

STEPS = 500
USERS = ["ann", "bob"]
RULES_PERIOD = 0.001
# What the rule file says of the table `facts`, for each kind of permission.
GRANTS: dict[str, dict[str, Any]] = {
    "all": {"privileges": ["SELECT"]},
    "none": {"privileges": []},
    "odd": {"privileges": ["SELECT"], "filter": "v % 2 = 1"},
    "masked": {"privileges": ["SELECT"], "columns": [{"name": "v", "mask": "v % 10"}]},
}
QUERIES = [
    "SELECT day, v FROM facts",
    "SELECT day, sum(v) FROM facts GROUP BY day",
    "SELECT count(*), sum(v) FROM facts WHERE day > 1",
    "SELECT k FROM memory.default.keys WHERE k IN (SELECT v % 5 FROM facts)",
    "SELECT * FROM memory.default.outer_view",
]


@dataclass
class World:
    home: Path
    chance: random.Random
    # By day and file number.
    files: dict[tuple[int, int], int] = field(default_factory=dict)
    keys: list[int] = field(default_factory=list)
    least: int = 0
    grants: dict[str, str] = field(default_factory=lambda: dict.fromkeys(USERS, "all"))

    def path(self, day: int, number: int) -> Path:
        return self.home / f"data/facts/day={day}/{number}.csv"

    def write(self, day: int, number: int) -> None:
        """In place, always with the same size and modification time."""
        path = self.path(day, number)
        path.parent.mkdir(parents=True, exist_ok=True)
        self.files[day, number] = self.chance.randrange(10, 100)
        path.write_text(f"v\n{self.files[day, number]}\n")
        os.utime(path, (1e9, 1e9))

    def append(self) -> None:
        self.write(self.chance.randrange(5), self.chance.randrange(4))

    def overwrite(self) -> None:
        self.write(*self.chance.choice(list(self.files)))

    def remove_file(self) -> None:
        if len(self.files) > 1:
            self.path(*(key := self.chance.choice(list(self.files)))).unlink()
            del self.files[key]

    def recreate_facts(self) -> None:
        shutil.rmtree(self.home / "data/facts")
        for key in list(self.files):
            self.write(*key)

    def recreate_keys(self, client: Client) -> None:
        self.keys = self.chance.sample(range(5), 2)
        values = f"(VALUES {self.keys[0]}, {self.keys[1]}) t(k)"
        client.do("DROP TABLE IF EXISTS memory.default.keys")
        client.do(f"CREATE TABLE memory.default.keys AS SELECT * FROM {values}")

    def redefine_view(self, client: Client) -> None:
        self.least = self.chance.choice([0, 30, 60])
        view = "CREATE OR REPLACE VIEW memory.default.{} SECURITY INVOKER AS SELECT v FROM {}"
        client.do(view.format("inner_view", f"facts WHERE v >= {self.least}"))
        client.do(view.format("outer_view", "memory.default.inner_view"))

    def change_rules(self) -> None:
        self.grants[self.chance.choice(USERS)] = self.chance.choice(list(GRANTS))
        rules = [{"user": user, "table": "facts"} | GRANTS[grant] for user, grant in self.grants.items()]
        rest = {"privileges": ["SELECT", "INSERT", "DELETE", "OWNERSHIP", "GRANT_SELECT"]}
        (self.home / "rules.json").write_text(json.dumps({"tables": [*rules, rest]}))
        time.sleep(2 * RULES_PERIOD)

    def expected(self, user: str) -> list[list[list[Any]]]:
        """The rows of each query."""
        grant = self.grants[user]
        rows = [(day, v) for (day, _), v in self.files.items() if grant != "odd" or v % 2 == 1]
        rows = [(day, v % 10 if grant == "masked" else v) for day, v in rows]
        late = [v for day, v in rows if day > 1]
        return [
            [[day, v] for day, v in rows],
            [[day, sum(v for other, v in rows if other == day)] for day in {day for day, _ in rows}],
            [[len(late), sum(late) if late else None]],
            [[k] for k in self.keys if any(v % 5 == k for _, v in rows)],
            [[v] for _, v in rows if v >= self.least],
        ]

    def check(self, client: Client) -> str:
        user, query = self.chance.choice(USERS), self.chance.randrange(len(QUERIES))
        answer = client.ask(QUERIES[query], user=user)
        if self.grants[user] == "none":
            assert (answer.error, answer.rows) == ("PERMISSION_DENIED", []), QUERIES[query]
            return "DENIED"
        assert (answer.error, sorted(answer.rows)) == ("", sorted(self.expected(user)[query])), QUERIES[query]
        return answer.cache


def options_of(world: World) -> list[str | Path]:
    rules = f"security.config-file={world.home}/rules.json\nsecurity.refresh-period={RULES_PERIOD}s"
    etc = write_etc(world.home / "etc", {"access-control.properties": f"access-control.name=file\n{rules}"})
    return ["--data", world.home / "data", "--etc", etc, "--state", world.home / "state"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("RUBATO_SEEDS", "1"))))
def test_no_row_is_stale_or_forbidden(tmp_path: Path, seed: int) -> None:
    world = World(tmp_path, random.Random(seed))
    world.append()
    world.change_rules()
    outcomes: Counter[str] = Counter()
    # The second server starts with what the first one kept.
    for _ in range(2):
        with caching(*options_of(world)) as client:
            world.recreate_keys(client)
            world.redefine_view(client)
            plain = [
                world.append,
                world.overwrite,
                world.remove_file,
                world.recreate_facts,
                world.change_rules,
            ]
            for _ in range(STEPS):
                roll = world.chance.random()
                if roll < 0.12:
                    world.chance.choices(plain, [3, 3, 1, 1, 3])[0]()
                elif roll < 0.15:
                    world.chance.choice([world.recreate_keys, world.redefine_view])(client)
                elif roll < 0.3:
                    settle(tmp_path / "data")
                else:
                    outcomes[world.check(client)] += 1
    assert set(outcomes) == {"HIT", "PARTIAL", "MISS", "DENIED"}


def test_a_kept_result_is_denied_to_a_user_without_access(tmp_path: Path) -> None:
    world = World(tmp_path, random.Random(0))
    world.append()
    rules = [{"user": "ann", "privileges": ["SELECT"]}, {"user": "bob", "privileges": ["SELECT"]}]
    (tmp_path / "rules.json").write_text(json.dumps({"tables": rules}))
    settle(tmp_path)
    with caching(*options_of(world)) as client:
        client.cached("SELECT v FROM facts", user="ann")
        client.expect("HIT", "SELECT v FROM facts", user="bob")
        assert client.ask("SELECT v FROM facts", user="eve").error == "PERMISSION_DENIED"

"""Results that outlive a process, the limits on them, and folders that cannot be used."""

import fcntl
import os
import shutil
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cached import caching, settle
from harness import ENVIRONMENT, PATIENCE, RUBATO, output_of, rubato, write_etc, write_table
from stepping import halted

COUNT = "SELECT count(*) FROM tpch.tiny.nation"


def entries(state: Path) -> list[Path]:
    return [path for path in state.glob("results/*") if len(path.name) == 32]


def padded(number: int) -> str:
    """A query whose result takes 20 kB."""
    return f"SELECT rpad(name, 4000, '{number}') FROM tpch.tiny.region"


def test_the_next_process_has_the_result_and_its_zones(tmp_path: Path) -> None:
    write_table(tmp_path / "data/t.parquet", zone=["Asia/Tokyo", None, "Europe/Oslo", "+03:00"])
    settle(tmp_path)
    options = "--data", tmp_path / "data", "--state", tmp_path / "state"
    sql = "SELECT from_unixtime(0, zone), ARRAY[from_unixtime(1, zone)] FROM t ORDER BY zone"
    output_of(*options, "-e", sql)
    with caching(*options) as client:
        # A process numbers zones as it meets them.
        client.do("SELECT from_unixtime(0, 'America/Lima')")
        client.expect("HIT", sql)
    for path in [tmp_path / "state", tmp_path / "state/results", *tmp_path.glob("state/results/*")]:
        assert path.stat().st_mode & 0o077 == 0, path


def test_another_build_or_catalog_shares_nothing(tmp_path: Path) -> None:
    state = tmp_path / "state"
    output_of("--state", state, "-e", COUNT)
    etc = write_etc(tmp_path / "etc", {"catalog/other.properties": "connector.name=tpch"})
    output_of("--state", state, "--etc", etc, "-e", COUNT)
    assert len(entries(state)) == 2
    copy = shutil.copy(RUBATO, tmp_path)
    subprocess.run([copy, "--state", state, "-e", COUNT], env=ENVIRONMENT, check=True, timeout=PATIENCE)
    assert len(entries(state)) == 3


def test_memory_tables_never_reach_the_disk(tmp_path: Path) -> None:
    for value in [1, 2]:
        script = f"CREATE TABLE memory.default.t AS SELECT {value} v; SELECT v FROM memory.default.t"
        assert output_of("--state", tmp_path, "-e", script) == f'"{value}"\n'
    assert entries(tmp_path) == []


def test_switched_off_it_writes_nothing(tmp_path: Path) -> None:
    output_of("--state", tmp_path, "--session", "result_cache_enabled=false", "-e", COUNT)
    etc = write_etc(tmp_path / "etc", {"config.properties": "result-cache.max-disk=0B"})
    output_of("--state", tmp_path, "--etc", etc, "-e", COUNT)
    assert not (tmp_path / "results").exists()


def test_a_wrong_limit_is_named(tmp_path: Path) -> None:
    done = rubato(
        "--etc", write_etc(tmp_path, {"config.properties": "result-cache.max-disk=a lot"}), "-e", COUNT
    )
    assert done.returncode == 2
    assert "result-cache.max-disk" in done.stderr


def test_memory_keeps_what_was_used_last(tmp_path: Path) -> None:
    with caching(
        "--etc", write_etc(tmp_path, {"config.properties": "result-cache.max-memory=70kB"})
    ) as client:
        uses = [client.ask(padded(number)).cache for number in [1, 2, 3, 1, 4, 1, 2]]
    assert uses == ["MISS", "MISS", "MISS", "HIT", "MISS", "HIT", "MISS"]


def test_processes_together_stay_within_the_disk_limit(tmp_path: Path) -> None:
    etc = write_etc(tmp_path / "etc", {"config.properties": "result-cache.max-disk=200kB"})

    def run(first: int) -> str:
        return output_of(
            "--state", tmp_path, "--etc", etc, "-e", ";".join(map(padded, range(first, first + 20)))
        )

    with ThreadPoolExecutor() as pool:
        assert all(len(output.splitlines()) == 100 for output in pool.map(run, [0, 10, 20, 30]))
    assert 100 << 10 < sum(path.stat().st_size for path in entries(tmp_path)) <= 200 << 10


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-1],
        lambda data: data[:-8] + b"\x07" + data[-7:],
        lambda data: data[:8] + b"\x63" + data[9:],
    ],
    ids=["empty", "cut", "changed", "newer"],
)
def test_damaged_files_are_replaced(tmp_path: Path, damage: Callable[[bytes], bytes]) -> None:
    output_of("--state", tmp_path, "-e", COUNT)
    for path in tmp_path.glob("results/*"):
        path.write_bytes(damage(path.read_bytes()))
    for use in ["MISS", "HIT"]:
        with caching("--state", tmp_path) as client:
            assert client.expect(use, COUNT).rows == [[25]]


def test_a_folder_that_cannot_be_written_is_still_read(tmp_path: Path) -> None:
    output_of("--state", tmp_path, "-e", COUNT)
    with (tmp_path / "results/usage").open() as usage:
        fcntl.flock(usage, fcntl.LOCK_EX)
        (tmp_path / "results").chmod(0o500)
        with caching("--state", tmp_path) as client:
            client.expect("HIT", COUNT)
            client.cached(padded(0))
        (tmp_path / "results").chmod(0o700)
    assert len(entries(tmp_path)) == 1


def test_strange_things_in_the_folder_fail_nothing(tmp_path: Path) -> None:
    output_of("--state", tmp_path, "-e", COUNT)
    for path in list(tmp_path.glob("results/*")):
        path.unlink()
        os.mkfifo(path)
    assert output_of("--state", tmp_path, "-e", COUNT) == '"25"\n'
    shutil.rmtree(tmp_path / "results")
    (tmp_path / "results").write_text("a file")
    assert output_of("--state", tmp_path, "-e", COUNT) == '"25"\n'


@pytest.mark.parametrize("changes", [1, 2, 5])
def test_a_killed_writer_leaves_a_usable_folder(tmp_path: Path, changes: int) -> None:
    script = ";".join(map(padded, range(10)))
    with halted(
        [RUBATO, "--state", tmp_path, "-e", script], lambda: set(tmp_path.glob("results/*")), changes
    ):
        pass
    assert output_of("--state", tmp_path, "-e", script) == output_of("-e", script)
    assert len(entries(tmp_path)) == 10

"""Runs clang-tidy on every source of the build, in parallel, skipping those that passed as they are now."""

import argparse
import functools
import hashlib
import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
QUOTED_INCLUDE = re.compile(rb'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)


@functools.cache
def direct_includes(file: Path, folders: tuple[Path, ...]) -> list[Path]:
    names = (name.decode() for name in QUOTED_INCLUDE.findall(file.read_bytes()))
    candidates = (folder / name for name in names for folder in (file.parent, *folders))
    return [path.resolve() for path in candidates if path.is_file()]


def inputs_of(source: Path, command: str) -> set[Path]:
    """The source, the project's headers that it reaches, and the configuration that applies to it."""
    flagged = (Path(word.removeprefix("-I")) for word in shlex.split(command) if word.startswith("-I"))
    folders = tuple(folder for folder in flagged if folder.is_relative_to(ROOT))
    found: set[Path] = set()
    pending = [source]
    while pending:
        file = pending.pop()
        if file not in found:
            found.add(file)
            pending += direct_includes(file, folders)
    configurations = (folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT))
    return found | {path for path in configurations if path.is_file()} | {ROOT / "environment.yml"}


def cache_key(source: Path, command: str, tool_version: bytes) -> str:
    """The same in every checkout, wherever it lies."""
    digest = hashlib.sha256(tool_version + command.replace(str(ROOT), "").encode())
    for file in sorted(inputs_of(source, command)):
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def check(source: Path, passed: Path) -> bool:
    command = ["clang-tidy", "-p", str(BUILD), "--quiet", str(source)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        passed.touch()
    else:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("--cache", type=Path, required=True, help="folder that remembers what passed")
    parser.add_argument("paths", type=Path, nargs="*", default=[ROOT / "src", ROOT / "tests"])
    arguments = parser.parse_args()

    arguments.cache.mkdir(parents=True, exist_ok=True)
    tool_version = subprocess.check_output(["clang-tidy", "--version"])
    markers = {
        source: arguments.cache / cache_key(source, entry["command"], tool_version)
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
        for source in [Path(entry["file"])]
        if any(source.is_relative_to(path.resolve()) for path in arguments.paths)
    }
    stale = {source: marker for source, marker in markers.items() if not marker.exists()}
    print(f"clang-tidy: checking {len(stale)} of {len(markers)} files", flush=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        failures = list(pool.map(check, stale.keys(), stale.values())).count(False)
    if failures:
        print(f"clang-tidy: {failures} files have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

"""Halts a process between its changes to some files, to see what a kill at that moment leaves."""

import os
import random
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


def seeded_steps(seed: str, widest_gap: int) -> Iterator[int]:
    """Rising counts of changes. RUBATO_EVERY_STEP=1 leaves none out."""
    chance = random.Random(seed)
    step = 0
    while True:
        step += 1 if os.environ.get("RUBATO_EVERY_STEP") else chance.randint(1, widest_gap)
        yield step


@contextmanager
def halted(
    command: Sequence[str | Path], state: Callable[[], object], changes: int, spell: float = 0.0001
) -> Iterator[bool]:
    """Runs the command in short spells until `state` has changed so often, and kills it after the block.

    Gives False if it ended before that.
    """
    seen = state()
    with subprocess.Popen(command, env={}, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            while changes > 0:
                os.kill(process.pid, signal.SIGSTOP)
                status = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                if status and status.si_code != os.CLD_STOPPED:
                    _, errors = process.communicate()
                    assert process.returncode == 0, errors
                    break
                before, seen = seen, state()
                changes -= before != seen
                if changes > 0:
                    os.kill(process.pid, signal.SIGCONT)
                    time.sleep(spell)
            yield changes == 0
        finally:
            process.kill()

"""Where the benchmark finds the checkout and keeps what it installs. ./dev sets RUBATO_CACHE."""

import os
from pathlib import Path

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
CACHE = Path(os.environ["RUBATO_CACHE"])

"""Measures wall-clock and CPU time."""

import os
import subprocess
import sys
import time
from collections.abc import Callable

Figures = dict[str, float]


def measure_call(function: Callable[[], object]) -> tuple[float, float]:
    """Return wall-clock and CPU seconds, child processes included."""
    started, before = time.perf_counter(), sum(os.times()[:4])
    function()
    return time.perf_counter() - started, sum(os.times()[:4]) - before


def measure_command(*arguments: object) -> tuple[float, float]:
    command_line = [sys.executable, "-m", "feltsight", *map(str, arguments)]
    return measure_call(lambda: subprocess.run(command_line, check=True, stdout=subprocess.DEVNULL))

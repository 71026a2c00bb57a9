"""Wall-clock time and peak memory, of calls and of whole processes."""

import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
NMAKIT = (sys.executable, "-m", "nmakit")


def seconds(action, budget=0.4):
    """The median of as many calls as fit the budget. The first only warms up, unless slow."""
    times = []
    while sum(times[1:]) < budget and len(times) < 200:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
        if times[0] > 4:
            return times[0]
    return sorted(times[1:])[(len(times) - 1) // 2]


def megabytes(action):
    """The most that a call allocates at once, NumPy's arrays included."""
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


# A child's peak memory starts from its parent's, so a small process does the launching.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""


def process(*command, repeats=3):
    """A command's median seconds and its peak resident megabytes."""
    launch = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    runs = [tuple(map(float, subprocess.check_output(launch).split())) for _ in range(repeats)]
    return sorted(runs)[len(runs) // 2]


def python(code, repeats=5):
    return process(sys.executable, "-c", code, repeats=repeats)

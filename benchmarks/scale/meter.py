"""What a piece of work costs, in the benchmark's child processes and in the database server."""

import resource
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

import psutil

from kb.db.connection import private_server

T = TypeVar("T")


@dataclass
class Cost:
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    own_bytes: int = 0  # the peak of the command and its workers
    all_bytes: int = 0  # the peak of those and the server


def kb_command(*arguments: object) -> str:
    command = [sys.executable, "-m", "kb", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def timed(job: Callable[[], T], repeats: int = 1) -> tuple[T, float]:
    """The result, and the median time on the clock."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - start)
    return result, sorted(seconds)[repeats // 2]


@contextmanager
def metered() -> Iterator[Cost]:
    server, cost, done = psutil.Process(private_server().pid()), Cost(), threading.Event()

    def watch() -> None:
        while not done.wait(2):
            own = _memory(psutil.Process().children(recursive=True))
            cost.own_bytes = max(cost.own_bytes, own)
            cost.all_bytes = max(cost.all_bytes, own + _memory([server, *server.children()]))

    threading.Thread(target=watch).start()
    start, cpu = time.perf_counter(), _cpu_seconds(server)
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        done.set()
    time.sleep(0.5)  # until the server has reaped the command's connection
    cost.cpu_seconds = _cpu_seconds(server) - cpu


def _cpu_seconds(server: psutil.Process) -> float:
    total = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for process in (server, *server.children()):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def _memory(processes: list[psutil.Process]) -> int:
    """Proportional set size, which counts shared pages once."""
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total

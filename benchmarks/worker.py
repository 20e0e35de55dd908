"""A process of its own for each contestant, which times calls and watches memory (Linux)."""

import contextlib
import multiprocessing
import os
import re
import resource
import signal
import textwrap
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn, Self

CORES = len(os.sched_getaffinity(0))
LONGEST_CALL = 600.0  # seconds


class Failure(Exception):
    """The contestant raised an exception or its process died."""


@dataclass(frozen=True)
class Timing:
    seconds: list[float]
    result: Any  # of the last call
    peak_mb: float  # the most memory in use so far, beyond what the set-up left


def repeats_for(seconds: float) -> int:
    """How many timings of a call this long to take the median of."""
    return 1 if seconds > 2 else min(max(int(0.3 / seconds), 3), 1001)


class Worker:
    """Runs `set_up(*args)` in a new process, then times the function that it returns."""

    grace = 0.5  # seconds past its limit after which a call's process is killed

    def __init__(self, set_up: Callable[..., Callable[..., Any]], *args: object) -> None:
        self._task = (set_up, args)
        self._running = contextlib.ExitStack()
        self._pipe: Connection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()

    def time(self, *args: object, repeats: int = 1, limit: float = LONGEST_CALL) -> Timing:
        """Time `repeats` calls. Raises TimeoutError if together they take over `limit` seconds."""
        pipe = self._pipe or self._start()
        pipe.send((args, repeats, limit))
        if not pipe.poll(
            limit + self.grace
        ):  # compiled code does not notice the process's own alarm
            self._stop()
            raise TimeoutError
        timing: Timing = _receive(pipe)
        return timing

    def _start(self) -> Connection:
        self._pipe, far_end = multiprocessing.Pipe()
        with far_end:
            self._launch(far_end)
        _receive(self._pipe)
        return self._pipe

    def _launch(self, pipe: Connection) -> None:
        context = multiprocessing.get_context("spawn")
        process = context.Process(target=serve, args=(pipe, *self._task))
        process.start()
        self._running.callback(process.join)
        self._running.callback(process.kill)

    def _stop(self) -> None:
        self._running.close()
        self._pipe = None


def _receive(pipe: Connection) -> Any:
    try:
        reply = pipe.recv()
    except (EOFError, ConnectionResetError):
        raise Failure("its process died") from None
    if isinstance(reply, Exception):
        raise reply
    return reply


def serve(pipe: Connection, set_up: Callable[..., Any], args: tuple[object, ...]) -> None:
    warnings.simplefilter("ignore")
    for stream in (1, 2):  # peers log from compiled code too
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    # A columns x columns matrix on wide data must fail, not take the machine down.
    half_of_memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    resource.setrlimit(resource.RLIMIT_DATA, (half_of_memory, half_of_memory))
    signal.signal(signal.SIGALRM, _interrupt)
    try:
        call = set_up(*args)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak to the present use
        baseline = _peak_mb()
        pipe.send(None)
        while True:
            timed = _time_calls(call, *pipe.recv())
            pipe.send(Timing(*timed, _peak_mb() - baseline) if timed else TimeoutError())
    except Exception as error:
        pipe.send(Failure(textwrap.shorten(f"{type(error).__name__}: {error}", 90)))


def _time_calls(
    call: Callable[..., Any], args: tuple[object, ...], repeats: int, limit: float
) -> tuple[list[float], Any] | None:
    seconds = []
    signal.setitimer(signal.ITIMER_REAL, limit)
    try:
        for _ in range(repeats):
            result = None  # so that two results never count towards the peak together
            start = time.perf_counter()
            result = call(*args)
            seconds.append(time.perf_counter() - start)
    except Exception:
        if signal.getitimer(signal.ITIMER_REAL)[0] > 0:
            raise
        return None  # the alarm rang; a library may have turned it into another exception
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return seconds, result


def _interrupt(*signal_and_frame: object) -> NoReturn:
    raise TimeoutError


def _peak_mb() -> float:
    kilobytes = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return int(kilobytes) * 1024 / 1e6

"""A process of its own for each contestant, which times calls and watches memory (Linux).

Each library has a lasting server, which imports it and forks the workers. Imports and compilation
are so paid for once, a call that runs too long can be killed at little cost, and no pool of
threads outlives its contestant to spin while another is timed.
"""

import atexit
import contextlib
import ctypes
import gc
import importlib
import multiprocessing
import os
import pickle
import re
import resource
import signal
import sys
import tempfile
import textwrap
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

from .cache import folder as cache_folder

OURS = "logreg_fast"
CORES = len(os.sched_getaffinity(0))
LONGEST_CALL = 120.0  # seconds
COLD_START = 0.1  # seconds more for the first call of a process


@dataclass(frozen=True)
class Contestant:
    """`set_up(data)` runs off the clock, and returns the call to time, which takes a tolerance."""

    name: str
    module: str
    set_up: Callable[[Any], Callable[[Any], Any]]
    tolerance: float | None = None  # where the search starts; None to call it with None only
    threads: int = CORES
    version: str | None = None  # of a library in another interpreter; empty if it is missing
    compiles: bool = False  # its server runs the set-up too, so that workers inherit the code
    always_timed: bool = False  # even if it is not the fastest peer
    fallback: Contestant | None = None  # enters if this one is never accurate enough


class SelfTimed(NamedTuple):
    """What a call returns if only a part of it counts."""

    seconds: float
    result: Any = None
    note: str = ""


class Timing(NamedTuple):
    seconds: list[float]
    result: Any
    peak_mb: float  # the most memory in use, beyond what the set-up left
    note: str  # the call's own, and its warnings


class Failure(Exception):
    """The contestant raised an exception, or its process died."""


@contextlib.contextmanager
def shared(data: Any) -> Iterator[str]:
    """A folder in which workers find the data, and may keep files."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, "data").write_bytes(pickle.dumps(data, pickle.HIGHEST_PROTOCOL))
        yield folder


class Worker(contextlib.ExitStack):
    def __init__(self, contestant: Contestant, folder: str) -> None:
        super().__init__()
        self._contestant, self._folder = contestant, folder
        self._pipe = self._start()

    def time(self, tolerance: float | None, limit: float, repeat: bool = False) -> Timing:
        """Time one call, or enough for a median. Raises TimeoutError after `limit` seconds."""
        if self._pipe.closed:
            self._pipe = self._start()
        self._pipe.send((tolerance, repeat))
        grace, self._grace = self._grace, 0.0
        if not self._pipe.poll(limit + grace):
            self.close()
            raise TimeoutError(f"no result in {limit:.3g} s")
        self._receive()  # the calls are over; sending a large result is not held against them
        timing: Timing = self._receive()
        return timing

    def _start(self) -> Connection:
        self._pipe, far_end = multiprocessing.Pipe()
        with far_end:
            _server(self._contestant.module).send((far_end, self._contestant, self._folder))
        self.enter_context(self._pipe)
        self.callback(_kill, self._receive())
        self._receive()  # the set-up is over
        self._grace = COLD_START
        return self._pipe

    def _receive(self) -> Any:
        try:
            reply = self._pipe.recv()
        except EOFError, ConnectionResetError:
            reply = Failure("its process died")
        if isinstance(reply, Failure):
            self.close()
            raise reply
        return reply


def call_once(contestant: Contestant, data: Any, tolerance: float | None) -> Timing:
    with shared(data) as folder, Worker(contestant, folder) as worker:
        return worker.time(tolerance, LONGEST_CALL)


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)


@cache
def _server(module: str) -> Connection:
    pipe, far_end = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(far_end, module))
    # Packages in this folder come first, for a peer that needs an older release of one.
    sys.path.insert(0, str(cache_folder("environments") / module.partition(".")[0]))
    process.start()
    del sys.path[0]
    atexit.register(process.kill)
    return pipe


def _serve(requests: Connection, module: str) -> None:
    warnings.simplefilter("ignore")
    for stream in (1, 2):  # peers log from compiled code too
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    # A columns x columns matrix on wide data must fail, not take the machine down.
    half_of_memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    resource.setrlimit(resource.RLIMIT_DATA, (half_of_memory, half_of_memory))
    os.environ["SKLEARNEX_PREVIEW"] = "1"  # without it, intelex's newton-cg is scikit-learn's
    load = lru_cache(1)(lambda folder: pickle.loads(Path(folder, "data").read_bytes()))
    thread_pools = cache(ThreadpoolController)
    while True:
        pipe, contestant, folder = requests.recv()
        with pipe, _reporting(pipe):
            os.chdir(folder)
            importlib.import_module(module)
            data, pools = load(folder), thread_pools()
            if contestant.compiles:
                contestant.set_up(data)
            gc.freeze()  # or a worker's first collection would copy every page that it inherits
            if not os.fork():
                with _reporting(pipe):
                    _work(pipe, contestant, data, pools)
                os._exit(0)
            pipe.close()
            os.wait()


@contextlib.contextmanager
def _reporting(pipe: Connection) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        with contextlib.suppress(OSError):  # nobody listens any more
            pipe.send(Failure(textwrap.shorten(f"{type(error).__name__}: {error}", 150)))


def _work(pipe: Connection, contestant: Contestant, data: Any, pools: Any) -> None:
    os.setpgrp()  # so that the processes that it starts end with it
    pipe.send(os.getpid())
    pools.limit(limits=contestant.threads)
    call = contestant.set_up(data)
    ctypes.CDLL(None).malloc_trim(0)  # or a call could reuse freed memory unseen
    baseline = _data_mb("VmRSS")
    action: Any = "once" if contestant.module == OURS else "ignore"
    pipe.send(None)
    while True:
        tolerance, repeat = pipe.recv()
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak to the present use
        with warnings.catch_warnings(record=True, action=action) as caught:
            seconds, last = _time_calls(call, tolerance, repeat)
        peak_mb = max(_data_mb("VmHWM") - baseline, 0)
        note = last.note + " ".join({f"{w.category.__name__}: {w.message}" for w in caught or []})
        pipe.send(None)
        pipe.send(Timing(seconds, last.result, peak_mb, note))


def _time_calls(call: Any, tolerance: float | None, repeat: bool) -> tuple[list[float], SelfTimed]:
    """Repeats go on for 0.1 s, and up to 3 s for there to be three of them."""
    seconds, first = [], time.perf_counter()
    while True:
        last = None  # so that two results never count towards the peak together
        start = time.perf_counter()
        last = call(tolerance)
        end = time.perf_counter()
        last = last if isinstance(last, SelfTimed) else SelfTimed(end - start, last)
        seconds.append(last.seconds)
        if not repeat or end - first > (0.1 if len(seconds) >= 3 else 3):
            return seconds, last


def _data_mb(field: str) -> float:
    """Resident memory without the libraries' code, which a forked process maps as it runs."""
    kilobytes = dict(re.findall(r"(\w+):\s*(\d+) kB", Path("/proc/self/status").read_text()))
    return (int(kilobytes[field]) - int(kilobytes["RssFile"])) * 1024 / 1e6

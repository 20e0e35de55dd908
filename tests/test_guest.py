"""The package inside someone else's process: state, threads, forks, Ctrl-C and memory."""

import gc
import inspect
import os
import subprocess
import sys
import textwrap
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import logreg_fast
from logreg_fast import LogisticRegression
from logreg_fast._kernels import VARIANT
from logreg_fast._parallel import cores
from logreg_fast._parallel.cores import available_threads
from logreg_fast._parallel.threads import Threads

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork or POSIX signals")
HANG = 120  # seconds after which a test gives up

DATA = """
import numpy as np
rng = np.random.default_rng(0)
X = rng.normal(size=(40_000, 30))  # enough for threads
y = X[:, 0] + rng.logistic(size=len(X)) > 0
"""
FIT = """
from logreg_fast import LogisticRegression
def fit(n_jobs=2):
    return LogisticRegression(n_jobs=n_jobs).fit(X, y).coef_.tobytes()
"""


@pytest.fixture(scope="module")
def data():
    exec(DATA, names := {})
    return names["X"], names["y"]


@pytest.fixture
def run_script(tmp_path):
    """Runs code in a new interpreter, which must succeed without printing anything."""

    def run(*parts):
        script = tmp_path / "script.py"
        script.write_text("\n".join(map(textwrap.dedent, parts)))
        env = os.environ | {"PYTHONPATH": str(Path(logreg_fast.__file__).parents[1])}
        done = subprocess.run(
            [sys.executable, script], env=env, capture_output=True, text=True, timeout=HANG
        )
        assert (done.stderr, done.stdout, done.returncode) == ("", "", 0)

    return run


def test_import_loads_only_numpy_and_starts_no_thread(run_script):
    run_script("""
        import sys, threading, numpy
        before = set(sys.modules)
        import logreg_fast
        added = {name.partition(".")[0] for name in set(sys.modules) - before}
        foreign = added - sys.stdlib_module_names - {"logreg_fast", "numpy"}
        assert all("cython" in name for name in foreign), foreign  # made by compiled modules
        slow = {"json", "logging", "decimal", "tempfile", "random", "string", "unicodedata"}
        assert not added & slow, added
        assert threading.active_count() == 1
    """)


def test_import_and_use_print_nothing_and_change_no_global_state(run_script):
    run_script(
        DATA,
        """
        import os, random, signal, sys, warnings, threadpoolctl
        def snapshot(tiny=5e-324, half_ulp=2.0**-53):
            return (
                list(warnings.filters), np.geterr(), np.get_printoptions(), dict(os.environ),
                threadpoolctl.threadpool_info(), signal.getsignal(signal.SIGINT),
                np.random.get_state()[1].tobytes(), np.random.get_state()[2], random.getstate(),
                sys.getswitchinterval(),
                (tiny * 3).hex(), 1 + half_ulp, -1 - half_ulp, 1 - half_ulp / 4,  # flush, rounding
            )
        np.seterr(all="raise")
        before = snapshot()
        """,
        FIT,
        """
        fit()
        LogisticRegression(lr=0.1, n_iters=3).fit(X, y).predict_proba(X * 1e6)
        assert snapshot() == before
        """,
    )


def test_show_config(capsys):
    logreg_fast.show_config()
    shown = dict(line.split()[:2] for line in capsys.readouterr().out.splitlines())
    assert (shown["logreg_fast"], shown["kernels"]) == (logreg_fast.__version__, VARIANT)
    assert int(shown["threads"]) == available_threads()


def test_fits_from_many_threads_give_the_serial_bits(data):
    def fit(case, n_jobs):
        options = {"lr": 0.1, "n_iters": 5} if case % 3 == 0 else {"C": case}
        model = LogisticRegression(n_jobs=n_jobs, **options).fit(*data)
        return model.coef_.tobytes(), model.predict_proba(data[0]).tobytes()

    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(fit, range(12), [1, 2, 3, None] * 3))
    assert together == [fit(case, 1) for case in range(12)]


def test_tasks_run_side_by_side_once_each_and_may_nest():
    both, done = threading.Barrier(2, timeout=HANG), []

    def outer(i):
        both.wait()
        Threads(3).run(lambda j: done.append(10 * i + j), 10)

    Threads(2).run(outer, 2)
    assert sorted(done) == list(range(20))


def test_an_error_on_a_pool_thread_reaches_the_caller():
    both, caller = threading.Barrier(2, timeout=HANG), threading.current_thread()

    def task(_):
        both.wait()
        if threading.current_thread() is not caller:
            raise MemoryError

    for _ in range(3):  # the thread survives
        with pytest.raises(MemoryError):
            Threads(2).run(task, 2)


@posix
def test_a_forked_child_can_fit_even_while_the_parent_does(run_script):
    run_script(
        DATA,
        FIT,
        """
        import os, sys, threading, warnings
        from logreg_fast._parallel.threads import Threads
        def fork_and_fit():
            if (child := os.fork()) == 0:
                os._exit(fit() != wanted or threading.active_count() != 2)
            assert os.waitpid(child, 0)[1] == 0

        wanted = fit()
        fork_and_fit()
        assert threading.active_count() == 1 and fit() == wanted

        def keep_fitting():
            while busy:
                assert fit() == wanted
                for _ in range(1000):  # so that forks come while tasks are being handed out
                    Threads(2).run(abs, 2)

        warnings.simplefilter("ignore", DeprecationWarning)  # about the thread below
        sys.setswitchinterval(1e-5)
        busy = True
        threading.Thread(target=keep_fitting).start()
        try:
            for _ in range(10):
                fork_and_fit()
        finally:
            busy = False
        """,
    )


@posix
def test_a_forked_child_is_not_held_up_by_a_property_that_the_parent_is_computing(run_script):
    run_script(
        """
        import os, signal, threading, warnings
        from logreg_fast import LogisticRegression
        from logreg_fast._inputs.encoding import Encoding

        class Slow:
            @property
            def columns(self):
                inside.set()
                threading.Event().wait()

        inside = threading.Event()
        compute = Encoding._starts.__get__
        threading.Thread(target=compute, args=[Slow()], daemon=True).start()
        inside.wait()
        warnings.simplefilter("ignore", DeprecationWarning)  # about that thread
        if (child := os.fork()) == 0:
            signal.alarm(30)
            os._exit(Encoding(["x"], {}, {}, True).width - 1)
        assert os.waitpid(child, 0)[1] == 0
        """
    )


SEARCH = """
import os, sys, threading, warnings
from logreg_fast import LogisticRegressionCV
warnings.simplefilter("ignore", DeprecationWarning)  # about a fork among busy threads
def search(act):
    def scorer(model, X, y):
        act()
        return model.score(X, y)
    return LogisticRegressionCV(Cs=[1], cv=2, scoring=scorer, n_jobs=2).fit(X, y).scores_.tolist()
"""


@posix
def test_a_fork_does_not_wait_for_a_search(run_script):
    run_script(
        DATA,
        FIT,
        SEARCH,
        """
        wanted, scoring, forked = fit(), threading.Event(), threading.Event()
        threading.Thread(target=search, args=[lambda: (scoring.set(), forked.wait())]).start()
        scoring.wait()
        if (child := os.fork()) == 0:
            os._exit(fit() != wanted)
        forked.set()
        assert os.waitpid(child, 0)[1] == 0
        """,
    )


@posix
@pytest.mark.parametrize("ending", ["os._exit(fit() != wanted)", "sys.exit()"])
def test_a_scorer_may_fork_on_any_thread(ending, run_script):
    run_script(
        DATA,
        FIT,
        SEARCH,
        f"""
        def fork():
            forkers.add(threading.current_thread().name)
            if (child := os.fork()) == 0:
                {ending}
            assert os.waitpid(child, 0)[1] == 0

        wanted, forkers = fit(), set()
        while forkers != {{"MainThread", "logreg_fast"}}:
            assert search(fork) == search(lambda: None)
        fork()
        assert threading.active_count() == 1
        """,
    )


@posix
def test_tasks_that_are_under_way_hold_up_neither_side_of_a_fork(run_script):
    run_script("""
        import os, threading, warnings
        from logreg_fast._parallel.threads import Threads
        warnings.simplefilter("ignore", DeprecationWarning)
        both = threading.Barrier(2)

        def task(_):
            both.wait()
            if threading.current_thread() is not threading.main_thread():
                threading.Event().wait()
            if os.fork():
                raise KeyboardInterrupt

        try:
            Threads(2).run(task, 2)
        except RuntimeError as error:  # in the child, which lacks the other task's thread
            os._exit("forked during a fit" not in str(error))
        except KeyboardInterrupt:
            if os.fork() == 0:
                os._exit(0)
        assert (os.wait()[1], os.wait()[1]) == (0, 0)
    """)


@pytest.mark.parametrize(
    "failure",
    [
        "threading.Thread.start = Mock(side_effect=RuntimeError)",
        "threading.Thread.start = Mock(side_effect=MemoryError)",
        "threading.Thread._bootstrap = Mock()  # it dies before it says that it has started",
    ],
    ids=["refused", "no memory", "dies"],
)
def test_a_fit_does_without_a_thread_that_fails_to_start(failure, run_script):
    run_script(
        DATA,
        FIT,
        "import os, threading\nfrom unittest.mock import Mock",
        failure,
        """
        assert fit() == fit() == fit(1)
        if hasattr(os, "fork") and os.fork() == 0:
            os._exit(0)
        """,
    )


def test_a_spawned_child_and_an_exit_handler_can_fit(run_script):
    run_script(
        DATA,
        FIT,
        """
        import atexit, multiprocessing
        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                assert pool.apply(fit) == fit(1)
            atexit.register(fit)
        """,
    )


def test_joblib_workers_share_the_cores(data, monkeypatch):
    for name in [name for name in os.environ if name.endswith("_THREADS")]:
        monkeypatch.delenv(name)  # joblib would pass it on instead of a share
    model, count = joblib.Parallel(2)(
        [joblib.delayed(LogisticRegression().fit)(*data), joblib.delayed(available_threads)()]
    )
    assert count <= max(1, joblib.cpu_count() // 2)
    assert model.coef_.tobytes() == LogisticRegression().fit(*data).coef_.tobytes()


@pytest.mark.skipif(not threadpool_info(), reason="threadpoolctl finds no library to limit")
def test_threadpoolctl_limits_a_fit(run_script):
    run_script(
        DATA,
        FIT,
        """
        import threading, threadpoolctl, sklearn
        with threadpoolctl.threadpool_limits(1):
            fit(None)
        assert threading.active_count() == 1
        """,
    )
    usual = available_threads()
    with threadpool_limits(1):
        assert (Threads().count, Threads(-1).count, Threads(3).count) == (1, 1, 3)
    assert available_threads() == usual


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": "50000"}


@pytest.mark.parametrize(
    ("membership", "files", "count"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/", {"cpu.max": ""}, 64),
        ("0::/pod/a:b", {"pod/cpu.max": "400000 100000", "pod/cpu.weight": "100"}, 4),
        ("0::/pod/job", {"pod/cpu.max": "400000 100000", "pod/job/cpu.max": "2000 1000"}, 2),
        ("0::/job", {"other/cpu.max": "100000 100000"}, 64),
        ("3:cpuset:/\n2:cpu,cpuacct:/docker/1f\n0::/", version_1("cpu", "100000"), 2),
        ("1:cpu:/job", version_1("cpu", "-1") | version_1("cpu/job", "250000"), 5),
        ("1:cpu:/", version_1("cpu", "-1"), 64),
        ("", {}, 64),
    ],
)
def test_a_cpu_quota_limits_threads(membership, files, count, tmp_path, monkeypatch, capsys):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(cores, "_MEMBERSHIP", str(tmp_path / "membership"))
    monkeypatch.setattr(cores, "_CGROUPS", str(tmp_path))
    monkeypatch.setattr(cores, "_quotas", cores._quotas.__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(cores, "_LIMITS", ())
    monkeypatch.delitem(sys.modules, "threadpoolctl")
    logreg_fast.show_config()
    assert f"threads     {count}\n" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"])
def test_the_environment_limits_threads(name, monkeypatch):
    monkeypatch.delenv(name, raising=False)
    usual = available_threads()
    for setting, count in {"1": 1, " 1,4": 1, "": usual, "0": usual, "many": usual}.items():
        monkeypatch.setenv(name, setting)
        assert available_threads() == count


@posix
@pytest.mark.parametrize("n_rows", [100, 40_000], ids=["in one kernel", "on threads"])
def test_ctrl_c_stops_a_billion_steps_and_keeps_the_model(n_rows, run_script):
    run_script(
        DATA,
        FIT,
        f"""
        import pickle, signal
        wanted = fit()
        model = LogisticRegression(n_jobs=2).fit(X, y)
        model.n_iters = 10**9
        before = pickle.dumps(model)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for delay in 0.001, 0.003, 0.01, 0.03:
            try:
                signal.setitimer(signal.ITIMER_REAL, delay)
                model.fit(X[:{n_rows}], y[:{n_rows}])
            except KeyboardInterrupt:
                assert pickle.dumps(model) == before
        assert fit() == wanted
        """,
    )


def test_an_interruption_at_any_call_leaves_the_model_whole(data):
    X, y = data[0][:50], data[1][:50]
    model = LogisticRegression().fit(X[:, :2], y)
    before, countdown = dict(vars(model)), 0

    def interrupt(frame, event, _):
        nonlocal countdown
        if frame.f_code.co_flags & inspect.CO_GENERATOR:
            return  # Python swallows an exception in a generator that it is closing
        if event == "call" and frame.f_globals["__name__"].startswith("logreg_fast"):
            countdown -= 1
            if countdown == 0:
                raise KeyboardInterrupt

    for n_calls in range(1, 100_000, 3):
        countdown = n_calls
        sys.setprofile(interrupt)
        try:
            model.fit(X[:, :3], y)
            break
        except KeyboardInterrupt:
            assert vars(model).keys() == before.keys()
            assert all(vars(model)[name] is value for name, value in before.items())
        finally:
            sys.setprofile(None)
    assert n_calls > 10
    assert model.coef_.shape == (1, 3)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_nothing_holds_on_to_the_data(data, n_jobs):
    X = data[0].copy()
    alive = weakref.ref(X)
    gc.disable()  # a cycle would keep it until some later collection
    try:
        model = LogisticRegression(n_jobs=n_jobs).fit(X, data[1])
        model.predict(X)
        del X
        assert alive() is None
    finally:
        gc.enable()


def test_repeated_fits_keep_no_memory(data):
    def in_use_after(n_fits):
        for _ in range(n_fits):
            LogisticRegression().fit(data[0][:50, :3], data[1][:50]).predict(data[0][:5, :3])
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        settled = in_use_after(50)
        # An empty array takes 96 bytes. Without the GIL, memory is handed back in batches.
        in_use_after(800)
        assert min(in_use_after(100) for _ in range(8)) - settled < 800 * 80
    finally:
        tracemalloc.stop()

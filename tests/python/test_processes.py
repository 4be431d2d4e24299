"""Threads, signals, workers, and other JITs in the same process."""

import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spotweld as sw
from python_support import refused, run_script, same, script


def endless():
    return sw.iterate(1, lambda n: (n * 3, n != 0))


def test_other_threads_run_during_a_call():
    """The call ends only once the other thread has run, which it can only if the call lets go of the GIL."""
    flag = np.zeros(1, "u1")
    has_begun = threading.Event()
    seen = []

    def raise_the_flag():
        has_begun.wait()
        flag[0] = 1

    def stop(progress):
        seen.append(flag[0])
        has_begun.set()
        if len(seen) == 2:
            raise StopIteration

    thread = threading.Thread(target=raise_the_flag)
    thread.start()
    with pytest.raises(StopIteration):
        endless().evaluate(progress=stop)
    thread.join()
    assert seen == [0, 1]


def test_threads_share_programs_and_indexes():
    program, index = sw.compile("|v: vec[i64]| sum(v)"), sw.Indexer(np.arange(1000) * 2)

    def work(n):
        return program(index.get_indexer(np.arange(n) * 2)) + (sw.arange(n) % (n + 1)).sum().evaluate()

    with ThreadPoolExecutor(8) as pool:
        same(list(pool.map(work, range(200))), np.arange(200) * np.arange(-1, 199))


def test_a_timeout_and_a_progress_bar(capsys):
    with refused(TimeoutError, "deadline"):
        (sw.arange(10**14) % 7).sum().evaluate(timeout=1.5, progress=True)
    shown = capsys.readouterr().err
    assert "loop 1 [" in shown
    assert shown.endswith(" \r")


def test_ctrl_c_stops_a_run_and_leaves_python_working(tmp_path):
    code = """
        import signal, spotweld as sw
        signal.signal(signal.SIGINT, signal.default_int_handler)
        program = sw.compile("|n: i64| iterate(n, |x| {x * 3L, x != 0L})")
        for _ in range(2):
            program(0)
            try:
                import threading
                threading.Timer(0.3, lambda: print("running", flush=True)).start()
                program(1)
            except KeyboardInterrupt:
                print(sw.arange(4).sum().evaluate(), flush=True)
    """
    with subprocess.Popen(script(code, tmp_path), stdout=subprocess.PIPE, text=True) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            for _ in range(2):
                assert process.stdout.readline() == "running\n"
                process.send_signal(signal.SIGINT)
                assert process.stdout.readline() == "6\n"
            assert process.wait() == 0
        finally:
            watchdog.cancel()
            process.kill()


@pytest.mark.parametrize("order", ["numba, spotweld", "spotweld, numba"])
def test_one_process_with_numba(tmp_path, order):
    code = f"""
        import {order}, numpy as np
        a = np.arange(1e5)

        @numba.njit(parallel=True)
        def theirs(v):
            return np.sqrt(v).sum()

        with spotweld.Context({{"spotweld.cache.disk": False}}):
            for kind in ("f8", "i4"):
                v = a.astype(kind)
                assert np.isclose(theirs(v), np.sqrt(spotweld.lazy(v)).sum().evaluate())
        print("agreed")
    """
    assert run_script(code, tmp_path).stdout == "agreed\n"


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_after_the_parent_has_evaluated(tmp_path, method):
    code = f"""
        import multiprocessing, numpy as np, spotweld as sw

        def work(program, index, n):
            return int(program(index.get_indexer(np.arange(n))) + (sw.arange(n) ** 2 % 5).max().evaluate())

        if __name__ == "__main__":
            program, index = sw.compile("|v: vec[i64]| sum(v)"), sw.Indexer(np.arange(10**6))
            assert program(np.ones(10**7, int)) == 10**7
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                print(pool.starmap(work, [(program, index, n) for n in (3, 10**6)]))
    """
    assert run_script(code, tmp_path).stdout == "[7, 499999500004]\n"


@pytest.mark.parametrize(
    "work",
    [
        "(sw.lazy(np.arange(1000.0)) + 1).sum().evaluate()",
        "sw.arange(9).map(lambda e: sum(e for _ in range(99)))",
        "sw.accumulate([1], [1], (([1], [1], np.ones(1)) for _ in range(99))).evaluate()",
        "sw.iterate(1, lambda n: (n * 3, n != 0)).evaluate(progress=lambda _: begun.set())",
    ],
)
def test_python_ends_quietly_with_a_daemon_at_work(tmp_path, work):
    code = f"""
        import threading, numpy as np, spotweld as sw
        begun = threading.Event()

        def work():
            while True:
                {work}
                begun.set()

        threading.Thread(target=work, daemon=True).start()
        begun.wait()
    """
    assert run_script(code, tmp_path).stderr == ""


def test_importing_needs_only_numpy(tmp_path):
    code = """
        import sys, spotweld
        spotweld.reindex([1], [1]).evaluate()
        print(sorted({"scipy", "pandas", "pyarrow", "dask", "torch", "datasketch"} & set(sys.modules)))
    """
    assert run_script(code, tmp_path).stdout == "[]\n"

"""Memory that runs out, forks at a bad moment, interrupts, and a cache that is broken."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import pairspec
from pairspec import interrupts
from pairspec.engine import graphs, memory, trees

POINTS = np.random.default_rng(0).random((1_000_000, 2))


def run(code, **variables):
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "0", **variables}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_graph_of_90_gb_is_refused_before_any_of_it_is_computed(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 8e9)
    monkeypatch.setattr(graphs.Graph, "add", None)
    with pytest.raises(MemoryError, match=r"or more pairs within the threshold 0\.05 needs"):
        pairspec.within(POINTS, threshold=0.05)


@pytest.mark.parametrize("columns", [2, 20])
def test_a_graph_that_the_sample_missed_stops_as_memory_runs_out(columns, monkeypatch):
    readings = iter([1e12, 1e12])
    monkeypatch.setattr(memory, "available", lambda: next(readings, 1e6))
    monkeypatch.setattr(graphs, "_BYTES_BETWEEN_CHECKS", 2**20)
    x = np.tile(POINTS[:30_000], columns // 2)
    with pytest.raises(MemoryError, match=r"memory is about to run out\. Lower the threshold"):
        pairspec.within(x, threshold=0.02 * np.sqrt(columns))


CONTAINERS = {
    "version 2": {
        "self": "0::/pod/app\n",
        "pod/memory.max": "3000000000",
        "pod/memory.current": "2900000000",
        "pod/memory.stat": "anon 7\ninactive_file 100000000\n",
        "pod/app/memory.max": "max",
    },
    "version 1": {
        "self": "5:cpu:/\n4:memory:/hidden/from/inside\n",
        "memory/memory.limit_in_bytes": "3000000000",
        "memory/memory.usage_in_bytes": "2900000000",
        "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 100000000\n",
    },
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_the_limit_of_a_container_counts(kind, tmp_path, monkeypatch):
    for name, text in CONTAINERS[kind].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_MEMBERSHIPS", tmp_path / "self")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1e12))
    with pytest.raises(MemoryError, match=r"0\.2 GB of memory are available"):
        pairspec.within(POINTS[:100_000], threshold=0.1)


FORKS = """
import os, signal, threading, time
import numpy as np
import pairspec

x = np.random.default_rng(0).normal(size=(2000, 24))
stop = threading.Event()

def search():
    while not stop.is_set():
        pairspec.nearest(x, k=3)
        pairspec.nearest(np.tile(x[:, :2], (9, 1)), k=3)

{before}
busy = threading.Thread(target=search)
busy.start()
codes = []
for _ in range({forks}):
    time.sleep({pause})
    if not (child := os.fork()):
        signal.alarm(120)
        os._exit(int(pairspec.nearest(x[:300], x, 3)[1][:, 0].tolist() != list(range(300))))
    codes.append(os.waitpid(child, 0)[1])
stop.set()
print(set(codes))
"""


def test_a_fork_while_another_thread_searches():
    assert run(FORKS.format(before="pairspec.nearest(x, k=3)", forks=12, pause=0.013)) == "{0}"


def test_a_fork_while_another_thread_imports():
    assert run(FORKS.format(before="", forks=1, pause=0.1)) == "{0}"


def test_a_fork_waits_for_the_compiler():
    compiling = """
from numba.core.compiler_lock import global_compiler_lock
pairspec.distance([0], [1])
def search():
    with global_compiler_lock:
        time.sleep(1)
"""
    assert run(FORKS.format(before=compiling, forks=1, pause=0.3)) == "{0}"


def test_a_tree_search_looks_for_ctrl_c_between_short_queries(monkeypatch):
    asked, original = [], trees._Tree.nearest

    def interrupted(tree, points, *arguments):
        asked.append(len(points))
        if len(asked) == 2:
            raise KeyboardInterrupt
        return original(tree, points, *arguments)

    monkeypatch.setattr(trees._Tree, "nearest", interrupted)
    with pytest.raises(KeyboardInterrupt):
        pairspec.nearest(POINTS[:100_000], k=3, workers=2)
    assert sum(asked) < 50_000
    with interrupts.stopped_by([KeyboardInterrupt()]), pytest.raises(interrupts._Stopped):
        pairspec.nearest(POINTS[:100_000], k=3, workers=1)


def test_ctrl_c_does_not_wait_for_a_tree_to_be_built():
    code = """
import os, signal, threading, time, numpy as np, pairspec
from pairspec.engine import trees
signal.signal(signal.SIGINT, signal.default_int_handler)
quick = trees._kd_tree

def endless(points, *arguments):
    if len(points) < 200_000:
        return quick(points, *arguments)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # As deaf as compiled code.
    main = threading.main_thread().ident
    threading.Timer(0.1, signal.pthread_kill, [main, signal.SIGINT]).start()
    time.sleep(9999)

trees._kd_tree = endless
try:
    pairspec.nearest(np.random.default_rng(0).random((200_000, 2)), backend="numpy")
except KeyboardInterrupt:
    print("stopped")
"""
    assert run(code) == "stopped"


CALL = "import pairspec; print(pairspec.cdist([[0.0, 0]], [[3.0, 4]], 'manhattan').item())"


def cut_short(path):
    path.write_bytes(path.read_bytes()[:40])


def made_unwritable(path):
    """A folder in its place stops even the superuser."""
    path.unlink()
    path.mkdir()


@pytest.mark.parametrize(("damage", "files"), [(cut_short, "*.nb?"), (made_unwritable, "*.nbc")])
def test_a_broken_cache(damage, files, tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert run(CALL, **cache) == "7.0"
    damaged = list(Path(tmp_path).rglob(files))
    assert damaged
    for path in damaged:
        damage(path)
    assert run(CALL, **cache) == "7.0"


def test_without_the_compiler():
    code = f"{CALL}; print(pairspec.Index([[0], [5], [2]]).nearest()[1].ravel())"
    assert run(code, NUMBA_DISABLE_JIT="1") == "7.0\n[2 2 0]"

"""Whatever state the cache is in, results stay right."""
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

PROGRAM = """
import numpy as np, pyopencl as cl
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
for factor in range(6):
    out = np.zeros(100, np.int32)
    cells = cl.Buffer(queue.context, 0, out.nbytes)
    source = "kernel void k(global int* c) { c[get_global_id(0)] = get_global_id(0) * %d; }" % factor
    cl.Program(queue.context, source).build().k(queue, out.shape, None, cells)
    cl.enqueue_copy(queue, out, cells)
    assert out.sum() == 4950 * factor
"""


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def run(clarify, cache):
    def run(*before, **variables):
        done = clarify("run", "--", *before, sys.executable, "-c", PROGRAM, **{"CLARIFY_CACHE_DIR": cache, **variables})
        assert (done.returncode, done.stderr) == (0, "")
    return run


@pytest.mark.parametrize("options", ["size=8k", "ro", "noexec"])
def test_unfit_file_system(run, cache, options):
    cache.mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o mode=700,{options} none "$0" && exec "$@"', cache]
    if subprocess.run([*mounted, "true"], check=False).returncode:
        pytest.skip("this machine allows no private mounts")
    run(*mounted)


def test_no_home(run):
    run(HOME=None, XDG_CACHE_HOME=None, CLARIFY_CACHE_DIR=None, TMPDIR="/nowhere")


def test_damaged_entries_are_replaced(run, cache):
    run()
    intact = {entry: entry.read_bytes() for entry in cache.glob("*.entry*")}
    for index, (entry, contents) in enumerate(sorted(intact.items())):
        entry.write_bytes([b"", contents[:50], contents[:-9] + b"different"][index % 3])
    run()
    assert {entry: entry.read_bytes() for entry in cache.glob("*.entry*")} == intact


def test_eight_processes_share_it(run, cache):
    list(ThreadPoolExecutor(8).map(lambda _: run(), range(8)))
    assert len(list(cache.glob("*.entry*"))) == 18
    assert all(path.stat().st_mode & 0o077 == 0 for path in [cache, *cache.iterdir()])


def test_what_another_user_could_have_written_is_not_used(run, cache):
    run()
    for index, entry in enumerate(cache.glob("*.entry*")):
        os.chown(entry, 1234, 1234) if index % 2 and os.geteuid() == 0 else entry.chmod(0o666)
    run()
    states = {(entry.stat().st_uid, entry.stat().st_mode & 0o777) for entry in cache.glob("*.entry*")}
    assert states == {(os.geteuid(), 0o600)}


def test_oldest_entries_go_at_the_limit(run, cache):
    cache.mkdir(0o700)
    for age in range(30):
        (cache / f"{age:032}.entry").write_bytes(bytes(100_000))
        os.utime(cache / f"{age:032}.entry", (1000 - age, 1000 - age))
    run(CLARIFY_CACHE_MIB=1)
    assert sum(entry.stat().st_size for entry in cache.iterdir()) <= 1 << 20
    assert (cache / f"{0:032}.entry").exists() and not (cache / f"{10:032}.entry").exists()

"""PyOpenCL's generated kernels, compared with NumPy."""
import pytest

SETUP = """
import pyopencl.array as cla, pyopencl.clmath as clmath
host = np.random.default_rng(1).integers(0, 1000, 10007).astype(np.int32)
data = cla.to_device(queue, host)
"""

CHECKS = {
    "arithmetic": "assert np.allclose(clmath.sin(data.astype(np.float64) / 7).get(), np.sin(host / 7))",
    "complex": "assert np.allclose((data.astype(np.float32) * (1 + 2j)).conj().get(), host * (1 - 2j))",
    "reduction": "assert cla.sum(data).get() == host.sum() and cla.max(data).get() == host.max()",
    "scan": "assert (cla.cumsum(data).get() == host.cumsum()).all()",
    "radix_sort": """
from pyopencl.algorithm import RadixSort
(ordered,), _ = RadixSort(context, "int* keys", key_expr="keys[i]", sort_arg_names=["keys"])(data, key_bits=10)
assert (ordered.get() == np.sort(host)).all()""",
    "random": """
import pyopencl.clrandom
numbers = pyopencl.clrandom.PhiloxGenerator(context, seed=1).uniform(queue, 100000, np.float32)
assert abs(numbers.get().mean() - 0.5) < 0.01""",
}


@pytest.mark.parametrize("name", CHECKS)
def test_agrees_with_numpy(clarify, name):
    done = clarify.python(SETUP + CHECKS[name])
    assert (done.returncode, done.stderr) == (0, "")


def test_loads_from_its_own_binary_cache(clarify, tmp_path):
    code = SETUP + CHECKS["reduction"]
    for _ in range(2):
        done = clarify.python(code, PYOPENCL_NO_CACHE=None, XDG_CACHE_HOME=tmp_path)
        assert (done.returncode, done.stderr) == (0, "")
    assert any(path.read_bytes().startswith(b"CLARIFY") for path in tmp_path.rglob("binary"))

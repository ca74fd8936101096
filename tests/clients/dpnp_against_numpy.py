"""Compares dpnp's elementwise functions, reductions and sorts with NumPy's. It needs `pip install dpnp`.

    clarify run -- python tests/clients/dpnp_against_numpy.py [TYPE...]
"""
import sys

import dpnp
import numpy as np

UNARY = """abs negative positive square sign sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos
arctan sinh cosh tanh arcsinh arccosh arctanh floor ceil trunc rint isnan isinf isfinite signbit reciprocal conj real
imag invert logical_not""".split()
BINARY = """add subtract multiply divide floor_divide remainder power maximum minimum arctan2 hypot copysign nextafter
logaddexp equal less greater_equal logical_and logical_xor bitwise_and bitwise_xor gcd""".split()
REDUCTIONS = "sum prod min max argmin argmax mean var any all count_nonzero cumsum".split()
TYPES = "bool int8 uint16 int32 int64 float16 float32 float64 complex64 complex128".split()


def numbers(kind, shape, seed):
    chance = np.random.default_rng(seed)
    if kind.kind in "biu":
        return chance.integers(0 if kind.kind == "b" else 1, 2 if kind.kind == "b" else 6, shape).astype(kind)
    values = chance.uniform(-2, 2, shape)
    return (values + 1j * chance.uniform(-2, 2, shape) if kind.kind == "c" else values).astype(kind)


def cases(kind):
    """Yields a name and a function of a library and two arrays."""
    for name in UNARY:
        yield name, lambda xp, a, b, name=name: getattr(xp, name)(a)
    for name in BINARY:
        yield name, lambda xp, a, b, name=name: getattr(xp, name)(a, b)
    yield "strided add", lambda xp, a, b: a[::-2, 1::3] + b[0, 1::3]
    yield "where", lambda xp, a, b: xp.where(a == b, a, b)
    for axis in (None, 0, 1):
        for name in REDUCTIONS:
            # Longer sums and products would only show the order in which they round.
            rows = 3 if name == "prod" or kind == np.float16 else None
            yield f"{name} {axis}", lambda xp, a, b, n=name, axis=axis, r=rows: getattr(xp, n)(a[:r, :r], axis=axis)
        yield f"sort {axis}", lambda xp, a, b, axis=axis: xp.sort(a, axis=axis)
        yield f"argsort {axis}", lambda xp, a, b, axis=axis: xp.argsort(a, axis=axis, kind="stable")
    yield "unique", lambda xp, a, b: xp.unique(a)
    yield "searchsorted", lambda xp, a, b: xp.searchsorted(xp.sort(a[0]), b[0])
    yield "nonzero", lambda xp, a, b: xp.nonzero(a == b)[1]


def agree(found, expected, kind):
    if expected.dtype.kind not in "fc":
        return np.array_equal(found, expected)
    step = max(np.finfo(each).eps for each in (found.dtype, expected.dtype, kind) if each.kind in "fc")
    scale = np.abs(expected[np.isfinite(expected)]).astype(np.float64).mean() if np.isfinite(expected).any() else 0
    share = 16 * step if step > 1e-4 else 2000 * step
    return np.allclose(found, expected, rtol=share, atol=share * min(scale, 1000), equal_nan=True)


def main():
    print(dpnp.ones(1).sycl_device.name)
    np.seterr(all="ignore")
    passed = failed = 0
    for kind in map(np.dtype, sys.argv[1:] or TYPES):
        arrays = [numbers(kind, (131, 517), seed) for seed in (1, 2)]
        for name, compute in cases(kind):
            # There dpnp computes something else than NumPy, on any driver.
            if (name == "reciprocal" and kind.kind in "biu") or (name == "floor_divide" and kind == np.float16):
                continue
            try:
                expected = np.asarray(compute(np, *arrays))
                found = dpnp.asnumpy(compute(dpnp, *map(dpnp.asarray, arrays)))
            except (TypeError, ValueError, NotImplementedError):
                continue  # One of the two has no such function for this type.
            is_right = agree(found, expected, kind)
            passed, failed = passed + is_right, failed + (not is_right)
            if not is_right:
                print(f"FAIL {name} of {kind}", flush=True)
    print(f"{passed} passed, {failed} failed")
    return failed != 0


if __name__ == "__main__":
    sys.exit(main())

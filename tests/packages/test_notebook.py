"""Cells in a real kernel of Jupyter."""
import sys

import pytest
from conftest import HAS_WHEEL, PYOPENCL_PROLOGUE
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec

OVERRUN = """cl.Program(context, "kernel void k(global int* p) { p[get_global_id(0)] = 1; }").build().k(
    queue, (5,), None, cl.Buffer(context, cl.mem_flags.READ_WRITE, 16))"""
REFUSAL = "cl.Buffer(context, cl.mem_flags.READ_WRITE, 0)"


class OwnPython(KernelManager):
    kernel_spec = KernelSpec(argv=[sys.executable, "-m", "ipykernel", "-f", "{connection_file}"])


@pytest.fixture
def cell(python_package, tmp_path):
    """Runs code, and gives what appears on stderr under it."""
    manager = OwnPython(transport="ipc", ip=str(tmp_path / "kernel"))
    manager.start_kernel()
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(timeout=300)

    def run(code):
        messages = []
        # By default Jupyter drops a cell that arrives just after one has failed.
        reply = client.execute_interactive(code, output_hook=messages.append, stop_on_error=False, timeout=300)
        assert reply["content"]["status"] != "aborted"
        return "".join(message["content"]["text"] for message in messages if message["content"].get("name") == "stderr")

    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_finding_appears_under_its_cell_each_time(cell):
    assert cell("%load_ext clarify_opencl\n%clarify check --as mali-g610") == ""
    assert cell(PYOPENCL_PROLOGUE + "assert 'Mali' in context.devices[0].name") == ""
    for _ in range(2):
        said = cell(OVERRUN + "; queue.finish()")
        assert said.count("error[out-of-bounds]: kernel 'k'") == 1 and "clEnqueueNDRangeKernel at Cell In[" in said
        assert cell("1 + 1") == ""


@pytest.mark.parametrize("is_before_magic", [False, True])
def test_kernel_is_placed_in_its_cell_and_not_in_a_file_like_it(cell, tmp_path, is_before_magic):
    source = 'n = 5\nSOURCE = """kernel void k(global int* p) {\n  p[get_global_id(0)] = 1;\n}"""'
    (tmp_path / "unused.py").write_text(source)
    first = [f"%load_ext clarify_opencl\n%clarify check\n__import__('os').chdir({str(tmp_path)!r})", source]
    for code in reversed(first) if is_before_magic else first:
        cell(code)
    cell(PYOPENCL_PROLOGUE)
    said = cell("cl.Program(context, SOURCE).build().k(queue, (n,), None, cl.Buffer(context, 0, 16))")
    assert f"at: Cell In[{1 if is_before_magic else 2}], line 3:" in said, said


def test_mistaken_magic_is_explained(cell):
    cell("%load_ext clarify_opencl")
    assert "write %clarify check" in cell("%clarify debug")
    assert "only on the command line" in cell("%clarify check --timeout 3")
    assert "vivante-gc7000l" in cell("%clarify check --as vivante")
    assert cell("%clarify run") == ""
    assert "restart the kernel" in cell("%clarify check")


@pytest.mark.skipif(not HAS_WHEEL, reason="only the wheel registers the driver with PyOpenCL")
def test_refusal_appears_with_no_magic(cell):
    assert cell(PYOPENCL_PROLOGUE.replace("[0]", "[-1]") + REFUSAL).count("error[zero-size]") == 1
    assert cell(REFUSAL).count("error[zero-size]") == 1

import sys

import pytest
from conftest import POCL, ROOT

SHIPPED = sorted(path.stem for path in (ROOT / "profiles").glob("*.toml"))

# Keeps 120 values live across a barrier. An H100 runs it in groups of 256, and refuses 512.
HEAVY = """kernel void heavy(global float* data, int rounds) {
  float v[120];
  for (int i = 0; i < 120; ++i) v[i] = data[get_global_id(0) + i * 1024];
  for (int t = 0; t < rounds; ++t) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (int i = 0; i < 120; ++i) v[i] = v[i] * data[t] + 1;
  }
  for (int i = 0; i < 120; ++i) data[get_global_id(0) + i * 1024] = v[i];
}
kernel void light(global float* data) { data[get_global_id(0)] += 1; }
"""


def attempt(clarify, profile, code):
    """Gives the rule that the code breaks on that profile."""
    said = clarify.python(code, "run", "--as", profile).stderr
    return said.partition("error[")[2].partition("]")[0] or said


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_profile_runs_pyopencl(clarify, name):
    assert attempt(clarify, name, """
        import pyopencl.array as cla
        assert queue.device.type == cl.device_type.GPU
        assert cla.sum(cla.arange(queue, 10000, dtype=np.int32)).get() == 49995000
    """) == ""


@pytest.mark.parametrize("profile, rule, code", [
    ("apple-m1", "build-failed", "cl.Program(context, 'kernel void k(double x) {}').build()"),
    ("nvidia-h100", "build-failed", "cl.Program(context, 'kernel void k() {}').build('-cl-std=CL2.0')"),
    ("nvidia-h100", "", "cl.Program(context, 'kernel void k() {}').build('-cl-nv-maxrregcount=64')"),
    ("amd-tahiti", "bad-build-option", "cl.Program(context, 'kernel void k() {}').build('-cl-nv-verbose')"),
    ("nvidia-h100", "range-not-multiple-of-group",
     "cl.Program(context, 'kernel void k() {}').build('-cl-std=CL3.0').k(queue, (10,), (4,))"),
    ("mali-g610", "", "cl.Program(context, 'kernel void k() {}').build('-cl-std=CL2.0').k(queue, (10,), (4,))"),
    ("vivante-gc7000l", "range-overflow", "cl.Program(context, 'kernel void k() {}').build().k(queue, (2**32,), None)"),
    ("amd-tahiti", "zero-size", "cl.Program(context, 'kernel void k() {}').build().k(queue, (0,), None)"),
    ("amd-tahiti", "feature-not-supported", "cl.CommandQueue(context, properties=1)"),
    ("nvidia-h100", "feature-not-supported", "cl.fsvm_empty(context, 4, np.int32)"),
    ("apple-m1", "misaligned-sub-buffer", "cl.Buffer(context, 0, 8192).get_sub_region(128, 4)"),
    ("vivante-gc7000l,nvidia-h100", "image-size",
     "cl.enqueue_fill_image(queue, cl.Image(context, 0, cl.ImageFormat(0x10b0, 0x10de), (9000, 1)), "
     "np.zeros(4, np.float32), (0, 0), (1, 1))")])
def test_limit_is_enforced(clarify, profile, rule, code):
    assert attempt(clarify, profile, code) == rule


def test_opencl_c_1_1_is_the_default_where_the_device_has_no_later(clarify):
    assert attempt(clarify, "nvidia-gtx460", """
        cl.Program(context, "#if __OPENCL_VERSION__ != 110 || __OPENCL_C_VERSION__ != 110\\n#error\\n#endif").build()
    """) == ""


def test_h100_reports_256_but_refuses_by_registers(clarify):
    done = clarify.python(f"""
program = cl.Program(context, {HEAVY!r}).build()
data = cl.Buffer(context, 0, 1 << 20)
print(program.light.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, queue.device))
program.light(queue, (1024,), (1024,), data)
program.heavy(queue, (1024,), (256,), data, np.int32(1))
program.heavy(queue, (1024,), (512,), data, np.int32(1))
""", "run", "--as", "nvidia-h100")
    assert done.stdout == "256\n" and "CL_OUT_OF_RESOURCES (-5)" in done.stderr
    assert "groups of 512" in done.stderr and "this is an estimate" in done.stderr


# The launches that https://github.com/opencv/opencv/issues/11797 shows refused on the real device.
@pytest.mark.parametrize("kernel, items, operation", [
    ("minmaxloc", 1024, "cv2.minMaxLoc(image(640, 480))"),
    ("reduce", 1024, "cv2.sumElems(image(640, 480))"),
    ("gemm", 256, "cv2.gemm(image(160, 160, 2), image(160, 160, 2), 1, image(160, 160, 2), 1)"),
    ("fft_multi_radix_rows", 256, "cv2.dft(image(64, 2048), flags=cv2.DFT_ROWS | cv2.DFT_COMPLEX_OUTPUT)"),
    ("fft_multi_radix_rows", 240, "cv2.dft(image(64, 1920), flags=cv2.DFT_ROWS | cv2.DFT_COMPLEX_OUTPUT)"),
    ("fft_multi_radix_rows", 160, "cv2.dft(image(64, 1280), flags=cv2.DFT_ROWS | cv2.DFT_COMPLEX_OUTPUT)"),
    ("ifft_multi_radix_cols", 256, "cv2.idft(image(2048, 8), flags=cv2.DFT_REAL_OUTPUT)"),
    ("ifft_multi_radix_cols", 135, "cv2.idft(image(1080, 8), flags=cv2.DFT_REAL_OUTPUT)")])
def test_vivante_refuses_what_the_real_one_did(clarify, kernel, items, operation):
    code = f"import cv2, numpy as np\nimage = lambda *shape: cv2.UMat(np.ones(shape, np.float32))\n{operation}"
    done = clarify("run", "--as", "vivante-gc7000l", "--", sys.executable, "-c", code, OPENCV_OPENCL_CACHE_ENABLE=0)
    assert f"[group-exceeds-kernel-limit]: '{kernel}' cannot run in groups of {items} on Vivante" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_own_profile_gives_a_kernel_its_limit(clarify, tmp_path, encoding, newline):
    (tmp_path / "my gpu.toml").write_text('name = "Mine"\n[kernel_limits]\nk = 32\n', encoding, newline=newline)
    said = clarify.python("cl.Program(context, 'kernel void k() {}').build().k(queue, (64,), (64,))",
                          "run", "--as", tmp_path / "my gpu.toml").stderr
    assert "CL_KERNEL_WORK_GROUP_SIZE for this kernel is 32" in said and "estimate" not in said


# Never edit this file: it stands for what users have stored.
def test_profile_of_format_1_still_loads(clarify):
    assert "largest group     384" in clarify("devices", "--as", ROOT / "tests/data/profile-format-1.toml").stdout


@pytest.mark.parametrize("text, cause", [
    ('name = "A"\n[groups]\nmax_sise = 64', ":3: there is no key 'max_sise'; did you mean 'max_size'?"),
    ('name = "A"\n[groups]\nmax_size = 0', ":3: 'max_size' must be a whole number from 1 to 4096"),
    ('name = "A"\n[groups]\nmax_item_sizes = [1, 2]', ":3: 'max_item_sizes' must be a list of 3"),
    ('name = "A"\nopencl = "1.3"', ':2: \'opencl\' is "1.3", but must be one of "1.1", "1.2"'),
    ("compute_units = 2", ":1: a profile needs a line such as")])
def test_wrong_profile_gets_its_line(clarify, tmp_path, text, cause):
    (tmp_path / "gpu.toml").write_text(text)
    done = clarify("run", "--as", tmp_path / "gpu.toml", "--", "true")
    assert done.returncode == 2 and "gpu.toml" + cause in done.stderr


def test_written_profile_presents_the_real_device(clarify, tmp_path):
    assert clarify("profile", "-o", tmp_path / "real.toml", OCL_ICD_VENDORS=POCL).returncode == 0
    show = "d = queue.device; print(d.name, d.max_work_group_size, d.local_mem_size, d.max_constant_args, d.type)"
    real = clarify.python(show, "explain", OCL_ICD_VENDORS=POCL).stdout
    assert real and clarify.python(show, "run", "--as", tmp_path / "real.toml").stdout == real
    assert "exists" in clarify("profile", "-o", tmp_path / "real.toml", OCL_ICD_VENDORS=POCL).stderr


def test_fit_says_who_refuses_and_why(clarify, tmp_path):
    (tmp_path / "two.cl").write_text(HEAVY + "kernel void precise(REAL x) {}")

    def verdicts(*words):
        done = clarify("fit", tmp_path / "two.cl", *words)
        return done.returncode, {line.split()[0]: line for line in done.stdout.splitlines()[1:]}

    status, rows = verdicts("--kernel", "heavy", "--local", "32,16", "--", "-DREAL=double")
    assert status == 1 and sorted(rows) == SHIPPED
    assert "group-exceeds-kernel-limit" in rows["nvidia-h100"] and "group-exceeds-device-limit" in rows["amd-tahiti"]
    assert "two.cl:11:" in rows["apple-m1"] and rows["nvidia-gtx660ti"].endswith("fits")
    assert verdicts("--kernel", "light", "--local", "256", "--", "-D", "REAL=unsigned int")[0] == 0
    assert "did you mean 'light'" in clarify("fit", tmp_path / "two.cl", "--kernel", "ligt", "--", "-DREAL=int").stderr


def test_intel_gpu_tells_its_id_and_keeps_it_in_a_written_profile(clarify):
    written = clarify("run", "--as", "intel-uhd", "--", clarify.path, "profile").stdout
    assert f"intel_attributes = [{0x90000}, {0x9b41}, 1, 3, 8, 7]" in written and 'spirv = "1.4"' in written

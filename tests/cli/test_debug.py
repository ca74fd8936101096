"""Drives real gdb through PyOpenCL programs."""
import re

DOT_PRODUCT = """
source = '''typedef struct { int2 at; float weight; } Tag;
double product(double x, double y) { return x * y; }
kernel void dot_product(global const double* xs, global const double* ys, global double* partial) {
  local double sums[256];
  size_t lane = get_local_id(0), i = get_global_id(0);
  Tag tag = {(int2)(lane, i), 0.5f};
  sums[lane] = product(xs[i], ys[i]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = 128; step > 0; step /= 2) {
    if (lane < step) sums[lane] += sums[lane + step];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (lane == 0) partial[get_group_id(0)] = sums[0];
}'''
def buffer(values):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
result = np.zeros(GROUPS)
partial = buffer(result)
arguments = buffer(np.arange(1024.0)), buffer(np.full(1024, 2.0)), partial
cl.Program(context, source).build().dot_product(queue, (1024,), (256,), *arguments)
cl.enqueue_copy(queue, result, partial)
print("total", result.sum())
"""


def debug(clarify, item, commands, groups=4, **variables):
    words = [word for command in commands for word in ("--ex", command)]
    code = DOT_PRODUCT.replace("GROUPS", str(groups))
    done = clarify.python(code, "debug", "--kernel", "dot_product", "--item", item, *words, **variables)
    return done.stdout + done.stderr


def printed(output):
    return re.findall(r"^\$\d+ = (.*)", output, re.M)


def test_steps_one_work_item_across_a_barrier(clarify, tmp_path):
    commands = ["next", "next", "print i", "print tag", "print xs[i]", "step", "backtrace 2", "finish", "next",
                "print sums[255]", "next", "print lane", "print sums[255]", "continue"]
    # The second run gets the program from PyOpenCL's own cache.
    for _ in range(2):
        output = debug(clarify, 300, commands, PYOPENCL_NO_CACHE=None, XDG_CACHE_HOME=tmp_path)
        assert printed(output) == ["300", "{at = {44, 300}, weight = 0.5}", "300", "0", "44", "1022"], output
        assert re.search(r"#0 +product \(x=300, y=2\)\s+at .*\n#1 .* dot_product ", output)
        assert "11\t  barrier(CLK_LOCAL_MEM_FENCE);" in output and f"total {1023 * 1024}.0" in output


def test_breakpoints_follow_the_current_work_item(clarify):
    output = debug(clarify, 300, ["break 13 if step == 32", "continue", "print i", "work-items", "work-item 260",
                                  "print i", "work-item 1024", "delete", "continue"])
    assert printed(output) == ["300", "260"], output
    assert "* 300: dot_product, line 13" in output and "  511: dot_product, line 14" in output
    assert "This launch has the work-items 0 to 1023." in output


def test_stops_at_a_finding(clarify):
    output = debug(clarify, 800, ["catch-finding", "continue", "print i"], groups=3)
    assert "error[out-of-bounds]" in output and printed(output) == ["768"], output


def test_steps_on_after_switching_to_a_waiting_work_item(clarify):
    output = debug(clarify, 300, ["break 12", "continue", "delete", "work-item 310", "next", "print i", "backtrace 1"])
    assert printed(output) == ["310"] and re.search(r"#0 +dot_product [^#]*script.py:12\n", output), output


def test_reaches_any_group_and_the_launch_counts_once(clarify):
    output = debug(clarify, 300, ["work-item 900", "next", "print i", "work-item 5", "next", "print i", "delete",
                                  "continue"])
    assert printed(output) == ["900", "5"] and f"total {1023 * 1024}.0" in output, output


def test_stops_at_a_finding_in_another_group(clarify):
    output = debug(clarify, 0, ["catch-finding", "continue", "print i", "next", "backtrace 1"], groups=3)
    assert "error[out-of-bounds]" in output and printed(output) == ["768"], output
    assert re.search(r"#0 +dot_product ", output)


VALUES = """
source = '''float3 twice(float3 v) { return 2 * v; }
kernel void k(global int* count, global int* fresh, read_only image2d_t picture) {
  float3 v[2] = {(float3)(1, 2, 3), (float3)(4, 5, 6)};
  uchar4 bytes = 200;
  int i = get_global_id(0);
  count[i] += twice(v[1]).z / 12;
  if (i == 6 && fresh[i]) count[i] = count[i];
}'''
counts = np.zeros(8, np.int32)
count = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=counts)
picture = cl.image_from_array(context, np.arange(16, dtype=np.float32).reshape(2, 2, 4), 4)
kernel = cl.Program(context, source).build().k
for _ in range(3):
    kernel(queue, (8,), (2,), count, cl.Buffer(context, 0, 32), picture)
cl.enqueue_copy(queue, counts, count)
print("counts", counts)
"""


def debug_values(clarify, words, commands):
    done = clarify.python(VALUES, "debug", *words, *(word for command in commands for word in ("--ex", command)))
    return done.stdout + done.stderr


def test_prints_vectors_and_images_in_the_chosen_launch(clarify):
    output = debug_values(clarify, ["--launch", "3"], [
        "next", "next", "next", "print count[7]", "print v", "print bytes", "print $pixel(picture, 1, 0)",
        "set width 0", "print picture", "step", "finish", "continue"])
    assert printed(output) == [
        "2", "{{1, 2, 3}, {4, 5, 6}}", "{200, 200, 200, 200}", "{4, 5, 6, 7}",
        "2x2 image of CL_RGBA, CL_FLOAT = {row 0 = {{0, 1, 2, 3}, {4, 5, 6, 7}}, "
        "row 1 = {{8, 9, 10, 11}, {12, 13, 14, 15}}}"], output
    assert "Value returned is" not in output and "counts [3 3 3 3 3 3 3 3]" in output


def test_finding_that_only_exact_code_sees_stops_at_its_line(clarify):
    output = debug_values(clarify, ["--launch", "1"], ["catch-finding", "continue", "print i", "print count[0]",
                                                       "continue"])
    assert printed(output) == ["6", "1"] and "counts [3 3 3 3 3 3 3 3]" in output, output

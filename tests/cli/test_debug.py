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
        assert re.search(r"#0 +product \(x=300, y=2\).*\n#1 .* dot_product ", output)
        assert "8\t  barrier(CLK_LOCAL_MEM_FENCE);" in output and f"total {1023 * 1024}.0" in output


def test_breakpoints_follow_the_current_work_item(clarify):
    output = debug(clarify, 300, ["break 10 if step == 32", "continue", "print i", "work-items", "work-item 260",
                                  "print i", "work-item 7", "delete", "continue"])
    assert printed(output) == ["300", "260"], output
    assert "* 300: dot_product, line 10" in output and "  511: dot_product, line 11" in output
    assert "This group has the work-items 256 to 511." in output


def test_stops_at_a_finding(clarify):
    output = debug(clarify, 800, ["catch-finding", "continue", "print i"], groups=3)
    assert "error[out-of-bounds]" in output and printed(output) == ["768"], output

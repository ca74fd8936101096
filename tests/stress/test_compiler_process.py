"""The compiler under a host that mistreats it, and at its limits."""
import pytest
from conftest import rules_in, needs_memory_limits

SET_UP = """
import os, pathlib, resource, signal, threading, time
def compilers():
    def is_ours(process):
        try:
            return process.joinpath("comm").read_text() == "clarify-compile\\n" and \\
                f"MARK={os.environ['MARK']}\\0".encode() in process.joinpath("environ").read_bytes()
        except OSError:
            return False
    return [int(process.name) for process in pathlib.Path("/proc").glob("[0-9]*") if is_ours(process)]
def builds(source):
    try:
        cl._cl._Program(context, source)._build(b"")
        return True
    except cl.Error:
        return False
FINE = "kernel void k() {}"
SLOW = "".join(f"int f{i}(int x) {{ return x * {i} + x / 7; }}" for i in range(300000))
"""


@pytest.fixture
def host(clarify, tmp_path):
    return lambda code, **variables: clarify.python(SET_UP + code, CLARIFY_CACHE=0, MARK=tmp_path, **variables)


def test_killed_compiler_fails_one_build(host):
    done = host("""
builds(FINE)
[ours] = compilers()
def ticks(): return int(open(f"/proc/{ours}/stat").read().split()[13])
def kill_when_busy(idle=ticks()):
    while ticks() < idle + 20:
        time.sleep(0.005)
    os.kill(ours, signal.SIGKILL)
threading.Thread(target=kill_when_busy, daemon=True).start()
print(builds(SLOW), builds(FINE))
os.kill(*compilers(), signal.SIGKILL)
while compilers():
    time.sleep(0.01)
print(builds(FINE))
""")
    assert (done.stdout, rules_in(done)) == ("False True\nTrue\n", ["compiler-failed"])


def test_compiler_ends_with_its_parent_though_a_child_lives_on(host):
    done = host("""
builds(FINE)
parent = os.getpid()
if os.fork() == 0:
    while os.getppid() == parent or compilers():
        time.sleep(0.01)
    print("gone", flush=True)
    os._exit(0)
threading.Timer(0.2, os._exit, [0]).start()
builds(SLOW)
""")
    assert done.stdout == "gone\n"


def test_host_may_ignore_children_and_close_descriptors(host, tmp_path):
    done = host(f"""
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
print(builds(FINE))
os.closerange(3, 100)
files = [open("{tmp_path}/mine", "a") for _ in range(20)]
print(builds(FINE), sum(os.fstat(file.fileno()).st_size for file in files))
""")
    assert (done.stdout, done.stderr) == ("True\nTrue 0\n", "")


def doubling(first, step, count):
    return first + "".join(step.format(this=i + 1, last=i) for i in range(count))


@pytest.mark.parametrize("source, said", [
    ("' ' * (65 << 20)", "the source has 68157440 bytes"),
    (repr(doubling("#define M0 " + ";" * 99 + "\n", "#define M{this} M{last} M{last}\n", 40) + "void f() { M40 }"),
     "tokens"),
    (repr("#define D(x) x x\n" + "D(" * 40 + ";" + ")" * 40), "MiB of memory"),
    (repr(doubling("void f0() {}", "void f{this}() {{ f{last}(); f{last}(); }}", 60) + "kernel void k() { f60(); }"),
     "instructions once its calls are inlined"),
    ("'kernel void k(global int* p) { *p = ' + '!' * 3000000 + '*p; }'", "nested too deeply"),
    ("'kernel void k() { int a[1 << 25]; }'", "134217728 bytes of private memory"),
], ids=["source", "tokens", "memory", "calls", "nesting", "private memory"])
@needs_memory_limits
def test_limit_is_named_under_a_memory_cap(host, source, said):
    done = host(f"""
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
print(builds({source}), builds(FINE))
""", OPENBLAS_NUM_THREADS=1)
    assert (done.stdout, rules_in(done)) == ("False True\n", ["compiler-limit"]) and said in done.stderr


def test_time_limit(host):
    done = host("""
builds(FINE)
[ours] = compilers()
threading.Timer(0.3, os.kill, [ours, signal.SIGSTOP]).start()
threading.Timer(1.5, os.kill, [ours, signal.SIGCONT]).start()
print(builds(SLOW))
""", CLARIFY_COMPILE_SECONDS=1)
    assert done.stdout == "False\n" and "more than 1 seconds" in done.stderr


def test_deep_brackets_are_an_error_in_the_log(host):
    done = host("print(builds('int f() { return ' + '(' * 5000 + '1' + ')' * 5000 + '; }'))")
    assert done.stdout == "False\n" and "nesting level exceeded maximum of 2048" in done.stderr

"""Which cores a process gets under OpenMP and MPI, and how the ranks of a job share a report file."""
import json
import os
import subprocess
import sys

import pytest
from conftest import ROOT

CORES = sorted(os.sched_getaffinity(0))
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]
needs_two_cores = pytest.mark.skipif(len(CORES) < 2, reason="needs two cores")

PROGRAM = f'''#define _GNU_SOURCE
#include "{ROOT}/tests/rules/prelude.h"
#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>

static void printCores(void* label) {{
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  for (int core = 0; core < CPU_SETSIZE; ++core) if (CPU_ISSET(core, &mask)) printf("%d,", core);
  printf(" ");
}}

// Prints the main thread's cores, a worker's cores, the main thread's again, and the number of compute units.
int main(int count, char** words) {{
  if (count > 1 && !strcmp(words[1], "mistake")) return setUp(), clCreateKernel(program, words[2], &error), 0;
  if (count > 1) ((int (*)(void))dlsym(dlopen(words[1], RTLD_LAZY), "omp_get_num_procs"))();
  printCores(NULL);
  setUp();
  cl_event gate = clCreateUserEvent(context, &error);
  clEnqueueNativeKernel(queue, printCores, NULL, 0, 0, NULL, NULL, 1, &gate, NULL);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFinish(queue);
  printCores(NULL);
  cl_uint units = 0;
  clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
  printf("%u\\n", units);
}}'''


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cores")
    (folder / "cores.c").write_text(PROGRAM)
    subprocess.run(["cc", "-w", "cores.c", "-lOpenCL"], cwd=folder, check=True)
    return folder / "a.out"


def parse(line):
    *masks, units = line.split()
    return [[int(core) for core in mask.split(",")[:-1]] for mask in masks] + [int(units)]


def without_command(clarify, words, variables):
    vendors = os.path.join(os.path.dirname(clarify.path), "../lib/clarify/vendors/")
    environment = {**os.environ, "OCL_ICD_VENDORS": vendors, "CLARIFY_THREADS": "9999", **variables}
    return parse(subprocess.check_output([str(word) for word in words], env=environment, text=True))


BINDINGS = [("libgomp.so.1", "OMP_PROC_BIND", "true"), ("libgomp.so.1", "OMP_PLACES", "threads"),
            ("libgomp.so.1", "OMP_PLACES", f"{{{CORES[-1]}}}"), ("libgomp.so.1", "GOMP_CPU_AFFINITY", str(CORES[-1])),
            ("libomp.so.5", "OMP_PLACES", "threads"), ("libomp.so.5", "KMP_AFFINITY", "granularity=fine,compact")]


@needs_two_cores
@pytest.mark.parametrize("runtime, name, value", BINDINGS)
def test_openmp_binding_leaves_the_workers_all_cores(clarify, program, runtime, name, value):
    before, worker, after, units = without_command(clarify, [program, runtime], {name: value})
    assert len(before) < len(CORES) and (worker, after, units) == (CORES, before, len(CORES))


@pytest.mark.parametrize("runtime, name, value", BINDINGS)
def test_taskset_is_honoured_under_openmp(clarify, program, runtime, name, value):
    one = [CORES[-1]]
    assert without_command(clarify, ["taskset", "-c", *one, program, runtime], {name: value}) == [one, one, one, 1]


def test_taskset_is_honoured_when_no_openmp_reads_the_variable(clarify, program):
    assert without_command(clarify, ["taskset", "-c", CORES[0], program], {"OMP_PROC_BIND": "true"})[-1] == 1


@needs_two_cores
@pytest.mark.parametrize("options", [
    "--map-by ppr:2:node", "--map-by ppr:2:socket", "--map-by ppr:2:socket --bind-to socket",
    "--map-by ppr:2:node --bind-to none", "--bind-to socket", "--bind-to hwthread"])
def test_mpi_ranks_get_different_cores_within_their_binding(clarify, program, options):
    done = clarify("run", "--", *MPIRUN, *options.split(), "--use-hwthread-cpus", "-n", 2, program, "libgomp.so.1",
                   CLARIFY_THREADS=9999)
    (bound0, cores0, _, units0), (bound1, cores1, _, units1) = map(parse, done.stdout.splitlines())
    assert set(cores0) <= set(bound0) and set(cores1) <= set(bound1) and not set(cores0) & set(cores1)
    assert (units0, units1) == (len(cores0), len(cores1)) and set(cores0 + cores1) == set(bound0 + bound1)


@pytest.fixture
def report(clarify, program, tmp_path):
    """Runs one process that makes a mistake with this name, and returns the names that the report file then holds."""
    def run(name, **variables):
        clarify("run", "--report", tmp_path / "reports", "--", program, "mistake", name, **variables)
        return [json.loads(line)["message"].split("'")[1] for line in (tmp_path / "reports").open()]
    return run


@pytest.mark.parametrize("rank, job, others", [
    ("SLURM_PROCID", "SLURM_JOB_ID", {"SLURM_STEP_ID": 0, "SLURM_NTASKS": 2}),
    ("SLURM_PROCID", "SLURM_STEP_ID", {"SLURM_JOB_ID": 7, "SLURM_NTASKS": 2}),
    ("PMI_RANK", "SLURM_STEP_ID", {"SLURM_JOB_ID": 7}), ("PMIX_RANK", "PMIX_NAMESPACE", {}),
    ("FLUX_TASK_RANK", "FLUX_JOB_ID", {}), ("PALS_RANKID", "PALS_APID", {}), ("ALPS_APP_PE", "ALPS_APP_ID", {})])
def test_ranks_share_the_report_file_and_the_next_job_empties_it(report, rank, job, others):
    assert report("old") == ["old"]
    assert report("a", **{rank: 1, job: 1}, **others) == ["a"]
    assert report("b", **{rank: 0, job: 1}, **others) == ["a", "b"]
    assert report("c", **{rank: 1, job: 2}, **others) == ["c"]


@pytest.mark.parametrize("variables", [
    {"SLURM_NTASKS": 8}, {"SLURM_NTASKS": 1, "SLURM_STEP_ID": 0}, {"SLURM_NTASKS": 8, "SLURM_STEP_ID": 4294967290},
    {"SLURM_NTASKS": 8, "SLURM_STEP_ID": 0, "SLURM_PTY_PORT": 1}], ids=["batch", "one task", "salloc", "srun --pty"])
def test_commands_in_a_slurm_shell_are_separate_runs(report, variables):
    for name in "ab":
        assert report(name, SLURM_JOB_ID=7, SLURM_PROCID=0, **variables) == [name]


def test_ranks_of_a_job_without_a_name_lose_nothing(report):
    assert [report(name, PMI_RANK=rank) for rank, name in enumerate("ab")] == [["a"], ["a", "b"]]


def test_each_mpirun_starts_the_report_file_afresh(clarify, program, tmp_path):
    for name in "first", "second":
        subprocess.run([*MPIRUN, "-n", "3", clarify.path, "run", "--quiet", "--report", tmp_path / "reports", "--",
                        program, "mistake", name], check=True)
        lines = [json.loads(line) for line in (tmp_path / "reports").open()]
        assert sorted(line["rank"] for line in lines if name in line["message"]) == [0, 1, 2] and len(lines) == 3


def test_hydra_job_is_named_by_its_control_port(clarify, program, tmp_path):
    proxy = """import os, socket, subprocess, sys
ours, theirs = socket.socketpair()
subprocess.run(sys.argv[4:], pass_fds=[theirs.fileno()],
               env={**os.environ, "PMI_FD": str(theirs.fileno()), "PMI_RANK": sys.argv[3]})"""
    counts = []
    for port, rank in ("a:1", "0"), ("a:1", "1"), ("a:2", "0"):
        subprocess.run([sys.executable, "-c", proxy, "--control-port", port, rank, clarify.path, "run", "--quiet",
                        "--report", tmp_path / "reports", "--", program, "mistake", "x"], check=True)
        counts.append(len((tmp_path / "reports").read_text().splitlines()))
    assert counts == [1, 2, 1]

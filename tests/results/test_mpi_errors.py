"""Any error of MPI's ends the job with one message, and leaves no output that is not whole."""

import os
from pathlib import Path

import pytest

from harness import build_text, dcl, mpirun, read_datasets, shared_library, sweep

KERNELS = """
kernel void blur(global const int* u, global int* v, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  v[y * n + x] = u[max(y - 1, 0) * n + x] + u[min(y + 1, n - 1) * n + x];
}
kernel void flip(global const int* u, global int* v, int n) {
  v[get_global_id(1) * n + get_global_id(0)] = u[get_global_id(0) * n + get_global_id(1)];
}
kernel void count(global const int* u, global int* bins) {
  atomic_inc(bins + (u[get_global_id(0)] & 63));
}
kernel void spread(global const int* bins, global int* u) {
  u[get_global_id(0)] += bins[u[get_global_id(0)] & 63];
}
"""
SPEC = """source "job.cl"
let n = 768
buffer int u[n, n], v[n, n], bins[64]
kernel blur per item (x, y) { reads u[y-1..y+1, x]  overwrites v[y, x]  split y }
kernel flip per item (x, y) { reads u[x, y]  overwrites v[y, x]  split y }
run {
  u[y in *, x in *] = x + y
  for step in 0..<3 {
    blur(u, v, n) over (n, n)
    blur(v, u, n) over (n, n)
    flip(u, v, n) over (n, n)
    count(v, bins) over (n * n)
    spread(bins, u) over (n * n)
    append sum(u) as "total"
  }
}
"""
HOST = """#include <dcl/host.hpp>
dcl::compiled_plan job_plan();
int main(int argc, char** argv) {
  int threads = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  try {
    dcl::host(job_plan()).run();
  } catch (...) {
  }
  MPI_Finalize();
}
"""
# Some of each kind, and then the others that this job makes.
CALLS = sweep(
    ["MPI_Testall", "MPI_Isend", "MPI_Comm_dup", "MPI_Iallreduce"],
    [
        *["MPI_Irecv", "MPI_Test", "MPI_Ibarrier", "MPI_Iallgatherv", "MPI_Ialltoallw"],
        *["MPI_Ireduce_scatter", "MPI_Bcast", "MPI_Comm_split_type", "MPI_Type_commit"],
        "MPI_Sendrecv_replace",
    ],
)
pytestmark = pytest.mark.xdist_group("mpi errors")


def library_for(call):
    listed = f"-DCALLS=CALL({'MPI_Irecv' if call == 'truncation' else call})"
    return shared_library(Path(__file__).with_name("failing_mpi.c"), listed)


def failing(call, *command):
    preload = ["env", f"LD_PRELOAD={library_for(call)}", f"FAILING_CALL={call}"]
    return mpirun(3, *preload, *command, timeout=60)


@pytest.mark.parametrize("call", ["truncation", *CALLS])
def test_a_failed_call_ends_the_job(call):
    options = ["--checkpoint", "saved", "--trace", "trace.json", "--quiet"]
    outcome = failing(call, build_text(SPEC, KERNELS), *options)
    outcome.failed(1, "MPI failed on rank 1", "truncated" if call == "truncation" else "(error 16)")
    assert set(os.listdir()) <= {"saved"}


def test_a_host_program_that_ignores_errors_is_ended_too():
    for name, text in {"job.dcl": SPEC, "job.cl": KERNELS, "main.cpp": HOST}.items():
        Path(name).write_text(text)
    dcl("build", "job.dcl", "--host", "main.cpp", "-o", "host").succeeded()
    failing("truncation", "./host").failed(1, "MPI failed on rank 1", "truncated")
    assert not Path("job.h5").exists()


def test_a_call_that_fails_after_the_last_store_is_reported_and_spoils_no_output():
    program = build_text(SPEC, KERNELS)
    mpirun(1, program).succeeded()
    whole = read_datasets("job.h5")["total"].tolist()

    outcome = failing("MPI_Waitall", program, "--checkpoint", "saved")

    outcome.failed(1, "MPI failed on rank 1")
    assert read_datasets("job.h5")["total"].tolist() == whole

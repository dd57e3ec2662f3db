"""`dcl verify` finds reads of local memory that the work-group has not written."""

import pytest

from tests.verify.verifying import faults_of, line_with, verify

KERNELS = """
typedef struct { char tag; int value; } padded;
kernel void k(global int* a, local int* first, local int* second, int skipped) {
  local int fixed[16], counter;
  local padded pairs[16];
  const int t = get_local_id(0), g = get_group_id(0);
  // Only the last group skips, when earlier ones have left their values there.
  const int skips = g == 3 && t == 5 ? skipped : 0;
  if (skips != 1) fixed[t] = t;
  first[t] = t;
  if (skips != 2) second[t] = t;
  if (t == 0 && (g != 3 || skipped != 3)) counter = 0;
  pairs[t].tag = 1;
  pairs[t].value = t;
  barrier(CLK_LOCAL_MEM_FENCE);
  int sum = fixed[15 - t];  // fixed
  sum += first[15 - t];
  sum += second[15 - t];  // second
  atomic_inc(&counter);  // counter
  const padded whole = pairs[15 - t];
  a[get_global_id(0)] = sum + whole.tag + whole.value;
}
"""
SPEC = """param int skipped  buffer int a[64]
run { k(a, local(16), local(16), skipped) over (64) local (16) }"""
pytestmark = pytest.mark.xdist_group("local memory")


@pytest.mark.parametrize(
    ("skipped", "array", "byte"), [(1, "fixed", 20), (2, "second", 20), (3, "counter", 0)]
)
def test_an_unwritten_element_is_named_with_its_line(skipped, array, byte):
    (fault,) = faults_of(verify(SPEC, KERNELS, "--set", f"skipped={skipped}"))
    assert fault.line == line_with(KERNELS, f"// {array}")
    assert (
        f"reads byte {byte} of the local array '{array}', which its work-group has not"
        in fault.what
    )


def test_padding_and_memory_that_is_written_first_are_no_fault():
    assert faults_of(verify(SPEC, KERNELS, "--set", "skipped=0")) == []


def test_shared_memory_is_checked_too():
    source = """__global__ void k(int* a) {
        __shared__ int s[64];
        if (threadIdx.x < 63) s[threadIdx.x] = 1;
        __syncthreads();
        a[threadIdx.x] = __shfl_down_sync(~0u, s[63 - threadIdx.x], 1);
    }"""
    spec = "buffer int a[64]  run { k(a) groups (1) local (64) }"
    (fault,) = faults_of(verify(spec, source, source="job.cu"))
    assert (fault.line, "reads byte 252" in fault.what) == (5, True)

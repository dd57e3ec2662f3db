"""What a rank makes of its node: GPUs that look alike, AMD's limit on groups, and its cgroup."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from harness import ROOT, build_text, dcl, read_datasets, run, shared_library, sweep

MIB = 2**20
AS_HSA = "-Wl,-soname,libhsa-runtime64.so.1"


def amd_node(gpus, *flags):
    return {
        "LD_PRELOAD": shared_library(ROOT / "tests/nodes/rocm.c", *flags),
        "POCL_DEVICES": " ".join(["pthread"] * gpus),
    }


def identities(env):
    return re.findall(r"^ +(pci .*)", dcl("devices", env=env).succeeded().stdout, re.MULTILINE)


@pytest.mark.parametrize(
    ("visible", "ordinals", "domains"),
    [("0,1,2,3", "", [0, 1, 2, 3]), ("2", "", [2]), ("1,2,3", "2,0", [3, 1])],
)
def test_a_gpu_of_an_mi300a_node_has_one_address_whatever_is_shown(visible, ordinals, domains):
    masks = {"ROCR_VISIBLE_DEVICES": visible, "GPU_DEVICE_ORDINAL": ordinals}
    found = identities(amd_node(len(domains), AS_HSA) | masks)
    assert found == [f"pci 000{domain}:02:00.0" for domain in domains]


def test_gpus_that_nothing_tells_apart_are_still_several():
    assert len(set(identities(amd_node(4)))) == 4


REVERSING = {
    "k.cu": """__global__ void reverse(int* a) {
      __shared__ int s[1024];
      const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
      s[t] = a[i]; __syncthreads(); a[i] = s[blockDim.x - 1 - t];
    }""",
    "k.cl": """__kernel void reverse(global int* a) {
      local int s[1024];
      const int t = get_local_id(0), i = get_global_id(0);
      s[t] = a[i]; barrier(CLK_LOCAL_MEM_FENCE); a[i] = s[get_local_size(0) - 1 - t];
    }
    kernel __attribute__((reqd_work_group_size(64, 1, 1))) void other(global int* a) {}""",
}


@pytest.mark.parametrize("case", sweep(["run k.cu", "verify k.cl"], ["run k.cl", "verify k.cu"]))
def test_groups_of_over_256_launch_on_amd(case):
    command, source = case.split()
    Path(source).write_text(REVERSING[source])
    Path("job.dcl").write_text(f"""source "{source}"  buffer int a[4096]
        run {{
          a[i in *] = i
          for size in 1..4 {{ reverse(a) over (4096) local (64 << size) }}
          store a
        }}""")
    options = ["--devices", "gpu", "--output", "job.h5", "--report", "report.json"]
    dcl(command, "job.dcl", *options, env=amd_node(2) | {"DCL_NVCC": "clang"}).succeeded()

    right = np.arange(4096)
    for size in [128, 256, 512, 1024]:
        right = right.reshape(-1, size)[:, ::-1].ravel()
    assert read_datasets("job.h5")["a"].tolist() == right.tolist()
    if command == "run":
        assert len(json.loads(Path("report.json").read_text())["per_rank"][0]["devices"]) == 2


def cgroups(version, limits):
    """A /sys in which this process's group, and then those above it, have these limits."""
    wanted, name = ("", "memory.max") if version == 2 else ("memory", "memory.limit_in_bytes")
    lines = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    groups = [group for _, controllers, group in lines if controllers == wanted]
    if not groups:
        pytest.skip(f"this system has no version {version} of cgroups")
    group = Path(groups[0].lstrip("/"))
    for folder, limit in zip([group, *group.parents], limits, strict=False):
        path = Path("sys/fs/cgroup", wanted, folder)
        path.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(f"{limit}\n")
    return {"DCL_SYSFS": str(Path("sys").resolve())}, len(group.parents)


@pytest.mark.parametrize(("version", "none"), [(1, 2**63 - 4096), (2, "max")])
def test_a_cpu_has_the_least_memory_that_its_cgroups_allow(version, none):
    def listed(*limits):
        return dcl("devices", env=cgroups(version, limits)[0]).succeeded().stdout

    assert "300.0 MiB (300.0 MiB in one buffer)" in listed(300 * MIB, 500 * MIB)
    assert listed(none, none) == dcl("devices").stdout
    if cgroups(version, [])[1] > 0:
        assert " 200.0 MiB (" in listed(none, 200 * MIB)


def test_a_job_that_its_cgroup_cannot_hold_is_refused_and_not_killed():
    program = build_text(
        'source "job.cl"  param long n  buffer char a[n]  run { one(a) over (n)  print "{a[0]}" }',
        "kernel void one(global char* a) { a[get_global_id(0)] = 1; }",
    )
    env, _ = cgroups(1 if ":memory:" in Path("/proc/self/cgroup").read_text() else 2, [8 * MIB])
    assert run(program, 2, "--set", f"n={7 * MIB}", env=env).succeeded().stdout == "1\n"
    refused = run(program, 2, "--set", f"n={9 * MIB}", env=env)
    refused.failed(2, "it has 4.0 MiB", "cgroup allows 8.0 MiB", "--mem")

"""Ranks on a made-up node of two sockets, whose even GPUs are on one and odd GPUs on the other."""

import os
from pathlib import Path

import numpy as np
import pytest

from harness import (
    MPIRUN_ENVIRONMENT,
    RANK,
    ROOT,
    assert_same_bits,
    build_text,
    read_datasets,
    run,
    shared_library,
)
from live_job import LiveJob

KERNELS = """kernel void blur(global const uint* from, global uint* to) {
  const int i = get_global_id(0);
  to[i] = from[max(i - 1, 0)] + 3 * from[min(i + 1, 4095)];
}"""
SPEC = """source "job.cl"
param int steps = 5
buffer uint u[4096], v[4096]
run {
  u[i in *] = i
  print "begun"
  for step in 0..<steps { blur(u, v) over (4096)  swap u, v }
  store u
}"""
# One for each socket.
CORES = sorted(os.sched_getaffinity(0))[:2]

pytestmark = [
    pytest.mark.skipif(len(CORES) < 2, reason="it takes two cores"),
    pytest.mark.xdist_group("placement"),
]


def element(kind, attributes, *inside):
    return f'<object type="{kind}" {attributes}>\n{"".join(inside)}</object>\n'


def sets(*sockets):
    bits = sum(1 << CORES[socket] for socket in sockets)
    cores = ",".join(f"{bits >> at & 0xFFFFFFFF:#010x}" for at in range(CORES[1] & ~31, -1, -32))
    domains = hex(sum(1 << socket for socket in sockets))
    own = f'cpuset="{cores}" nodeset="{domains}"'
    return f'{own} complete_cpuset="{cores}" complete_nodeset="{domains}"'


def gpu_element(gpu):
    device = f'pci_busid="000{gpu}:02:00.0" pci_type="0302 [0000:0000] [0000:0000] 00"'
    bridge = f'bridge_type="0-1" depth="0" bridge_pci="000{gpu}:[02-02]"'
    return element("Bridge", bridge, element("PCIDev", device))


def socket_element(socket):
    memory = element("NUMANode", f'os_index="{socket}" {sets(socket)} local_memory="{2**32}"')
    core = element(
        "Core", sets(socket), element("PU", f'os_index="{CORES[socket]}" {sets(socket)}')
    )
    gpus = map(gpu_element, [socket, socket + 2])
    return element("Package", f'os_index="{socket}" {sets(socket)}', memory, core, *gpus)


def on_the_node(cores):
    """The start of a rank's command, which shows it the GPU of its own number."""
    machine = element("Machine", f'os_index="0" {sets(0, 1)}', *map(socket_element, [0, 1]))
    Path("node.xml").write_text(f'<topology version="2.0">\n{machine}</topology>\n')
    driver = shared_library(ROOT / "tests/nodes/rocm.c", "-Wl,-soname,libhsa-runtime64.so.1")
    node = f"HWLOC_XMLFILE=node.xml HWLOC_THISSYSTEM=1 POCL_DEVICES=pthread LD_PRELOAD={driver}"
    line = f'{node} ROCR_VISIBLE_DEVICES={RANK} exec taskset -c {cores} "$@"'
    return ["sh", "-c", line, "sh", build_text(SPEC, KERNELS), "--devices", "gpu"]


def test_halos_cross_between_sockets_once():
    shell, *words = on_the_node("{},{}".format(*CORES))

    report = run(shell, 4, *words, "--fixed-plan").succeeded().report

    peers = [sorted(sent["rank"] for sent in rank["sent_to"]) for rank in report["per_rank"]]
    assert peers == [[2], [2, 3], [0, 1], [1]]
    u = np.arange(4096, dtype=np.uint32)
    for _ in range(5):
        u = np.pad(u, 1, "edge")[:-2] + np.uint32(3) * np.pad(u, 1, "edge")[2:]
    assert_same_bits(read_datasets("job.h5")["u"], u)


@pytest.mark.parametrize("is_bound", [False, True])
def test_a_rank_moves_beside_its_gpu_unless_it_was_bound(is_bound):
    first, second = CORES
    given = f"$(({RANK} ? {first} : {second}))" if is_bound else f"{first},{second}"
    command = ["mpirun", "-n", 2, *on_the_node(given), "--set", "steps=2000000000"]

    with LiveJob(command, MPIRUN_ENVIRONMENT) as job:
        job.wait_until(lambda: "begun" in job.stdout(), "the run")
        bound = [os.sched_getaffinity(job.ranks()[rank]) for rank in (0, 1)]

    assert bound == ([{second}, {first}] if is_bound else [{first}, {second}])

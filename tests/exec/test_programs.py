"""Whole programs give under `dcl exec` what they give on one plain device."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

from examples.support import catalogue
from harness import BUILD, assert_same_bits, build, execute, read_datasets, run, set_options
from tests.exec.executing import PYTHON, executed

FLAT_HEAT = """
kernel diffuse per item (x, y) {
  let i = y * n + x
  reads src[i - n], src[i - 1 .. i + 1], src[i + n]
  writes dst[i]
}
"""


def plain_program(name):
    """With its options, for the first of the example's cases that is not tiny."""
    example = catalogue.load(name)
    case = next(case for title, case in example.TEST_CASES.items() if title != "tiny")
    catalogue.write_input(example, case, Path("input.h5"))
    return BUILD / "examples" / f"{name}_plain", [*set_options(case), "--input", "input.h5"], case


@pytest.mark.parametrize("name", ["bfs", "bitonic", "cg", "histogram", "lbm", "lu", "matmul"])
def test_a_plain_example_keeps_its_bits_on_three_ranks(name):
    program, options, _ = plain_program(name)
    execute([program, *options, "--output", "plain.h5"]).succeeded()

    outcome = executed(3, program, *options, "--output", "spread.h5").succeeded()

    found = read_datasets("spread.h5")
    for dataset, values in read_datasets("plain.h5").items():
        assert_same_bits(found[dataset], values)
    assert all(rank["busy_seconds"] > 0 for rank in outcome.report["per_rank"])


@pytest.mark.parametrize(("name", "spec"), [("heat", ""), ("heat", FLAT_HEAT), ("nbody", "")])
def test_a_host_program_sends_the_bytes_of_its_spec_and_is_replayed(name, spec):
    program, options, case = plain_program(name)
    options += ["--set", "steps=40"]
    job = build(catalogue.spec_of(name), **case)
    expected = run(job, 3, *options, "--fixed-plan", "--output", "spec.h5").succeeded().report
    Path("flat.dcl").write_text(spec)

    own = ["--fixed-plan", "--strict", "--spec", "flat.dcl"]
    report = executed(3, program, *options, "--output", "host.h5", options=own).succeeded().report

    assert report["bytes_sent"] == expected["bytes_sent"] > 0
    assert (report["launches"], report["launches_planned"]) == (40, expected["launches_planned"])
    for dataset, values in read_datasets("spec.h5").items():
        assert_same_bits(read_datasets("host.h5")[dataset], values)


@pytest.mark.slow
def test_pyopencl_and_clblast_give_the_results_of_pocl():
    program = [sys.executable, Path(__file__).parent / "libraries.py"]
    execute([*program, "plain.npz"], env=PYTHON, timeout=900).succeeded()

    report = executed(3, *program, "spread.npz", timeout=900).succeeded().report

    for name, values in np.load("plain.npz").items():
        assert_same_bits(np.load("spread.npz")[name], values)
    cut = {k["name"] for k in report["kernels"]} - {k["kernel"] for k in report["uncut"]}
    assert any(name.startswith("Xaxpy") for name in cut)
    assert any(name.startswith("Xgemm") for name in cut)


def test_clinfo_finds_one_device_with_the_memory_of_all_ranks():
    # The three ranks then share one device of 1 GiB.
    limit = {"POCL_MEMORY_LIMIT": "1"}
    shown = executed(3, "clinfo", "--raw", env=limit).succeeded().stdout

    assert re.search(r"#PLATFORMS +1\n", shown)
    assert re.search(r"#DEVICES +1\n", shown)
    assert re.search(rf"CL_DEVICE_GLOBAL_MEM_SIZE +{2**30 // 3 * 3}\n", shown)
    plain = execute(["clinfo", "--raw"], env=limit).succeeded().stdout
    own, alone = (int(re.findall(r"MAX_MEM_ALLOC_SIZE +(\d+)", text)[0]) for text in (shown, plain))
    assert 0 <= own - min(alone, 2**30 // 3 * 3) < 3
    assert "error" not in shown.replace("ERROR_CORRECTION", "")

"""OpenCL C through the pipeline and back, against the source run as it was written."""

import re
from pathlib import Path

import numpy as np
import pytest

from examples.support import catalogue
from harness import BUILD, ENVIRONMENT, assert_same_bits, dcl, execute
from tests.pipeline import examples_round_trip
from tests.pipeline.writing import HERE, WRITER, run_kernels, written

BODY = np.dtype([("mass", "f4"), ("count", "i4"), ("tag", "i2"), ("pair", "i2", 3)])


@pytest.mark.slow
def test_the_features_of_the_language_keep_their_bits():
    source = (HERE / "features.cl").read_text()
    names = re.findall(r"^kernel void (\w+)", source, re.MULTILINE)
    given = np.random.default_rng(1).integers(2**32, size=64, dtype=np.uint32)
    body = np.array([(0.3, -9, 65, (1, -2, 0))], BODY).tobytes()

    def launches():
        out = np.concatenate([np.zeros(32 * 64, np.uint32), given & 0x3FFF3FFF])
        return [(name, 32, 8, [given, out.copy(), body, np.int16(-300)]) for name in names]

    expected, printed = run_kernels(source, launches())
    results, printed_again = run_kernels(written("features.cl", source), launches())

    assert printed_again == printed == f'-300 {given[0]} 0.300 text "-1,2"\n'
    for name, result, wanted in zip(names, results, expected, strict=True):
        wrong = np.flatnonzero(result[1] != wanted[1])
        assert set(wrong % 64) == set(), name
        assert name == "prints" or np.count_nonzero(wanted[1]) > 32 * 12


def test_only_what_the_source_let_fuse_may_fuse():
    program = written(
        "k.cl",
        """kernel void free(global float* x) { x[0] = x[1] * x[2] + x[3]; }
        kernel void apart(global float* x) { float p = x[1] * x[2]; x[0] = p + x[3]; }
        #pragma OPENCL FP_CONTRACT OFF
        kernel void forbidden(global float* x) { x[0] = x[1] * x[2] + x[3]; }""",
    )
    helpers, kernels = program.split("#pragma OPENCL FP_CONTRACT OFF")
    assert "FP_CONTRACT ON" in helpers
    assert ["multiply_add" in each for each in kernels.split("kernel ")[1:]] == [True, False, False]


def test_hints_and_qualifiers_are_kept():
    program = written(
        "k.cl",
        """__attribute__((reqd_work_group_size(8, 2, 1)))
        kernel void k(global const int* restrict in, volatile global int* out, int n) {
          #pragma unroll 4
          for (int i = 0; i < n; ++i) out[i] = in[i];
          for (int i = 0; i < n; ++i) out[i] = 0;
        }""",
    )
    assert "reqd_work_group_size(8, 2, 1)" in program
    assert "k(global const int* restrict in, volatile global int* out, int n)" in program
    assert re.findall("#pragma unroll.*", program) == ["#pragma unroll 4"]
    assert program.count("(volatile global any_uint*)out") == 2


@pytest.mark.parametrize(
    ("source", "phrase"),
    [
        ("kernel void k(global int* x) {\n  x[0] = y;\n}", "k.cl:2: use of undeclared identifier"),
        (
            "kernel void k(global int* x, read_only image2d_t i) { x[0] = get_image_width(i); }",
            "OpenCL C cannot express",
        ),
    ],
)
def test_what_cannot_make_the_trip_gets_one_error(source, phrase):
    Path("k.cl").write_text(source)
    execute([WRITER, "k.cl"]).failed(2, phrase)


@pytest.mark.parametrize("name", examples_round_trip.names())
def test_an_example_gives_the_same_bits_and_still_fits_its_spec(name, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", ENVIRONMENT["XDG_CACHE_HOME"])
    folder = Path("trip").resolve()
    examples_round_trip.prepare(name, folder)

    before, after = examples_round_trip.results(name, folder, BUILD / "examples")

    assert before and after.keys() == before.keys()
    for dataset, values in before.items():
        assert_same_bits(after[dataset], values)
    spec = folder / f"{name}.dcl"
    spec.write_text(catalogue.spec_of(name).read_text())
    dcl("check", spec).succeeded()

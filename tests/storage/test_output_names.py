"""What an output may replace, and which datasets it can hold together."""

import os
import signal
from pathlib import Path

import pytest

from harness import build_text, dcl, execute, mpirun, read_datasets, write_datasets
from live_job import LiveJob

SPEC = """param int v = 1
buffer int a[4]
run { for s in 0..<2 { a = v  append a }  print "stored" }
"""


@pytest.mark.parametrize("saving", [[], ["--checkpoint", "saved"]])
@pytest.mark.parametrize("form", ["HDF5", "text"])
def test_the_default_name_replaces_only_what_dcl_wrote(form, saving):
    write_datasets("job.h5", measured=[1, 2]) if form == "HDF5" else Path("job.h5").write_text("x")
    before = Path("job.h5").read_bytes()
    program = build_text(SPEC)

    mpirun(2, program, *saving).failed(2, "job.h5", "dcl did not write")
    execute([program, "--check"]).failed(2, "dcl did not write")
    execute([program, "--check", "--output", "job.h5", "--protect-output"]).failed(2, "not write")
    assert Path("job.h5").read_bytes() == before

    mpirun(1, program, "--output", "job.h5").succeeded()
    mpirun(2, program, "--set", "v=2", *saving).succeeded()
    assert read_datasets("job.h5")["a"].tolist() == [[2] * 4] * 2


def test_a_submitted_job_protects_its_default_name_too():
    Path("plate.dcl").write_text(SPEC)
    write_datasets("plate-v-2.h5", measured=[1, 2])
    dcl("submit", "plate.dcl", "--print", "--sweep", "v=1,2").failed(2, "dcl did not write")


def test_a_file_that_takes_the_default_name_during_the_run_stays_and_so_does_the_result():
    spec = """buffer int a[4]
    run { var double x = 0  for s in 0..<100000000 { x = sqrt(x + s) }  a = x > 0  store a }"""
    with LiveJob([build_text(spec)], {"OMPI_MCA_ess_singleton_isolated": "1"}) as job:
        job.wait_until(Path(".job.h5.dcl-lock").exists, "the job to start")
        os.kill(job.process.pid, signal.SIGSTOP)
        Path("job.h5").write_text("notes")
        os.kill(job.process.pid, signal.SIGCONT)
        outcome = job.outcome()

    (draft,) = Path().glob("dcl-unfinished-*")
    outcome.failed(1, "dcl did not write", draft.name)
    assert Path("job.h5").read_text() == "notes"
    assert read_datasets(draft)["a"].tolist() == [1] * 4


def check(statements):
    Path("job.dcl").write_text(f"""param int k = 0
        buffer float u[8], v[9]  buffer int w[8]
        def keep(n) {{ store u as "u{{n}}" }}
        run {{ {statements} }}""")
    return dcl("check", "job.dcl")


@pytest.mark.parametrize(
    ("statements", "phrase"),
    [
        ("for s in 1..3 { append u }  store u", "'u' is appended to on line 4"),
        ("store u  while sum(u) < 9 { if sum(u) > 3 { append u } }", "'u' is stored on line 4"),
        ("for s in 1..3 { if s < 3 { append u } else { store u } }", "cannot also be stored"),
        ('append u as "/./a//b"  background { store v as "a/b" }', "cannot also be stored"),
        ('append u as "u3"  keep(1 + 2)', "'u3'"),
        ('append u as "u{k}"  store u as "u{k}"', "'u{k}'"),
        ('store u  store v as "u/v"', "not a group"),
        ('store v as "u/a/v"  store u', "not a group"),
        ('append u  append v as "u"', "another shape"),
        ('append u  append u[1..7] as "u"', "another shape"),
        ('append u  append w as "u"', "frames of int"),
    ],
)
def test_check_finds_a_clash(statements, phrase):
    check(statements).failed(2, phrase)


@pytest.mark.parametrize(
    "statements",
    [
        'store u  store v as "u"  store w as "u2/u"',
        'append u  append v[1..8] as "u"  append v[0..<8] as "u"',
        "for s in 3..1 { append u }  store u",
        "if 1 > 2 && sum(u) > 0 { append u }  store u",
        'for s in 1..3 { append u as "u{s}" }  store u',
        'for s in 0..1 { if s { append u as "f{s}" } else { append v as "f{s}" } }',
        "for s in 1..3 { if k == 0 { store u  break }  append u }",
    ],
)
def test_check_passes_what_an_output_can_hold(statements):
    check(statements).succeeded()


def test_a_clash_that_depends_on_parameters_is_found_before_the_first_step():
    program = build_text("""param int every = 0  param int last = 1  param int steps = 3
        buffer int u[2]
        run {
          let films = every > 0
          for s in 0..<steps { print "step"  u = s  if films && s % every == 0 { append u } }
          if last { store u }
        }""")
    assert mpirun(1, program, "--set", "every=2").failed(2, "cannot also be stored").stdout == ""
    execute([program, "--check", "--set", "every=2"]).failed(2, "cannot also be stored")
    execute([program, "--check", "--set", "every=2", "--set", "last=0"]).succeeded()
    execute([program, "--check", "--set", "every=2", "--set", "steps=0"]).succeeded()
    for steps in (3, 5):
        mpirun(1, program, "--checkpoint", "saved", "--set", f"steps={steps}").succeeded()
    assert read_datasets("job.h5")["u"].tolist() == [4, 4]


def test_a_spec_with_many_loads_checks_them_all():
    names = [f"b{i}" for i in range(70)]
    loads = " ".join(f"load {name}" for name in names)
    program = build_text(f"buffer int {'[1], '.join(names)}[1]  run {{ {loads}  store b69 }}")
    write_datasets("in.h5", **{name: [7] for name in names[:-1]})
    execute([program, "--check", "--input", "in.h5"]).failed(2, "no dataset 'b69'")


def test_lines_that_cannot_be_printed_draw_a_warning():
    outcome = execute(["sh", "-c", '"$0" >/dev/full', build_text(SPEC)]).succeeded()
    assert "is being lost: No space left" in outcome.stderr


def test_a_long_spec_resumes_and_breaks_as_a_short_one_does():
    many = range(90)
    body = "".join(f"b{i} = s + {i}  total += b{i}[0]  let t{i} = total\n" for i in many)
    program = build_text(
        "".join(f"buffer int b{i}[2]\n" for i in many)
        + "run { var long total = 0\n"
        + "".join(f"b{i} = -1\n" for i in many)
        + f"for s in 0..<5 {{ {body} if s == 2 {{ break }}  append t89 }}\n"
        + "".join(f"store b{i}\n" for i in many)
        + "}"
    )
    assert mpirun(2, program, "--checkpoint", "saved", "--time-limit", 0).code == 75
    mpirun(1, program, "--checkpoint", "saved").succeeded()

    output = read_datasets("job.h5")
    assert output["t89"].tolist() == [sum(many), 2 * sum(many) + 90]
    assert [output[f"b{i}"][1] for i in many] == [2 + i for i in many]

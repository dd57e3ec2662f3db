"""What `dcl submit` asks of Slurm, and what it refuses before it asks."""

import shlex
from pathlib import Path

import pytest

from harness import ROOT
from tests.slurm.stand_ins import options_in_script

JOB = ["chain.dcl", "--input", "start.h5"]


def printed(cluster, options, env=None):
    return cluster.submit(*JOB, "--print", *shlex.split(options), env=env).succeeded().stdout


def assert_nothing_changed(cluster):
    assert not cluster.jobs()
    assert sorted(path.name for path in Path().iterdir()) == ["chain.cl", "chain.dcl", "start.h5"]


@pytest.mark.parametrize(
    "options",
    [
        "--nodes=2 --time=1:00 --partition=p --account=a --mem=4G --hold --verbose",
        "--nodes 2 --time 1:00 --partition p --account a --hold --mem 4G --verbose",
        "-N 2 -t1:00 -p p -Aa --mem 4G -Hv",
    ],
)
def test_each_spelling_of_an_option_reaches_sbatch(cluster, options):
    site = {"SBATCH_PARTITION": "the site's default"}
    cluster.submit(*JOB, *options.split(), env=site).succeeded()
    asked = {"nodes": "2", "time": "1:00", "partition": "p", "account": "a", "mem": "4G"}
    asked |= {"hold": "", "verbose": "", "requeue": "", "open-mode": "append"}
    (job,) = cluster.jobs()
    assert asked.items() <= job["options"].items()
    assert asked.items() <= options_in_script(Path("chain.job-1/job.sbatch").read_text()).items()


def test_output_input_and_quiet_belong_to_the_job(cluster):
    script = printed(cluster, "--output results.h5 --quiet -o %j.txt --checkpoint-memory 64")
    assert options_in_script(script)["output"] == "%j.txt"
    assert "quiet" not in options_in_script(script)
    assert "--input start.h5 --output results.h5 --quiet --checkpoint-memory 64" in script
    assert "--checkpoint results.checkpoints" in script


def test_print_changes_nothing_and_gives_a_script_that_runs(cluster):
    script = printed(cluster, "")
    assert_nothing_changed(cluster)
    Path("mine.sbatch").write_text(script)
    assert cluster.sbatch("mine.sbatch").start().wait() == "COMPLETED"


@pytest.mark.parametrize(
    ("options", "ranks"),
    [
        ("--gpus-per-node 4", {"ntasks-per-node": "4"}),
        ("--gpus-per-node a100:2,v100:1", {"ntasks-per-node": "3"}),
        ("--gres=tmp:9,gpu:a100:2", {"ntasks-per-node": "2"}),
        ("--gres=gpu:a100", {"ntasks-per-node": "1"}),
        ("-G 6", {"ntasks": "6", "gpus-per-task": "1"}),
        ("--gpus-per-node 4 --ntasks-per-node 2", {"ntasks-per-node": "2"}),
        ("--gres gres/gpu:3", {"ntasks-per-node": "3"}),
        ("--tres-per-task cpu=4,gres/gpu:a100=2 --gpus-per-node 4", {"ntasks-per-node": "2"}),
        ("--tres-per-task=gres/gpu=1 -n 8", {"ntasks": "8"}),
        ("--tres-per-task=gres:gpu:2 -G 6", {}),
        ("--tres-per-task=cpu=4", {"ntasks-per-node": "1"}),
        ("--nodes 3", {"ntasks-per-node": "1"}),
        ("-n 8", {"ntasks": "8"}),
    ],
)
def test_there_is_a_rank_for_each_gpu_unless_the_user_says(cluster, options, ranks):
    script = printed(cluster, options)
    chosen = {name: n for name, n in options_in_script(script).items() if "task" in name}
    chosen.pop("tres-per-task", None)
    assert chosen == ranks
    assert ("--devices gpu" in script) == ("gpu" in options or "-G" in options)


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ("", "USR1@120"),
        ("-t 20", "USR1@120"),
        ("-t 10:30", "USR1@63"),
        ("-t 0:30:00", "USR1@180"),
        ("-t 0-0:15", "USR1@90"),
        ("-t 3-0", "USR1@300"),
        ("-t 4:00:00 --time-min 1", "USR1@10"),
        ("-t 60 --signal=B:USR1@900", "B:USR1@900"),
    ],
)
def test_the_warning_comes_a_tenth_of_the_limit_early(cluster, options, warning):
    assert options_in_script(printed(cluster, options))["signal"] == warning


def test_array_limits_how_many_tasks_of_a_sweep_run_at_once(cluster):
    assert options_in_script(printed(cluster, "--sweep salt=1,2,3 -a %2"))["array"] == "0-2%2"


MANY = ",".join(map(str, range(101)))


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("--set setps=3", "setps"),
        ("--input missing.h5", "missing.h5"),
        ("--output nowhere/out.h5", "nowhere/out.h5"),
        ("--output start.h5", "start.h5"),
        ("--checkpoint-every soon", "--checkpoint-every"),
        ("--checkpoint here --no-checkpoint", "contradict"),
        ("--time 4h", "--time takes"),
        ("--time 1:2-3", "--time takes"),
        ("--gpus-per-node many", "[TYPE:]COUNT"),
        ("--nodes --time 5", "--nodes needs a value"),
        ("--out results.h5", "did you mean '--output'"),
        ("--strict other.dcl", "'other.dcl' is neither"),
        ("-Z", "'-Z' is not known"),
        ("--signal=HUP@60", "USR1 or TERM"),
        ("--wrap true", "--wrap"),
        ("--array 0-3", "--sweep makes the array"),
        ("-D nowhere", "cannot work in"),
        ("-o results.h5", "cannot be the log"),
        ("--log chain.cl", "cannot be the log"),
        ("--log nowhere/log", "cannot write the log"),
        ("--log a -o b", "not both"),
        ("--sweep salt", "--sweep takes"),
        ("--sweep salt=1,,2", "empty value"),
        ("--sweep salt=1,x", "That is in the job for salt=x"),
        ("--sweep salt=1,1", "salt=1 twice"),
        ("--sweep salt=1,2 --set salt=3", "'salt' is swept"),
        ("--sweep salt=1,2 --output out.h5", "would both use"),
        ("--sweep salt=1,2 --checkpoint saved/", "would both use"),
        ("--sweep salt=1,2 --report report.json", "would both use"),
        ("--sweep salt=1,2 --output {salt}.h5 --input 2.h5", "would both use"),
        ("--sweep salt=1,11 --sweep steps=1,11 --output {salt}{steps}.h5", "use '111."),
        ("--sweep salt=1,2 --log {salt}.log", "%a"),
        pytest.param(f"--sweep salt={MANY} --sweep steps={MANY}", "at most 10000", id="many"),
    ],
)
def test_bad_options_are_refused_before_queueing(cluster, options, phrase):
    cluster.submit(*JOB, *shlex.split(options)).failed(2, phrase)
    assert_nothing_changed(cluster)


def test_a_bad_spec_or_input_is_refused_before_queueing(cluster):
    cluster.submit("--print").failed(2, "SPEC is required")
    cluster.submit("--mem", "4G", *JOB).failed(2, "put the spec before '--mem'")
    cluster.submit("chain.dcl").failed(2, "'u'")
    Path("chain.dcl").write_text("run { store nothing }")
    cluster.submit(*JOB).failed(2, "chain.dcl:1:")
    assert_nothing_changed(cluster)


def test_a_job_that_sbatch_does_not_queue_leaves_nothing_behind(cluster):
    refused = cluster.submit(*JOB, "--no-such-option")
    assert (refused.code, "--no-such-option" in refused.stderr) == (1, True)
    cluster.submit(*JOB, env={"DCL_SBATCH": "no-sbatch"}).failed(1, "cannot find")
    cluster.submit(*JOB, "--test-only").succeeded()
    assert_nothing_changed(cluster)


def test_a_second_submission_leaves_the_first_alone_and_mentions_its_checkpoints(cluster):
    assert cluster.submit(*JOB).succeeded().stderr == ""
    assert cluster.jobs()[0].start().wait() == "COMPLETED"
    first = Path("chain.job-1/job.sbatch").read_text()
    assert "'chain.checkpoints' is from an earlier run" in cluster.submit(*JOB).succeeded().stderr
    assert Path("chain.job-1/job.sbatch").read_text() == first
    assert Path("chain.job-2/chain").is_file()


def test_a_template_may_have_crlf_and_a_byte_order_mark(cluster):
    usual = (ROOT / "slurm/job.sbatch.in").read_text()
    Path("site").write_text("\ufeff" + usual + "echo done\n", newline="\r\n")
    script = printed(cluster, "", env={"DCL_SLURM_TEMPLATE": "site"})
    assert script == printed(cluster, "") + "echo done\n"


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (None, "cannot read the template"),
        ("# @DIRECTIVES@\n# @JOB@\n", "start with #!"),
        ("#!/bin/bash\n# @DIRECTIVES@\n", "'# @JOB@' once"),
        ("#!/bin/bash\nmodule load mpi\n# @DIRECTIVES@\n# @JOB@\n", "no command before"),
    ],
)
def test_a_bad_template_is_refused(cluster, text, phrase):
    if text:
        Path("site").write_text(text)
    cluster.submit(*JOB, env={"DCL_SLURM_TEMPLATE": "site"}).failed(2, phrase)
    assert not cluster.jobs()

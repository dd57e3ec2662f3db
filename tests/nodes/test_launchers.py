"""A job keeps its exit code under any launcher, and refuses one that its MPI does not know."""

from pathlib import Path

import pytest

from harness import RANK, build_text, execute, mpirun, shared_library, sweep
from mpi_settings import IS_OPEN_MPI, LENIENT, LENIENT_OPTIONS, MPI, SLURM_PLUGIN

KERNELS = """
kernel void blur(global const int* u, global int* v, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  v[y * n + x] = u[max(y - 1, 0) * n + x] + u[min(y + 1, n - 1) * n + x];
}
"""
SPEC = """source "job.cl"
param int steps = 100
let n = 512
buffer int u[n, n], v[n, n]
kernel blur per item (x, y) { reads u[y-1..y+1, x]  overwrites v[y, x]  split y }
run {
  u[y in *, x in *] = x + y
  append u[0, *] as "rows"
  for step in 0..<steps { blur(u, v, n) over (n, n); swap u, v }
  require steps != 13, "unlucky"
  store u
}
"""
STOP = ["--checkpoint", "saved", "--time-limit", "0"]
pytestmark = pytest.mark.xdist_group("launchers")


def watched(*options, env=None, last_rank=""):
    """Only the first rank sends its halos a step early. No rank's end makes mpirun kill another."""
    rank = f"""trap : USR1  # With that, Hydra tells of a rank that has not finalised.
        case {RANK} in
          0) own="DCL_OVERLAP=always" ;;
          1) own="DCL_OVERLAP=never" ;;
          2) own="DCL_OVERLAP=never {last_rank}" ;;
        esac
        env $own LD_PRELOAD=$0 "$@"; echo $? >>codes"""
    library = shared_library(Path(__file__).with_name("finalising.c"), compiler="mpicc")
    modes = LENIENT | {"DCL_HALO_DEPTH": "1", "DCL_TILE_BYTES": "0"} | (env or {})
    command = ["bash", "-c", rank, library, build_text(SPEC, KERNELS), *options]
    outcome = mpirun(3, *LENIENT_OPTIONS, *command, env=modes)
    return outcome.stderr, [int(code) for code in Path("codes").read_text().split()]


@pytest.mark.parametrize(
    ("options", "code"), [(STOP, 75), (["--set", "steps=13"], 1), (["--set", "other=1"], 2)]
)
def test_every_rank_finalises_and_then_exits_with_the_jobs_code(options, code):
    """Hydra and Slurm's PMIx plugin kill the others when one does not."""
    stderr, codes = watched(*options)
    assert codes == [code] * 3, stderr
    sent = [int(Path(f"finalised-{rank}").read_text()) for rank in range(3)]
    assert not Path("closing-0").exists()
    if code == 75:
        # Every exchange that one rank has begun is joined by the others.
        assert sent[0] == sent[2] == sent[1] / 2 > 0
        assert "error" not in stderr


def test_a_stop_is_not_announced_while_a_rank_is_still_in_a_reduction():
    """That rank would leave the call, and MPI would later write into its dead stack."""
    stderr, codes = watched(*STOP, last_rank="LAGS=1")
    assert codes == [75] * 3, stderr
    assert (len(list(Path().glob("finalised-*"))), list(Path().glob("open-*"))) == (3, [])


@pytest.mark.parametrize("fault", sweep(["crashes"], ["hangs"]))
def test_a_fault_in_finalising_changes_nothing(fault):
    stderr, codes = watched(*STOP, env={"FINALISING": fault})
    assert codes == [75] * 3
    assert "error" not in stderr


SRUN = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}
OTHER_PLUGIN = "pmi2" if IS_OPEN_MPI else "pmix"
HYDRA = {"PMI_SIZE": "4", "PMI_RANK": "0", "MPI_LOCALNRANKS": "4"}
OTHER_MPIRUN = HYDRA if IS_OPEN_MPI else {"OMPI_COMM_WORLD_SIZE": "4", "OMPI_COMM_WORLD_RANK": "0"}


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        (SRUN, f"`srun --mpi={SLURM_PLUGIN}`"),
        (SRUN | {"SLURM_MPI_TYPE": f"{SLURM_PLUGIN}_v4"}, f"`srun --mpi={OTHER_PLUGIN}`"),
        (OTHER_MPIRUN, f"the mpirun of the {MPI}"),
    ],
)
def test_a_task_that_is_rank_0_of_1_is_refused(variables, advice):
    outcome = execute([build_text(SPEC, KERNELS)], env=variables)
    outcome.failed(2, "started 4 tasks", "rank 0 of 1", advice)
    assert not list(Path().iterdir())


def test_only_the_first_such_task_says_so():
    outcome = execute([build_text(SPEC, KERNELS)], env=SRUN | {"SLURM_PROCID": "3"})
    assert (outcome.code, outcome.stderr) == (2, "")


def test_one_rank_may_be_started_on_purpose_within_a_step():
    mpirun(1, build_text(SPEC, KERNELS), env=SRUN).succeeded()
    in_a_terminal = {"SLURM_PTY_PORT": "1234", "SLURM_TASK_PID": "1"}
    execute([build_text(SPEC, KERNELS)], env=SRUN | in_a_terminal).succeeded()

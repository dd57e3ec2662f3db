"""What the tests must know of the MPI of the build: Open MPI 4 or 5, or MPICH.

Each ignores the variables of the others.
"""

import os
import shutil
import tempfile
from pathlib import Path


def _dcl_under_test() -> Path:
    """A build folder. With none, it is the prefix of the dcl on the PATH, which has its layout."""
    built = Path(__file__).parents[2] / "build"
    installed = shutil.which("dcl")
    usual = Path(installed).resolve().parents[1] if installed and not built.exists() else built
    return Path(os.environ.get("DCL_BUILD_DIR", usual)).resolve()


BUILD = _dcl_under_test()
CACHE = (
    BUILD / "tests" / "cache"
    if (BUILD / "CMakeCache.txt").exists()
    else Path(tempfile.gettempdir(), f"dcl-test-cache-{os.getuid()}")
)
_TOOLS = dict(
    line.split(" ", 1) for line in (BUILD / "share/dcl/tools.txt").read_text().splitlines()
)
MPI = _TOOLS["mpi"]
IS_OPEN_MPI = MPI == "Open MPI"
IS_OPEN_MPI_4 = Path(_TOOLS["launcher"]).resolve().name == "orterun"
SLURM_PLUGIN = "pmix" if IS_OPEN_MPI else "pmi2"

# One host and loopback only, which also spares MPI its slow search for a fabric.
ONE_HOST = {
    "OMPI_MCA_pml": "ob1",
    # Open MPI 5 takes `vader` for its `sm`.
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_smsc": "^cma",
    "OMPI_MCA_plm": "isolated",
    "PRTE_MCA_plm_ssh_agent": "false",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "UCX_TLS": "self,sm",
    "HYDRA_IFACE": "lo",
}

# What `dcl run` sets by itself.
MPIRUN_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": "slot:oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "OMPI_MCA_orte_execute_quiet": "1",
}

# The launcher lets a rank end without MPI_Finalize, as srun does.
LENIENT = {
    "OMPI_MCA_orte_allowed_exit_without_sync": "1",
    "PRTE_MCA_prte_allowed_exit_without_sync": "1",
}
LENIENT_OPTIONS = [] if IS_OPEN_MPI else ["-disable-auto-cleanup"]

# What `dcl run` gives the launcher on a terminal.
UNBUFFERING = _TOOLS["unbuffering"].split()

RANK_VARIABLE = "OMPI_COMM_WORLD_RANK" if IS_OPEN_MPI else "PMI_RANK"


def session_folder(folder: Path | str) -> dict[str, str]:
    """Variables that put the files of a launcher and of its shared memory there."""
    names = ["OMPI_MCA_orte_tmpdir_base", "OMPI_MCA_btl_vader_backing_directory"]
    return dict.fromkeys([*names, "PRTE_MCA_prte_tmpdir_base"], str(folder))

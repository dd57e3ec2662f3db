"""Runs the two sides of a row: a dcl job, and a CUDA baseline."""

import json
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.comparison import Timing
from bench.examples.running import Figures, RunFailed, execute


@dataclass(frozen=True)
class Launch:
    """The ranks of a run, and how they or a rank's workers are joined."""

    ranks: int = 1
    route: str = "auto"
    workers: int = 1
    backend: str = "cuda"


@dataclass(frozen=True)
class Sides:
    programs: Path
    scratch: Path
    timeout: float
    # On a CPU no back end is chosen, so only the script's own logic is tried.
    devices: str
    dcl_environment: Mapping[str, str]
    dcl_options: Sequence[str]

    def mpirun(self, launch: Launch, command: Sequence[object], env: Mapping[str, str]) -> str:
        aware = os.environ.get("DCL_GPU_AWARE_MPI") if launch.route == "mpi" else None
        launcher = Path(aware, "mpirun") if aware else "mpirun"
        with tempfile.TemporaryDirectory() as session:
            # mpiruns that start together race to make and remove a shared session folder.
            own = {"OMPI_MCA_orte_tmpdir_base": session, **env}
            return execute([launcher, "-n", launch.ranks, *command], self.timeout, own)

    def run_job(
        self, program: str, launch: Launch, options: Sequence[object], output: Path | None = None
    ) -> Figures:
        """The job's report. A job that falls back to another back end or route has failed."""
        env = {"DCL_ROUTE": launch.route, "DCL_WORKERS_PER_GPU": str(launch.workers)}
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            written = Path(folder, "report.json")
            command = [self.programs / program, *options, "--devices", self.devices, "--quiet"]
            command += ["--output", output or Path(folder, "dcl.h5"), "--report", written]
            command += ["--backend", launch.backend] if self.devices == "gpu" else []
            self.mpirun(launch, [*command, *self.dcl_options], {**env, **self.dcl_environment})
            report: Figures = json.loads(written.read_text())
        if self.devices == "gpu":
            if report["backend"] != launch.backend:
                raise RunFailed(f"the job took the back end {report['backend']}")
            if launch.route != "auto" and report["routes"] != [launch.route]:
                raise RunFailed(f"the job took the routes {report['routes']}")
        return report

    def run_baseline(
        self, program: str, launch: Launch, options: Sequence[object], steps: int, repeats: int
    ) -> dict[str, list[Timing]]:
        """Each variant's timings, under its name and the setting that it found fastest."""
        command = [self.programs / program, *options, "--steps", steps, "--repeats", repeats]
        timings = defaultdict(list)
        lines = re.findall(r"^timed (\S+) (\S+) (\S+) (.*)", self.mpirun(launch, command, {}), re.M)
        for variant, stepping, whole, choice in lines:
            name = f"{variant} ({choice})" if choice else variant
            timings[name].append(Timing(float(whole), float(stepping) / steps))
        if not timings:
            raise RunFailed(f"{program} timed nothing")
        return dict(timings)

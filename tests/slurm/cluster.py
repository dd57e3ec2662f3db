"""Plays Slurm's controller for the stand-ins: it starts batch scripts, and sends them signals."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from harness import DCL, MPIRUN_ENVIRONMENT, environment, execute
from mpi_settings import LENIENT, LENIENT_OPTIONS, SLURM_PLUGIN
from tests.slurm import stand_ins

PATIENCE = 120


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.shells = []
        (folder / "bin").mkdir()
        for name in ("sbatch", "scontrol", "srun"):
            words = shlex.join([sys.executable, "-SB", stand_ins.__file__, name])
            (folder / "bin" / name).write_text(f'#!/bin/sh\nexec {words} "$@"\n')
            (folder / "bin" / name).chmod(0o755)
        # Never a real Slurm, nor the job that the tests may be running in.
        self.env = {
            name: None
            for name in os.environ
            if name.startswith(("SLURM_", "SBATCH_", "SRUN_", "DCL_SBATCH", "DCL_SLURM_"))
        }
        self.env |= MPIRUN_ENVIRONMENT | LENIENT
        self.env |= {
            "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
            "STAND_IN_QUEUE": str(folder),
            "STAND_IN_PLUGIN": SLURM_PLUGIN,
            "STAND_IN_MPIRUN": " ".join(["mpirun", *LENIENT_OPTIONS]),
        }

    def submit(self, *arguments, env=None, dcl=DCL):
        return execute([dcl, "submit", *arguments], env=self.env | (env or {}))

    def sbatch(self, *arguments):
        execute(["sbatch", *arguments], env=self.env).succeeded()
        return self.jobs()[-1]

    def jobs(self):
        """In the order of submission, and then of task."""
        found = [Job(self, path) for path in self.folder.glob("job-*")]
        return sorted(found, key=lambda job: (job["array"], job["task"]))

    def close(self):
        for shell in self.shells:
            if shell.poll() is None:
                for step in self.folder.glob("step-*"):
                    stand_ins.signal_ranks(step, signal.SIGKILL)
                os.killpg(shell.pid, signal.SIGKILL)
                shell.wait()


class Job:
    def __init__(self, cluster, record):
        self.cluster = cluster
        self.record = record

    def __getitem__(self, key):
        return json.loads(self.record.read_text()).get(key)

    def update(self, **changes):
        stand_ins.save(self.record, json.loads(self.record.read_text()) | changes)

    def log_path(self):
        symbols = {"%": "%", "j": self["number"], "A": self["array"], "a": self["task"]}
        pattern = os.path.join(self["folder"], self["options"].get("output", "slurm-%j.out"))
        if "\\" in pattern:
            return Path(re.sub(r"\\(\\?)", r"\1", pattern))
        return Path(re.sub("%([%jAa])", lambda symbol: str(symbols[symbol[1]]), pattern))

    def log(self):
        return self.log_path().read_text()

    def start(self, seconds=3600):
        assert self["state"] == "PENDING"
        options = self["options"]
        on_each_node = int(options.get("ntasks-per-node", 1))
        env = {
            "SLURM_JOB_ID": self["number"],
            "SLURM_NTASKS": options.get("ntasks", int(options.get("nodes", 1)) * on_each_node),
            "SLURM_CPUS_PER_TASK": options.get("cpus-per-task"),
            "SLURM_RESTART_COUNT": self["restarts"] or None,
            "SLURM_ARRAY_TASK_ID": self["task"],
            "SLURM_ARRAY_JOB_ID": None if self["task"] is None else self["array"],
        }
        script = self.cluster.folder / f"script-{self['array']}"
        script.chmod(0o755)
        with self.log_path().open("a" if options.get("open-mode") == "append" else "w") as log:
            self.earlier_log = len(self.log())
            # The script waits until its record is up to date.
            self.shell = subprocess.Popen(
                ["sh", "-c", 'read -r _; exec "$0"', script],
                cwd=self["folder"],
                env=environment(
                    self.cluster.env | {k: str(v) for k, v in env.items() if v is not None}
                ),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.cluster.shells.append(self.shell)
        self.update(state="RUNNING", shell=self.shell.pid, end=int(time.time() + seconds))
        self.shell.stdin.close()
        return self

    def once_it_prints(self, text, times=1):
        deadline = time.monotonic() + PATIENCE
        while self.log()[self.earlier_log :].count(text) < times:
            assert self.shell.poll() is None and time.monotonic() < deadline, self.log()
            time.sleep(0.005)
        return self

    def send(self, number, ranks=True, shell=False):
        if ranks:
            for step in self.cluster.folder.glob(f"step-{self['number']}-*"):
                stand_ins.signal_ranks(step, number)
        if shell:
            with suppress(ProcessLookupError):
                self.shell.send_signal(number)
        return self

    def warn(self):
        """Sends what --signal asked for."""
        request = re.fullmatch(r"(B:)?(\w+)@\d+", self["options"]["signal"])
        to_shell = bool(request[1])
        return self.send(signal.Signals["SIG" + request[2]], ranks=not to_shell, shell=to_shell)

    def terminate(self, ranks_get=signal.SIGTERM, **changes):
        self.update(state="COMPLETING", **changes)
        return self.send(signal.SIGTERM, ranks=False, shell=True).send(ranks_get)

    def cancel(self):
        return self.terminate(ending="CANCELLED")

    def time_out(self, ranks_get=signal.SIGTERM):
        return self.terminate(ranks_get, ending="TIMEOUT", reason="TimeLimit")

    def preempt(self, mode):
        if mode == "requeue":
            return self.terminate(requeued=True)
        if mode == "cancel":
            return self.terminate(ending="PREEMPTED", preempted=int(time.time()))
        # With a grace time, the job goes on running, and only its steps are told.
        self.update(preempted=int(time.time()))
        return self.send(signal.SIGTERM)

    def wait(self):
        """Returns the job's state once its script has ended."""
        self.code = self.shell.wait(PATIENCE)
        if self["requeued"]:
            self.update(state="PENDING", restarts=self["restarts"] + 1, requeued=False)
            self.update(reason="None", preempted="None", ending=None)
        else:
            self.update(state=self["ending"] or ("FAILED" if self.code else "COMPLETED"))
        return self["state"]

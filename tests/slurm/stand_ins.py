"""Stand-ins for sbatch, srun and scontrol: `stand_ins.py COMMAND ARGUMENTS`.

They keep the queue in the folder that STAND_IN_QUEUE names, where cluster.py plays the controller.
They do what the manuals of Slurm 22.05 say, and what vm/scenario finds it to do.
"""

import getopt
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

SHORT_NAMES = {"A": "account", "J": "job-name", "N": "nodes", "o": "output", "t": "time"}
FLAGS = ["exclusive", "hold", "no-requeue", "quiet", "requeue", "test-only", "verbose"]
WITH_VALUES = [
    *SHORT_NAMES.values(),
    *("array", "comment", "constraint", "cpus-per-task", "gpus", "gpus-per-node", "gpus-per-task"),
    *("gres", "mem", "ntasks", "ntasks-per-node", "open-mode", "partition", "signal", "time-min"),
    "tres-per-task",
]


def queue():
    return Path(os.environ["STAND_IN_QUEUE"])


def save(path, value):
    draft = path.with_name(f"draft-{os.getpid()}")
    draft.write_text(json.dumps(value))
    draft.replace(path)


def words_of_directive(line):
    """Quotes group, a backslash escapes, # starts a comment, and nothing is expanded."""
    if re.search("hetjob|packjob", line, re.IGNORECASE):
        sys.exit("sbatch: error: a heterogeneous job")
    words, word, quote, letters = [], "", "", iter(line + " ")
    for letter in letters:
        if letter == "\\":
            word += next(letters)
        elif quote:
            quote, word = ("", word) if letter == quote else (quote, word + letter)
        elif letter in "\"'":
            quote = letter
        elif letter == "#" or letter.isspace():
            words, word = [*words, word], ""
            if letter == "#":
                break
        else:
            word += letter
    if quote:
        sys.exit("sbatch: fatal: Unmatched quote")
    return [word for word in words if word]


def read_options(words):
    long_names = FLAGS + [name + "=" for name in WITH_VALUES]
    try:
        pairs, rest = getopt.getopt(words, ":".join(SHORT_NAMES) + ":", long_names)
    except getopt.GetoptError as error:
        sys.exit(f"sbatch: {error}")
    return {SHORT_NAMES.get(name[1:], name[2:]): value for name, value in pairs}, rest


def options_in_script(script):
    if not script.startswith("#!") or "\r\n" in script:
        sys.exit("sbatch: error: This does not look like a batch script")
    words = []
    for line in script.split("\n"):
        if line.startswith("#SBATCH"):
            words += words_of_directive(line.removeprefix("#SBATCH"))
        elif line.strip() and not line.lstrip().startswith("#"):
            break
    options, rest = read_options(words)
    if rest:
        sys.exit(f"sbatch: error: Invalid directive found in batch script: {rest[0]}")
    return options


def sbatch(arguments):
    given, (path,) = read_options(arguments)
    script = Path(path).read_bytes().decode()
    names = {"SBATCH_ACCOUNT": "account", "SBATCH_PARTITION": "partition"}
    inherited = {name: os.environ[key] for key, name in names.items() if key in os.environ}
    options = options_in_script(script) | inherited | given
    if "test-only" in options:
        return 0

    number = 100 * (1 + len(list(queue().glob("script-*"))))
    shutil.copy(path, queue() / f"script-{number}")
    job = {"options": options, "folder": os.getcwd(), "array": number, "restarts": 0}
    job |= {"state": "PENDING", "reason": "None", "preempted": "None", "end": "Unknown"}
    if "array" in options:
        last = int(options["array"].removeprefix("0-").split("%")[0])
        for task in range(last + 1):
            # The last task keeps the number of the array.
            own = number if task == last else number + 1 + task
            save(queue() / f"job-{own}", job | {"number": own, "task": task})
    else:
        save(queue() / f"job-{number}", job | {"number": number, "task": None})
    print(f"Submitted batch job {number}")
    return 0


def jobs_named(name):
    jobs = [json.loads(path.read_text()) for path in queue().glob("job-*")]
    return [
        job
        for job in jobs
        if name in (str(job["number"]), str(job["array"]), f"{job['array']}_{job['task']}")
    ]


def scontrol(arguments):
    if arguments == ["show", "config"]:
        print("MpiDefault              = none")
        return 0
    jobs = jobs_named(arguments[-1])
    if not jobs:
        sys.exit("Invalid job id specified")
    for job in jobs:
        if arguments[:-1] == ["show", "job"]:
            end = job["end"]
            if end != "Unknown" and os.environ.get("SLURM_TIME_FORMAT") != "%s":
                end = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(end))
            print(f"JobId={job['number']} JobName={job['options'].get('job-name')}")
            print(f"   JobState={job['state']} Reason={job['reason']} Dependency=(null)")
            print(f"   StartTime=0 EndTime={end} Deadline=N/A")
            print(f"   PreemptEligibleTime=0 PreemptTime={job['preempted']}")
        elif arguments[:-1] != ["requeue"]:
            sys.exit(f"invalid keyword: {arguments[0]}")
        elif "no-requeue" in job["options"]:
            sys.exit("Requested operation is presently disabled")
        else:
            # Even a job that has finished or was cancelled.
            save(queue() / f"job-{job['number']}", job | {"state": "COMPLETING", "requeued": True})
            if job["state"] == "RUNNING":
                os.kill(job["shell"], signal.SIGTERM)
    return 0


# mpirun only introduces the ranks to each other. Signals and exit codes go round it.
RANK = """
trap : USR1
note=$1/${OMPI_COMM_WORLD_RANK-$PMI_RANK}; shift
(echo $BASHPID >"$note.new"; mv "$note.new" "$note.pid"; exec "$@")
echo $? >"$note.code"
"""


def signal_ranks(step, number):
    for note in step.glob("*.pid"):
        if not note.with_suffix(".code").exists():
            with suppress(ProcessLookupError):
                os.kill(int(note.read_text()), number)


def srun(arguments):
    pairs, command = getopt.getopt(arguments, "", ["export=", "kill-on-bad-exit=", "mpi=", "wait="])
    options = dict(pairs)
    plugin = options.get("--mpi", os.environ.get("SLURM_MPI_TYPE", "none"))
    if plugin == "list":
        print("MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix")
        return 0
    if plugin != os.environ["STAND_IN_PLUGIN"]:
        sys.exit(f"this MPI cannot start with the plugin {plugin}")

    step = Path(tempfile.mkdtemp(dir=queue(), prefix=f"step-{os.environ['SLURM_JOB_ID']}-"))
    signal.signal(signal.SIGUSR1, lambda *_: signal_ranks(step, signal.SIGUSR1))
    signal.signal(signal.SIGTERM, lambda *_: signal_ranks(step, signal.SIGKILL))
    # mpirun would look for Slurm's own daemons.
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("SLURM_") or name == "SLURM_JOB_END_TIME"
    }
    ranks = os.environ["SLURM_NTASKS"]
    words = [
        *os.environ["STAND_IN_MPIRUN"].split(),
        "-n",
        ranks,
        "bash",
        "-c",
        RANK,
        "rank",
        str(step),
        *command,
    ]
    # The site has KillOnBadExit=1.
    kills = options.get("--kill-on-bad-exit") != "0"
    with subprocess.Popen(words, env=env, stdin=subprocess.DEVNULL) as launcher:
        while launcher.poll() is None:
            if kills and any(note.read_text().strip("0\n") for note in step.glob("*.code")):
                signal_ranks(step, signal.SIGKILL)
            time.sleep(0.01)
    codes = [int(note.read_text() or 137) for note in step.glob("*.code")]
    return max(codes + [137] * (int(ranks) - len(codes)))


if __name__ == "__main__":
    sys.exit({"sbatch": sbatch, "scontrol": scontrol, "srun": srun}[sys.argv[1]](sys.argv[2:]))

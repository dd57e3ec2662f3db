"""Runs an MPI program on two hosts that an emulated slow link joins. It needs root.

The hosts are network namespaces of this machine, with half of its cores each.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

ADDRESSES = ("10.9.0.1", "10.9.0.2")
DEVICE = "wire"

# Programs share out the cores themselves, so mpirun must not bind them.
MPIRUN_DEFAULTS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": "slot:oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
}


def over_wire(agent: Path) -> dict[str, str]:
    """Variables with which MPI joins hosts by DEVICE alone, and starts daemons by `agent`."""
    return {
        "OMPI_MCA_plm": "rsh",
        "OMPI_MCA_plm_rsh_agent": str(agent),
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader,tcp",
        "OMPI_MCA_btl_tcp_if_include": DEVICE,
        "OMPI_MCA_oob_tcp_if_include": DEVICE,
        "PRTE_MCA_plm_ssh_agent": str(agent),
        "PRTE_MCA_prte_if_include": DEVICE,
        "HYDRA_LAUNCHER": "rsh",
        "HYDRA_LAUNCHER_EXEC": str(agent),
        "HYDRA_IFACE": DEVICE,
        # UCX would find that the hosts share their memory.
        "UCX_TLS": "self,tcp",
        "UCX_NET_DEVICES": DEVICE,
    }


def on_host(name: str, cores: Sequence[int]) -> list[str]:
    """The start of a command that runs its last words, a shell line, on that host."""
    renamed = f'hostname {name} && exec sh -c "$*"'
    bound = ["taskset", "--cpu-list", ",".join(map(str, cores))]
    return ["ip", "netns", "exec", name, *bound, "unshare", "--uts", "sh", "-c", renamed, "sh"]


@dataclass(frozen=True)
class Link:
    programs: Path
    first_name: str
    first_cores: Sequence[int]
    # Starts a shell line on the second host.
    agent: Path

    def command(self, ranks: int, words: Sequence[object]) -> list[str]:
        """`mpirun -n ranks words`, with the first half of the ranks on the first host."""
        hosts = f"{self.first_name}:{(ranks + 1) // 2},{ADDRESSES[1]}:{max(ranks // 2, 1)}"
        line = ["env", *(f"{name}={value}" for name, value in over_wire(self.agent).items())]
        line += ["mpirun", "--host", hosts, "-n", str(ranks), *map(str, words)]
        return [*on_host(self.first_name, self.first_cores), shlex.join(line)]

    def measure(self) -> tuple[float, float]:
        """What an MPI ping-pong finds: microseconds one way, and Gbit/s."""
        command = self.command(2, [self.programs / "link_ping_pong"])
        printed = subprocess.check_output(command, env=MPIRUN_DEFAULTS | dict(os.environ))
        latency, bandwidth = map(float, printed.split())
        return latency, bandwidth

    def describe(self) -> str:
        latency, bandwidth = self.measure()
        return f"Emulated link: a ping-pong measures {latency:.0f} µs and {bandwidth:.2f} Gbit/s."


def ip(*words: str) -> None:
    if subprocess.run(["ip", *words], check=False).returncode != 0:
        sys.exit(f"error: `ip {' '.join(words)}` failed. An emulated link needs root.")


@contextmanager
def emulated_link(programs: Path, delay_us: float, gbit: float) -> Iterator[Link]:
    """`programs` is the folder of link_relay and link_ping_pong. The delay is one way."""
    names = [f"dcl-{os.getpid()}-{side}" for side in "ab"]
    cores = sorted(os.sched_getaffinity(0))
    half = max(len(cores) // 2, 1)
    with ExitStack() as stack:
        for name in names:
            ip("netns", "add", name)
            stack.callback(ip, "netns", "delete", name)
        # Both devices begin on the first host, so this machine's own network never sees them.
        words = [str(programs / "link_relay"), DEVICE, "far", str(delay_us), str(gbit)]
        relay = subprocess.Popen(
            ["ip", "netns", "exec", names[0], *words], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        stack.enter_context(relay)
        if relay.stdout is None or not relay.stdout.readline():
            sys.exit("error: the link's relay did not start")
        ip("-n", names[0], "link", "set", "far", "netns", names[1])
        ip("-n", names[1], "link", "set", "far", "name", DEVICE)
        for name, address in zip(names, ADDRESSES, strict=True):
            ip("-n", name, "addr", "add", f"{address}/24", "dev", DEVICE)
            ip("-n", name, "link", "set", "lo", "up")
            # The relay's cost is mostly for each packet, so packets are as large as IP allows.
            ip("-n", name, "link", "set", DEVICE, "mtu", "65500", "up")
        agent = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "remote-shell"
        second = shlex.join(on_host(names[1], cores[-half:]))
        agent.write_text(f'#!/bin/sh\nshift\nexec {second} "$@"\n')
        agent.chmod(0o755)
        yield Link(programs.resolve(), names[0], cores[:half], agent)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of link_relay and link_ping_pong")
    parser.add_argument("--delay-us", type=float, default=200, help="one way")
    parser.add_argument("--gbit", type=float, default=10, help="each way")
    parser.add_argument("--ranks", type=int, default=2)
    parser.epilog = "After `--` come the program and its options. With none, it measures the link."
    words = [*sys.argv[1:], "--"]
    own, program = words[: words.index("--")], words[words.index("--") + 1 : -1]
    given = parser.parse_args(own)

    with emulated_link(given.programs, given.delay_us, given.gbit) as link:
        if not program:
            print(link.describe())
            return
        command = link.command(given.ranks, program)
        sys.exit(subprocess.call(command, env=MPIRUN_DEFAULTS | dict(os.environ)))


if __name__ == "__main__":
    main()

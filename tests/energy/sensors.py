"""Stand-ins for the files in which Linux shows sensors."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

# Gives a file's text from the seconds since the start.
Source = Callable[[float], object]

GPU_CHIP = "bus/pci/devices/ffff:00:00.0/hwmon/hwmon3"


def counter(watts: float, wraps_at_joules: float = 1e9) -> Source:
    return lambda seconds: int((5 + watts * seconds) % wraps_at_joules * 1e6)


def rapl_zone(zone: str, name: str, energy: Source, joules: float = 1e9) -> dict[str, Source]:
    folder = f"class/powercap/{zone}"
    return {
        f"{folder}/name": lambda _: name,
        f"{folder}/max_energy_range_uj": lambda _: int(joules * 1e6),
        f"{folder}/energy_uj": energy,
    }


def one_package(watts: float) -> dict[str, Source]:
    return rapl_zone("intel-rapl:0", "package-0", counter(watts))


@contextmanager
def sysfs(files: Mapping[str, Source]) -> Iterator[dict[str, str]]:
    """Keeps the files up to date, and gives the environment in which dcl reads them."""
    root = Path("sys").resolve()
    began = time.monotonic()
    written: dict[str, str] = {}
    stop = threading.Event()

    def update() -> None:
        for name, source in files.items():
            text = f"{source(time.monotonic() - began)}\n"
            if written.get(name) != text:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / "next").write_text(text)
                (root / "next").replace(root / name)
                written[name] = text

    def keep_updating() -> None:
        while not stop.wait(0.01):
            update()

    update()
    updater = threading.Thread(target=keep_updating)
    updater.start()
    try:
        yield {"DCL_SYSFS": str(root)}
    finally:
        stop.set()
        updater.join()

"""Makes the PTX and the translations of the corpus, for a host that has no dcl."""

import json
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.cuda.corpus import FOLDER
from tests.cuda.corpus.case import Case, nvcc_environment

LEVELS = ("O0", "O3")


def prepare_file(
    dcl: Path, folder: Path, cases: list[Case], level: str
) -> dict[str, dict[str, str]]:
    """The PTX is taken from dcl's own cache, so that it is the very text that was translated."""
    records = {}
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, **nvcc_environment(), "XDG_CACHE_HOME": cache}
        for case in cases:
            key, ptx = f"{case.name}-{level}", f"{Path(case.file).stem}-{level}.ptx"
            command = [str(dcl), "translate", str(FOLDER / case.file), "--kernel", case.name]
            command += ["--options", f"-{level}", "-o", str(folder / f"{key}.cl")]
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            if done.returncode != 0:
                records[key] = {"error": done.stderr.strip() or f"dcl gave {done.returncode}"}
                print(f"{key}: {records[key]['error']}")
                continue
            [entry] = Path(cache).rglob("*.ptx")
            text = entry.read_text().partition("\n\n")[2]
            (folder / ptx).write_text(text)
            mangled = rf"_Z(?:\w*\D)?{len(case.name)}{case.name}\w*"
            [symbol] = re.findall(rf"\.entry ({case.name}|{mangled})\(", text)
            records[key] = {"ptx": ptx, "entry": symbol, "opencl": f"{key}.cl"}
    return records


def prepare(dcl: Path, folder: Path, cases: list[Case]) -> bool:
    """Adds these cases to the folder's manifest, and says whether all were translated."""
    folder.mkdir(parents=True, exist_ok=True)
    files = [[case for case in cases if case.file == file] for file in {c.file for c in cases}]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        work = [pool.submit(prepare_file, dcl, folder, f, level) for f in files for level in LEVELS]
    records = {key: record for done in work for key, record in done.result().items()}
    manifest = folder / "manifest.json"
    earlier = json.loads(manifest.read_text()) if manifest.exists() else {}
    manifest.write_text(json.dumps(earlier | records, indent=1, sort_keys=True))
    return not any("error" in record for record in records.values())

"""Libraries that make a local folder behave as a cluster's would. Each gives a command's prefix."""

import functools
import tempfile
from pathlib import Path

from harness import ROOT, execute


@functools.cache
def _folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="dcl-file-systems-")


@functools.cache
def _library(name: str, *compiler: str) -> Path:
    library = Path(_folder().name, name).with_suffix(".so")
    source = ROOT / "tests" / "storage" / name
    execute([*compiler, "-O1", "-shared", "-fPIC", source, "-o", library]).succeeded()
    return library


def on_nfs(folder: Path = Path()) -> list[str]:
    library = _library("nfs_client.cpp", "c++", "-std=c++20")
    return ["env", f"LD_PRELOAD={library}", f"NFS_MOUNT={folder.resolve()}"]


def on_node(name: str) -> list[str]:
    return ["env", f"LD_PRELOAD={_library('other_node.c', 'cc')}", f"NODE_NAME={name}"]

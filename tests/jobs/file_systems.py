"""Libraries that make a local folder behave as a cluster's would. Each gives a command's prefix."""

from pathlib import Path

from harness import ROOT, shared_library

STORAGE = ROOT / "tests" / "storage"


def on_nfs(folder: Path = Path()) -> list[str]:
    library = shared_library(STORAGE / "nfs_client.cpp", "-std=c++20", compiler="c++")
    return ["env", f"LD_PRELOAD={library}", f"NFS_MOUNT={folder.resolve()}"]


def on_node(name: str) -> list[str]:
    return ["env", f"LD_PRELOAD={shared_library(STORAGE / 'other_node.c')}", f"NODE_NAME={name}"]

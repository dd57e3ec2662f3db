"""The benchmark's baseline must do the same work as dcl. Nothing here is timed."""

import pytest

from bench.heat.compare import Programs
from harness import BUILD, ENVIRONMENT, ROOT, build


@pytest.mark.xdist_group("bench")
@pytest.mark.parametrize("ranks", [1, 3])
def test_every_variant_of_heat_by_hand_gives_the_bits_of_dcl(ranks, tmp_path, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    with_dcl = build(ROOT / "bench/heat/heat_bench.dcl")
    programs = Programs(str(with_dcl), str(BUILD / "bench/heat_by_hand"), ranks, "cpu", tmp_path)

    assert programs.differing_variants(programs.variants()) == []

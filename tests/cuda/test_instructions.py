import numpy as np
import pytest
from instruction_kernels import inputs_for, mistakes, ptx_for
from instruction_model import FAMILIES
from translated import launch, text_of

ROWS = 512


@pytest.mark.parametrize("family", FAMILIES)
def test_instructions_give_what_ptx_specifies(family):
    cases = FAMILIES[family]
    results = np.zeros((ROWS, len(cases)), np.uint64)
    launch(text_of(ptx_for(cases)), "apply", [inputs_for(cases, ROWS), results], ROWS // 32, 32)
    assert mistakes(cases, results) == []

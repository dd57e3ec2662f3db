import numpy as np
import pytest

from tests.cuda.instruction_kernels import inputs_for, mistakes, ptx_for
from tests.cuda.instruction_model import FAMILIES
from tests.cuda.translated import launch, translate_ptx

ROWS = 512


@pytest.mark.parametrize("family", FAMILIES)
def test_instructions_give_what_ptx_specifies(family):
    cases = FAMILIES[family]
    results = np.zeros((ROWS, len(cases)), np.uint64)
    text = translate_ptx(ptx_for(cases)).succeeded().stdout
    launch(text, "apply", [inputs_for(cases, ROWS), results], ROWS // 32, 32)
    assert mistakes(cases, results) == []

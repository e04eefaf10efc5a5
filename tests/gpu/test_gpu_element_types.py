"""8-bit floats, complex numbers and three lanes, as CUDA's own types on a real GPU."""

from element_types import cases
from harness import needs_gpu
from known_answers import each

pytestmark = needs_gpu


@each(cases(100003, 256, Language="CUDA", LocalSize=256, GlobalSize=256))
def test_the_right_variants_are_ok_and_the_wrong_ones_are_not(case):
    case.judge()

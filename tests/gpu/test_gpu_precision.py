"""Parameters that are CUDA's own float types, on a real GPU."""

from example_copies import copy_example, plant
from harness import hone, hone_json, needs_gpu, rows

pytestmark = needs_gpu


def test_each_precision_has_its_error_and_a_lost_term_fails_in_all():
    problem = copy_example("gemv/gemv", [1024, 1024], ACC=["half", "double"], COMPENSATED=[False])
    plant("gemv.cu", "k < WIDTH; k++)", "k < WIDTH - (BLOCK == 128 && p == blockIdx.x % (columns / WIDTH)); k++)")
    hone("tune", problem)
    found = rows("gemv.h5")
    assert len(found) == 16
    assert [row for row in found if row["status"] != ("ok" if row["BLOCK"] == 64 else "wrong_output")] == []
    errors = {row["T"]: row["relative_error"] for row in found if row["ok"] and row["ACC"] == "double"}
    assert 0 == errors["double"] < errors["float"] < 1e-7 < errors["half"] < errors["bfloat16"] < errors["e4m3"] < 0.01
    assert "double" in {entry["configuration"]["T"] for entry in hone_json("show", "gemv.h5")["front"]}

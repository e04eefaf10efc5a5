"""Drafts with structs and tables tune as they are on a real GPU."""

from pathlib import Path

import pytest
from harness import hone, hone_json, needs_gpu

pytestmark = needs_gpu

SOURCE = """struct Params { const float *in; float *out; int n; };
__global__ void add(const __grid_constant__ Params p, const float *const *rows)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < p.n)
        p.out[i] = p.in[i] + rows[0][i] + rows[1][i];
}
void launch(Params p, const float *const *rows, int block_size, cudaStream_t stream)
{
    add<<<(p.n + block_size - 1) / block_size, block_size, 0, stream>>>(p, rows);
}
"""


@pytest.mark.parametrize("function", ["add", "launch"])
def test_a_struct_and_a_table_tune(function):
    Path("k.cu").write_text(SOURCE)
    hone("init", "k.cu", function, "-o", "k.json")
    assert hone_json("tune", "k.json", "--max-evals", "3")["counts"]["ok"] == 3

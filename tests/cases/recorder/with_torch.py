"""Calls a kernel of its own, which NVRTC compiles, among PyTorch's."""

from pathlib import Path

import torch

N = 100_000

shift = torch.cuda._compile_kernel(Path(__file__).with_name("shift.cu").read_text(), "shift")
x = torch.arange(N, device="cuda", dtype=torch.float32)
y = torch.zeros_like(x)
shift(grid=((N + 255) // 256, 1, 1), block=(256, 1, 1), args=[y, x, 2, N])
print(y[-1].item())

#!/usr/bin/env bash
# The GEMM library's selector on ten shapes that it was not tuned for, beside tuning each of them. Needs a GPU.
# usage: tests/bench/gemm_library.sh BUILD_FOLDER WORK_FOLDER [options of hone tune]
set -euo pipefail
here=$(dirname "$0")
shapes='[[4, 2048, 512], [16, 8192, 384], [128, 128, 1024], [96, 3072, 768], [512, 512, 512], [333, 335, 377],
         [1000, 1000, 256], [4096, 64, 512], [3000, 768, 320], [1792, 1792, 384]]'
python3 "$here/other_sizes.py" "$1/bin/hone" "$2" "$here/../../examples/gemm_library/sgemm.json" "SHAPE=$shapes" -- "${@:3}"

#!/usr/bin/env bash
# Tunes and exports the library examples, then times them beside their defaults and CUB. Needs an NVIDIA GPU and nvcc.
# usage: tests/bench/libraries.sh BUILD_FOLDER WORK_FOLDER [transform | reduce] [options of hone tune]
set -euo pipefail
hone=$1/bin/hone work=$2 here=$(dirname "$0") names=${3:-transform reduce}
examples=$here/../../examples
switches=()
mkdir -p "$work"
for name in $names; do
    "$hone" tune "$examples"/*"$name/$name.json" -o "$work/$name.h5" "${@:4}" >&2
    "$hone" export "$work/$name.h5" --format header -o "$work/${name}_tuning.h"
    switches+=("-DWITH_$name")
done
nvcc -O2 -arch=native "${switches[@]}" -I "$work" -I "$examples" "$here/libraries.cu" -o "$work/libraries"
"$work/libraries"

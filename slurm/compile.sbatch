#!/usr/bin/env bash
# Compiles a problem's space into the cache on nodes with no GPU, with a rank for each node, ahead of its sweep.
#
#   compiled=$(sbatch --parsable [SLURM OPTION...] compile.sbatch PROBLEM --arch ARCH [OPTION OF hone compile...])
#   sbatch --dependency=afterok:"$compiled" [SLURM OPTION...] srun.sbatch PROBLEM
#
# Options given to sbatch win over the lines below. Set HONE to the program if it is not on the PATH. The sweep's nodes
# must see the same cache: the home folder's, or the one in HONE_CACHE_DIR.
#SBATCH --job-name=hone-compile
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=32
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
set -eu

hone=$(command -v "${HONE:-hone}") || { echo "hone is not on the PATH; set HONE to the program" >&2; exit 2; }

# Running out of time is no failure, as the sweep compiles what is left.
trap 'echo "the time is nearly over; the sweep will compile the rest" >&2; exit 0' USR1
"$(realpath "$hone")-srun" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" "$hone" compile "$@" &
wait $!

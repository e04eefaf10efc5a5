#!/usr/bin/env bash
# Tunes a problem with a rank for each GPU, started by srun, and requeues itself until the sweep is complete.
#
#   sbatch [SLURM OPTION...] srun.sbatch PROBLEM [OPTION OF hone tune...]
#
# Options given to sbatch win over the lines below. Set HONE to the program if it is not on the PATH.
#SBATCH --job-name=hone
#SBATCH --ntasks=4
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=16
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -eu

hone=$(command -v "${HONE:-hone}") || { echo "hone is not on the PATH; set HONE to the program" >&2; exit 2; }
exec "$(realpath "$hone")-requeue" "$(realpath "$hone")-srun" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" -- "$@"

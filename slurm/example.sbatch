#!/bin/bash
# A batch script of your own for a program from `dcl build`. It runs until the job is done, through
# any number of time limits and preemptions. Copy it and dcl_srun.sh to your job's folder.
#SBATCH --nodes=2
#SBATCH --gpus-per-node=4
#SBATCH --ntasks-per-node=4
#SBATCH --time=4:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

# shellcheck source=slurm/dcl_srun.sh
source ./dcl_srun.sh

dcl_srun ./program --input input.h5 --output output.h5 --checkpoint checkpoints

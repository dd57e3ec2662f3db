# Fills share/dcl/slurm with the scripts of slurm/, in which dcl_srun gets Slurm's plugin for the MPI
# of this build.

set(folder ${PROJECT_BINARY_DIR}/share/dcl/slurm)
file(REMOVE_RECURSE ${folder})
foreach(name dcl_srun.sh example.sbatch job.sbatch.in)
  set(script ${PROJECT_SOURCE_DIR}/slurm/${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  file(READ ${script} text)
  string(REPLACE "local plugin=pmix" "local plugin=${dcl_slurm_plugin}" text "${text}")
  file(WRITE ${folder}/${name} "${text}")
endforeach()

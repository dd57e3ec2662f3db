# All that dcl needs to be built and tested, for a user with no root. examples/run and tests/run
# make this environment in build/env where they cannot use Debian's packages.
name: dcl
channels:
  - conda-forge
  # Packages from other channels would not go with these.
  - nodefaults
dependencies:
  - gxx
  - binutils
  - cmake
  - ninja
  - ccache
  - pkg-config
  # PoCL 7.1 goes only with this version.
  - clangdev 19.*
  - llvmdev 19.*
  - openmpi >=5
  - hdf5 * mpi_openmpi_*
  - libboost-devel
  - libboost-mpi
  - clhpp
  - ocl-icd
  # Shows the loader the drivers of the machine's GPUs.
  - ocl-icd-system
  - pocl-cpu
  - cli11
  - fmt
  - libhwloc
  - libsqlite
  # hwloc's pkg-config file asks for it.
  - libxml2-devel
  - cereal
  - nlohmann_json
  - xxhash
  - zlib
  # For the inputs that need them.
  - liblzf
  - libmatio
  - libnetcdf
  - libzip
  # For the examples and the tests.
  - catch2 2.*
  - python
  - h5py
  - matplotlib-base
  - numpy
  - clblast
  - clinfo
  - git
  - graphviz
  - hdf5-external-filter-plugins-bzip2
  - mako
  - netcdf4
  - pyopencl
  - pytest
  - pytest-xdist
  - scipy
  - time

# rattler-build build --recipe packaging/conda --output-dir build-package
package:
  name: dcl
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    # Jobs are built where the package is installed, by the compiler that it brings. That has no
    # gold, which the machine that makes the package may have.
    - >-
      cmake -B build-recipe -G Ninja ${CMAKE_ARGS} -DDCL_BUILD_TESTS=OFF
      -DDCL_JOB_COMPILER="$PREFIX/bin/g++" -DMPIEXEC_EXECUTABLE="$PREFIX/bin/mpiexec"
      -DDCL_HAS_GOLD=OFF
    - cmake --build build-recipe --parallel "$CPU_COUNT"
    - cmake --install build-recipe --strip
    # HDF5 names parts of the C library by their paths in this build's own compiler.
    - sed -i "s|^$BUILD_PREFIX/.*/lib\(.*\)\.so$|-l\1|" "$PREFIX/lib/dcl/link_line.txt"

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
    - pkg-config
  host:
    # PoCL 7.1 goes only with this version.
    - clangdev 19.*
    - libclang-cpp 19.*
    - llvmdev 19.*
    - openmpi >=5
    - hdf5 * mpi_openmpi_*
    - libboost-devel
    - libboost-mpi
    - clhpp
    - ocl-icd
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
    - liblzf
    - libmatio
    - libnetcdf
    - libzip
    # Its versions of hwloc and LLVM must be the package's too.
    - pocl-cpu
  run:
    - gxx ${{ cxx_compiler_version }}.*
    - ${{ pin_compatible('libboost-mpi', upper_bound='x.x') }}
    - liblzf
    # A job is linked with libz.so, which libzlib lacks.
    - zlib
    # Shows the loader the drivers of the machine's GPUs.
    - ocl-icd-system
    - pocl-cpu

tests:
  - script:
      - dcl doctor

about:
  summary: Runs unchanged OpenCL and CUDA kernels across a cluster

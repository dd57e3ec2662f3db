# shellcheck shell=bash
# The set-up that examples/run, bench/run, tests/run and tests/lint share. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
# Debian's own interpreter, the only one that sees Debian's Python packages.
python=/usr/bin/python3

# With paths relative to the checkout, every copy of it shares one compiler cache.
export CCACHE_BASEDIR=$root

build_packages=(
  g++ cmake ninja-build ccache pkgconf
  libboost-dev libboost-context-dev libboost-mpi-dev libboost-serialization-dev
  libopenmpi-dev openmpi-bin
  libhdf5-openmpi-dev ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd
  clang-15 libclang-15-dev libclang-cpp15-dev llvm-15-dev zlib1g-dev
  libcli11-dev libfmt-dev libhwloc-dev libsqlite3-dev libxxhash-dev nlohmann-json3-dev
  liblzf-dev libmatio-dev libnetcdf-dev libzip-dev
  catch2
  python3 python3-h5py python3-matplotlib python3-numpy
)

# install_packages [PACKAGE...] installs what is missing of these and of what a build needs.
install_packages() {
  local package missing=() as_root=()
  for package in "${build_packages[@]}" "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  ((EUID == 0)) || as_root=(sudo)
  if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-true}" >/dev/null; then
    echo "error: installing needs apt-get, and root or sudo. Missing: ${missing[*]}" >&2
    echo "docs/install.md shows how to build without them." >&2
    return 1
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# Leaves a configured build/ as it is, apart from the options given.
configure() {
  local first_time=()
  [[ -f $build/CMakeCache.txt ]] ||
    first_time=(-G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DDCL_WARNINGS_AS_ERRORS=ON)
  cmake -S "$root" -B "$build" --log-level=WARNING "${first_time[@]}" "$@" >/dev/null
}

# build_targets TARGET... builds them, and configures first if need be.
build_targets() {
  [[ -f $build/build.ninja || -f $build/Makefile ]] || configure -DDCL_BUILD_TESTS=ON
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" >&2
}

run_python() {
  PYTHONPATH=$root${PYTHONPATH:+:$PYTHONPATH} "$python" "$@"
}

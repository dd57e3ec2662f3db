"""dcl for Spack 1.0 and later."""

from pathlib import Path

from spack.package import depends_on, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage

# Each variant, with the package of the library that reads such inputs.
READERS = {"lzf": "liblzf", "matio": "matio", "netcdf": "netcdf-c", "zip": "libzip"}


class Dcl(CMakePackage):
    """Runs unchanged OpenCL and CUDA kernels across a cluster."""

    # The checkout that holds this file.
    git = Path(__file__).resolve().parents[5].as_uri()

    version("main", branch="main")

    variant("pocl", default=False, description="Bring an OpenCL driver for CPUs")
    depends_on("pocl+icd", when="+pocl", type="run")

    for reader, library in READERS.items():
        variant(reader, default=True, description=f"Read the inputs that need {library}")
        depends_on(library, when=f"+{reader}")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("cli11@2.1:", type="build")
    depends_on("cereal@1.3.2:", type="build")
    depends_on("nlohmann-json@3.9:", type="build")
    depends_on("opencl-c-headers", type="build")
    depends_on("opencl-clhpp", type="build")

    depends_on("llvm@15,19 +clang +llvm_dylib +link_llvm_dylib targets=nvptx")
    depends_on("mpi", type=("build", "link", "run"))
    depends_on("hdf5@1.10: +mpi")
    depends_on("boost@1.74: +context +mpi +serialization")
    depends_on("fmt@9:")
    depends_on("hwloc@2:")
    depends_on("ocl-icd")
    depends_on("sqlite@3.36:")
    depends_on("xxhash@0.8:")
    depends_on("zlib-api")

    def cmake_args(self) -> list[str]:
        return [
            self.define("DCL_BUILD_TESTS", False),
            # Spack's wrapper of the compiler works only while Spack builds.
            self.define("DCL_JOB_COMPILER", self["cxx"].cxx),
            self.define("Clang_ROOT", self.spec["llvm"].prefix),
            *(self.define_from_variant(f"DCL_WITH_{name.upper()}", name) for name in READERS),
        ]

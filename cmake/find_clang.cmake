# Finds Clang and LLVM, and sets DCL_CLANG_HEADERS to the folder of Clang's own headers.

set(dcl_llvm_versions 15 19)

# Debian and its relatives keep each version in a folder of its own, which CMake does not search.
list(TRANSFORM dcl_llvm_versions REPLACE ".+" "/usr/lib/llvm-\\0" OUTPUT_VARIABLE debian_folders)
find_package(Clang CONFIG REQUIRED HINTS ${debian_folders})
if(NOT LLVM_VERSION_MAJOR IN_LIST dcl_llvm_versions)
  list(JOIN dcl_llvm_versions " or " supported)
  message(FATAL_ERROR "dcl needs Clang and LLVM ${supported}, and ${Clang_DIR} has "
    "${LLVM_PACKAGE_VERSION}. Set Clang_ROOT to another, in a new build folder.")
endif()

# The folder is named after the whole version until Clang 16, and after the major one from then on.
find_path(DCL_CLANG_HEADERS opencl-c-base.h REQUIRED NO_DEFAULT_PATH
  PATHS ${LLVM_LIBRARY_DIR}/clang/${LLVM_PACKAGE_VERSION}/include
        ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include)

# LLVM's headers include <ciso646>, which has a #warning from GCC 15 on.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 15)
  add_compile_options(-Wno-cpp)
endif()

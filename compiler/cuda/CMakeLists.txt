find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

set(uses_clang clang_cuda.cpp clang_survey.cpp)
dcl_add_library(dcl_cuda ${uses_clang}
  arguments.cpp cuda_source.cpp kernels.cpp names.cpp nvcc.cpp nvcc_messages.cpp options.cpp
  program.cpp ptx_cache.cpp)
target_include_directories(dcl_cuda SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(dcl_cuda PUBLIC dcl_compiler PRIVATE dcl_ptx clang-cpp LLVM PkgConfig::xxhash)
set_property(SOURCE clang_cuda.cpp PROPERTY
  COMPILE_DEFINITIONS DCL_CLANG_HEADERS="${DCL_CLANG_HEADERS}")
set_property(SOURCE ${uses_clang} PROPERTY COMPILE_OPTIONS -O0)

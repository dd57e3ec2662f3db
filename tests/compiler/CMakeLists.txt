find_package(OpenCL REQUIRED)
set(specs ${CMAKE_CURRENT_SOURCE_DIR}/specs)

dcl_add_tests(compiler_tests SOURCES plan_test.cpp source_test.cpp LIBRARIES dcl_compiler)
target_compile_definitions(compiler_tests PRIVATE
  DCL_ROOT="${PROJECT_SOURCE_DIR}" DCL_CXX="${CMAKE_CXX_COMPILER}"
  DCL_CORE="$<TARGET_FILE:dcl_core>" DCL_FMT="$<TARGET_FILE:fmt::fmt>")

dcl_add_tests(slice_tests SOURCES address_slice_test.cpp
  LIBRARIES dcl_accesses dcl_address_slices dcl_edits dcl_planner)

# A driver loads an LLVM of its own, so one program edits the kernels and another runs them.
dcl_add_executable(edit_kernels edit_kernels.cpp)
target_link_libraries(edit_kernels PRIVATE dcl_edits)
add_custom_command(OUTPUT edited_ids.cl
  COMMAND edit_kernels ${specs}/ids.cl edited_ids.cl
  DEPENDS edit_kernels ${specs}/ids.cl VERBATIM)
dcl_add_tests(parts_tests SOURCES parts_test.cpp LIBRARIES dcl_dsl OpenCL::OpenCL)
target_sources(parts_tests PRIVATE edited_ids.cl)
target_compile_definitions(parts_tests PRIVATE CL_TARGET_OPENCL_VERSION=120
  DCL_PLAIN="${specs}/ids.cl" DCL_EDITED="${CMAKE_CURRENT_BINARY_DIR}/edited_ids.cl")

dcl_add_executable(write_ptx write_ptx.cpp)
target_link_libraries(write_ptx PRIVATE dcl_cuda)
target_compile_definitions(write_ptx PRIVATE DCL_HEADERS="${PROJECT_SOURCE_DIR}/compiler/cuda/include")
dcl_add_tests(own_ptx_tests SOURCES own_ptx_test.cpp LIBRARIES dcl_runtime)
add_subdirectory(ir)

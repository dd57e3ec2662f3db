include(${PROJECT_SOURCE_DIR}/cmake/find_clang.cmake)

# What includes Clang's or LLVM's headers is UNOPTIMISED, here and in the folders below. Their
# inline code is slow to optimise, and GCC then warns of faults that are not in it.
dcl_add_library(dcl_compiler block_uses.cpp build_options.cpp call_graph.cpp cpp_names.cpp
  cpp_text.cpp edit_source.cpp kernel_source.cpp resumption.cpp standard_macros.cpp
  work_item_functions.cpp write_block_uses.cpp write_description.cpp write_plan.cpp write_terms.cpp)
dcl_add_sources(dcl_compiler UNOPTIMISED clang_layouts.cpp clang_outline.cpp clang_pointers.cpp
  clang_preprocess.cpp clang_run.cpp)
target_include_directories(dcl_compiler SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(dcl_compiler PUBLIC dcl_dsl PRIVATE clang-cpp LLVM)

add_subdirectory(ir)
add_subdirectory(accesses)
add_subdirectory(infer)
add_subdirectory(instrument)
add_subdirectory(variants)
add_subdirectory(count)
add_subdirectory(warps)
add_subdirectory(ptx)
add_subdirectory(cuda)

# These choose among the languages, and so come after them all.
dcl_add_library(dcl_stages compile.cpp host_kernels.cpp starter_spec.cpp translate_file.cpp)
dcl_add_sources(dcl_stages UNOPTIMISED opencl_forms.cpp other_forms.cpp)
target_link_libraries(dcl_stages PUBLIC dcl_compiler
  PRIVATE dcl_accesses dcl_count dcl_cuda dcl_infer dcl_instrument dcl_ir dcl_ptx dcl_variants LLVM)
target_include_directories(dcl_stages SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

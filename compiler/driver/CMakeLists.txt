dcl_add_library(dcl_compiler compile.cpp guarded_source.cpp host_kernels.cpp inferred_text.cpp
  launch_analyses.cpp starter_spec.cpp translate_file.cpp)
dcl_add_sources(dcl_compiler UNOPTIMISED opencl_forms.cpp other_forms.cpp)
target_link_libraries(dcl_compiler PUBLIC dcl_edits dcl_emitter
  PRIVATE dcl_accesses dcl_address_slices dcl_counting dcl_cuda dcl_infer dcl_instrument dcl_ir dcl_ptx
    dcl_variants LLVM)
target_include_directories(dcl_compiler SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

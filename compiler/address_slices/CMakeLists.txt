dcl_add_library(dcl_address_slices UNOPTIMISED address_slices.cpp dependences.cpp memory_values.cpp
  real_values.cpp)
target_include_directories(dcl_address_slices SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(dcl_address_slices PRIVATE dcl_accesses dcl_ir dcl_ptx dcl_slicing dcl_variants LLVM)

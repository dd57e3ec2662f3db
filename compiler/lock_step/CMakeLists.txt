dcl_add_library(dcl_lock_step UNOPTIMISED phase_ends.cpp unordered_accesses.cpp write_slice.cpp)
target_include_directories(dcl_lock_step SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(dcl_lock_step PRIVATE dcl_accesses dcl_ir dcl_slicing LLVM)

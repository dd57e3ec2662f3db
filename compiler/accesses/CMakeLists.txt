dcl_add_library(dcl_accesses UNOPTIMISED endless_loops.cpp flat_kernel.cpp memory_access.cpp
  narrow_lanes.cpp source_ir.cpp)
target_include_directories(dcl_accesses SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(dcl_accesses PRIVATE dcl_ir dcl_dsl LLVM)

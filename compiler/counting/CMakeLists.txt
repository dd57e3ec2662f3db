dcl_add_library(dcl_count UNOPTIMISED counting.cpp hooks.cpp instruction_costs.cpp
  strength_reduction.cpp)
target_include_directories(dcl_count SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(dcl_count PRIVATE dcl_accesses dcl_instrument dcl_ir dcl_variants LLVM)

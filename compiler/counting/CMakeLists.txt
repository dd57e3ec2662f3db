dcl_add_library(dcl_counting UNOPTIMISED counting.cpp hooks.cpp instruction_costs.cpp
  strength_reduction.cpp)
target_include_directories(dcl_counting SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(dcl_counting PRIVATE dcl_accesses dcl_instrument dcl_ir dcl_variants LLVM)

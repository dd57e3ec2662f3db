dcl_add_library(dcl_instrument UNOPTIMISED guards.cpp instrument.cpp local_shadow.cpp reach.cpp
  steering.cpp)
target_include_directories(dcl_instrument SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(dcl_instrument PRIVATE dcl_accesses dcl_ir dcl_edits LLVM)

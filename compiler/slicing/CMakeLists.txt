dcl_add_library(dcl_slicing UNOPTIMISED loop_order.cpp slice_builder.cpp)
target_include_directories(dcl_slicing SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(dcl_slicing PRIVATE dcl_ir LLVM)

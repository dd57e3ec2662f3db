set(uses_llvm calls.cpp expressions.cpp passes.cpp pipeline.cpp program_text.cpp read_opencl.cpp
  variables.cpp write_opencl.cpp)
dcl_add_library(dcl_ir ${uses_llvm}
  c_text.cpp control_tree.cpp find_loops.cpp placement.cpp print_tree.cpp two_way_graph.cpp)
target_include_directories(dcl_ir SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(dcl_ir PRIVATE dcl_compiler clang-cpp LLVM)
set_property(SOURCE read_opencl.cpp PROPERTY
  COMPILE_DEFINITIONS DCL_CLANG_HEADERS="${DCL_CLANG_HEADERS}")
set_property(SOURCE ${uses_llvm} PROPERTY COMPILE_OPTIONS -O0)

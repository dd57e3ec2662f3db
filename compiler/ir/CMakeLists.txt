dcl_add_library(dcl_ir c_text.cpp control_tree.cpp find_loops.cpp placement.cpp print_tree.cpp
  two_way_graph.cpp)
dcl_add_sources(dcl_ir UNOPTIMISED calls.cpp expressions.cpp passes.cpp pipeline.cpp
  program_text.cpp read_opencl.cpp variables.cpp write_opencl.cpp)
target_include_directories(dcl_ir SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(dcl_ir PRIVATE dcl_edits clang-cpp LLVM)

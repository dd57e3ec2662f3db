dcl_add_library(dcl_emitter block_uses.cpp cpp_names.cpp resumption.cpp write_block_uses.cpp
  write_description.cpp write_plan.cpp write_terms.cpp)
target_link_libraries(dcl_emitter PUBLIC dcl_compiler_base)

dcl_add_library(dcl_ptx
  data_type.cpp lexer.cpp parse.cpp parse_operands.cpp parse_variables.cpp)
target_link_libraries(dcl_ptx PUBLIC dcl_core)

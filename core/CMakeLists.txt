dcl_add_library(dcl_core messages.cpp numbers.cpp operations.cpp scalars.cpp)
target_link_libraries(dcl_core PUBLIC fmt::fmt)

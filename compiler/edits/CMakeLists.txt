dcl_add_library(dcl_edits edit_source.cpp kernel_source.cpp work_item_functions.cpp)
target_link_libraries(dcl_edits PUBLIC dcl_opencl_c)

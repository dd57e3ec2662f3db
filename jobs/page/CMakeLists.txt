dcl_add_library(dcl_page
  balance.cpp markup.cpp page.cpp saved_trace.cpp throughput.cpp time_use.cpp timeline.cpp
  traffic.cpp verdict.cpp)
target_link_libraries(dcl_page PUBLIC dcl_core)

find_package(cereal 1.3.2 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

dcl_add_library(dcl_core
  describing.cpp folded_kernels.cpp guarded_kernels.cpp installation.cpp json.cpp json_fields.cpp
  messages.cpp native_kernels.cpp numbers.cpp operations.cpp saved_report.cpp scalars.cpp shape.cpp)
target_link_libraries(dcl_core PUBLIC fmt::fmt)
target_link_libraries(dcl_core PUBLIC
  $<BUILD_INTERFACE:cereal::cereal> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

// The types that CUDA has built in, where they differ from OpenCL's in name or size.
#pragma once

#include <map>
#include <string>

#include "core/scalars.hpp"

namespace dcl::cuda {

inline type bool_type() { return {"bool", 1, scalar::u8, 1, {}}; }

inline const std::map<std::string, type>& vector_types() {
  static const std::map<std::string, type> all = [] {
    std::map<std::string, type> types{{"__half", scalar_type(scalar::f16)},
                                      {"__half2", scalar_type(scalar::f16, 2)}};
    for (int index = 0; index <= static_cast<int>(scalar::f64); ++index) {
      const auto component = static_cast<scalar>(index);
      const std::string name = name_of(component);
      for (int lanes = 1; lanes <= 4 && component != scalar::f16; ++lanes) {
        type vector = scalar_type(component, lanes);
        vector.bytes = bytes_of(component) * lanes;
        types[name + std::to_string(lanes)] = vector;
        if (name.ends_with("long")) types[name + "long" + std::to_string(lanes)] = vector;
      }
    }
    types["dim3"] = types["uint3"];
    return types;
  }();
  return all;
}

} // namespace dcl::cuda

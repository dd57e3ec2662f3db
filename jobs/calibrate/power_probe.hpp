// A generated micro-benchmark, which is written into dcl-calibrate when dcl is built.
#pragma once

#include "dcl/plan/counting.hpp"

namespace dcl::calibrate {

enum class probe_data : std::uint8_t { random, smooth, sparse, constant, zero };

/// Its text is `kernel void probe(global const float* in, global float* out, int trips)`. It stays
/// within `probe_buffer_bytes` of each buffer, for any number of groups.
struct power_probe {
  std::string text;
  probe_data data = probe_data::random;
  int group_items = 256;
  double groups_for_each_unit = 1;
  int trips = 0;
  std::shared_ptr<const counting_kernel> counting{};
};

constexpr int probes_generated = 240;
constexpr std::int64_t probe_buffer_bytes = std::int64_t{1} << 29;

inline kernel_description probe_description() {
  return {"probe",
          0,
          {{"in", passing::global_pointer, scalar_type(scalar::f32), true},
           {"out", passing::global_pointer, scalar_type(scalar::f32)},
           {"trips", passing::value, scalar_type(scalar::i32)}},
          {},
          {}};
}

/// `number` is below `probes_generated`.
power_probe built_probe(int number);

} // namespace dcl::calibrate

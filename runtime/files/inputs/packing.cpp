#include "runtime/files/inputs/packing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/files/inputs/dataset.hpp"

namespace dcl::inputs {
namespace {

/// What netCDF leaves where nothing was written. For bytes, its guide says to assume none.
std::optional<double> default_fill(scalar type) {
  switch (type) {
    case scalar::i16: return -32767;
    case scalar::u16: return 65535;
    case scalar::i32: return -2147483647;
    case scalar::u32: return 4294967295;
    case scalar::i64: return -0x1p63;
    case scalar::u64: return 0x1p64;
    case scalar::f32:
    case scalar::f64: return 9.9692099683868690e+36;
    default: return std::nullopt;
  }
}

scalar unsigned_twin(scalar type) {
  switch (type) {
    case scalar::i8: return scalar::u8;
    case scalar::i16: return scalar::u16;
    case scalar::i32: return scalar::u32;
    case scalar::i64: return scalar::u64;
    default: return type;
  }
}

} // namespace

double packing::unpacked(double stored) const {
  const bool is_missing =
      stored < least_valid || stored > most_valid || std::ranges::count(markers, stored) > 0;
  return is_missing ? std::nan("") : stored * scale + offset;
}

void apply_attributes(dataset& values, const attribute_reader& attribute, bool is_netcdf) {
  const scalar declared = values.item.leaves.front().type;
  const std::string flag = attribute("_Unsigned").value_or(attribute_value{}).text;
  if (flag == "true" || flag == "True" || flag == "TRUE") {
    for (leaf& part : values.item.leaves) part.type = unsigned_twin(part.type);
  }
  const scalar held = values.item.leaves.front().type;

  const auto factor = [&](const char* name) -> std::optional<double> {
    const std::optional<attribute_value> found = attribute(name);
    if (found && found->numbers.size() == 1) return found->numbers.front();
    if (found && is_netcdf) values.refuse(fmt::format("its {} is not one number", name));
    return std::nullopt;
  };
  const std::optional<double> scale = factor("scale_factor");
  const std::optional<double> offset = factor("add_offset");
  if (!scale && !offset) return;
  packing& packed = values.packed.emplace(packing{scale.value_or(1), offset.value_or(0)});

  const auto as_stored = [&](const char* name, bool is_bound) {
    attribute_value found = attribute(name).value_or(attribute_value{});
    // Bounds in reals, on stored integers, are in the unpacked units.
    if (is_bound && !found.is_integral && !is_real(held)) found.numbers.clear();
    for (double& value : found.numbers) {
      if (held != declared && value < 0) value += std::ldexp(1, 8 * bytes_of(held));
      if (is_real(held)) value = to_real(held, value);
    }
    return found.numbers;
  };
  packed.markers = as_stored("_FillValue", false);
  if (const auto fill = default_fill(held);
      fill && packed.markers.empty() && is_netcdf && held == declared) {
    packed.markers.push_back(*fill);
  }
  std::ranges::copy(as_stored("missing_value", false), std::back_inserter(packed.markers));
  for (const double least : as_stored("valid_min", true)) packed.least_valid = least;
  for (const double most : as_stored("valid_max", true)) packed.most_valid = most;
  if (const std::vector<double> range = as_stored("valid_range", true); range.size() == 2) {
    packed.least_valid = range[0];
    packed.most_valid = range[1];
  }
}

} // namespace dcl::inputs

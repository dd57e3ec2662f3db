#include "compiler/edits/work_item_functions.hpp"

#include <fmt/format.h>

#include <map>

#include "dcl/plan/description.hpp"

namespace dcl::edits {
namespace {

struct replacement {
  int first_lane;
  /// Whether the lane is added to the driver's value, or stands in for it.
  bool is_added;
};

const std::map<std::string, replacement>& replacements() {
  static const std::map<std::string, replacement> all{
      {"get_global_id", {launch_lane::first_item, true}},
      {"get_group_id", {launch_lane::first_group, true}},
      {"get_global_size", {launch_lane::global_size, false}},
      {"get_num_groups", {launch_lane::group_count, false}},
      {"get_global_offset", {launch_lane::global_offset, false}}};
  return all;
}

/// For a dimension that no launch has.
int value_beyond(const std::string& function) {
  return function.ends_with("_id") || function.ends_with("_offset") ? 0 : 1;
}

} // namespace

bool takes_dimension(const std::string& function) {
  return differs_in_parts(function) || function == "get_local_id" || function == "get_local_size";
}

bool differs_in_parts(const std::string& function) { return replacements().contains(function); }

std::string launch_name(const std::string& prefix) { return prefix + "launch"; }
std::string launch_parameter(const std::string& prefix) { return "ulong16 " + launch_name(prefix); }

std::string whole_launch_value(const std::string& function, unsigned dimension,
                               const std::string& prefix) {
  const replacement& by = replacements().at(function);
  return fmt::format("({}(size_t){}.s{:x})",
                     by.is_added ? fmt::format("{}({}) + ", function, dimension) : "",
                     launch_name(prefix), by.first_lane + dimension);
}

std::string narrow_first_id(const std::string& prefix) {
  return fmt::format(
      "((size_t)((uint)get_local_id(0) + (uint)(get_group_id(0) * get_local_size(0) + {}.s{:x})))",
      launch_name(prefix), launch_lane::first_item);
}

std::string whole_launch_helper(const std::string& function, const std::string& prefix) {
  std::string text = fmt::format("static inline size_t {}{}(uint d, {}) {{\n", prefix, function,
                                 launch_parameter(prefix));
  for (unsigned d = 0; d < 3; ++d) {
    text += fmt::format("  if (d == {}) return {};\n", d, whole_launch_value(function, d, prefix));
  }
  return text + fmt::format("  return {};\n}}\n", value_beyond(function));
}

std::string any_dimension_helper(const std::string& function, const std::string& prefix) {
  return fmt::format(
      "static inline size_t {0}{1}(uint d) {{\n"
      "  return d == 0 ? {1}(0) : d == 1 ? {1}(1) : d == 2 ? {1}(2) : {2};\n}}\n",
      prefix, function, value_beyond(function));
}

std::string rebased(const std::string& name, const std::string& shift,
                    const opencl_c::global_pointer& pointer) {
  if (pointer.steps_in_units) return fmt::format("{} - {}", name, shift);
  return fmt::format("(__global void*)((__global char*){} - {} * {})", name, shift,
                     pointer.shift_unit);
}

} // namespace dcl::edits

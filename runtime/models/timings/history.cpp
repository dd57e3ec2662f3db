#include "runtime/models/timings/history.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/crc.hpp>

namespace dcl::timings {

std::string describe(const kernel_form& form) {
  std::vector<std::string> parts;
  if (form.width > 1) parts.push_back(fmt::format("width {}", form.width));
  if (form.unroll > 0) parts.push_back(fmt::format("unrolled by {}", form.unroll));
  if (form.local_x > 0) parts.push_back(fmt::format("local ({}, {})", form.local_x, form.local_y));
  return parts.empty() ? "as written" : fmt::to_string(fmt::join(parts, ", "));
}

std::string history_name(const source_description& source, const kernel_description& kernel) {
  boost::crc_32_type crc;
  crc.process_bytes(source.text.data(), source.text.size());
  crc.process_bytes(source.options.data(), source.options.size());
  return fmt::format("{} {:08x}", kernel.name, crc.checksum());
}

std::optional<history::summary> history::usual(const key& wanted) const {
  const auto found = timings.find(wanted);
  if (found == timings.end() || found->second.empty()) return std::nullopt;
  std::vector<timing> runs = found->second;
  const auto middle = runs.begin() + (std::ssize(runs) - 1) / 2;
  summary made{{}, static_cast<int>(runs.size())};
  for (double timing::*figure : {&timing::seconds_per_item, &timing::launches}) {
    std::ranges::nth_element(runs, middle, {}, figure);
    made.*figure = (*middle).*figure;
  }
  return made;
}

std::optional<kernel_form> history::winner(key wanted) const {
  const int own = wanted.size_class;
  for (const int away : {0, -1, 1, -2, 2, -3, 3}) {
    wanted.size_class = own + away;
    if (const auto found = winners.find(wanted); found != winners.end()) return found->second;
  }
  return std::nullopt;
}

} // namespace dcl::timings

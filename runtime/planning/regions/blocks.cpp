#include "runtime/planning/regions/blocks.hpp"

#include <algorithm>
#include <cstring>

namespace dcl::regions {
namespace {

void append(std::vector<block>& blocks, block next) {
  if (!blocks.empty()) {
    block& last = blocks.back();
    if (last.runs == 1 && next.runs == 1 && last.begin + last.length == next.begin) {
      last.length += next.length;
      return;
    }
    const int64_t stride = last.runs == 1 ? next.begin - last.begin : last.stride;
    if (last.length == next.length && next.begin == last.begin + stride * last.runs &&
        (next.runs == 1 || next.stride == stride)) {
      last.stride = stride;
      last.runs += next.runs;
      return;
    }
  }
  blocks.push_back(next);
}

/// Appends the members of `set`, moved by `origin`, that lie `within`.
void append_all(std::vector<block>& blocks, const region& set, int64_t origin, span within) {
  for (const region::section& part : set.sections()) {
    const span shown{std::max(part.begin + origin, within.begin),
                     std::min(part.end + origin, within.end)};
    if (shown.empty()) continue;
    if (part.slanted) {
      part.slanted->for_each_run({shown.begin - origin, shown.end - origin}, [&](span run) {
        append(blocks, {run.begin + origin, run.size()});
      });
      continue;
    }
    if (part.is_solid()) {
      append(blocks, {shown.begin, shown.size()});
      continue;
    }
    for (int64_t at = shown.begin - floor_mod(shown.begin - origin, part.period); at < shown.end;) {
      const int64_t whole_periods = at >= shown.begin ? (shown.end - at) / part.period : 0;
      if (whole_periods > 1 && part.pattern->is_solid()) {
        append(blocks, {at + part.pattern->bounds().begin, part.pattern->count(), part.period,
                        whole_periods});
        at += whole_periods * part.period;
      } else {
        append_all(blocks, *part.pattern, at, shown);
        at += part.period;
      }
    }
  }
}

/// Single elements are common in scattered regions, and a copy of known size needs no call.
void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes) {
  switch (bytes) {
    case 4: std::memcpy(to, from, 4); break;
    case 8: std::memcpy(to, from, 8); break;
    default: std::memcpy(to, from, bytes);
  }
}

} // namespace

std::vector<block> blocks_of(const region& elements) {
  std::vector<block> blocks;
  append_all(blocks, elements, 0, elements.bounds());
  return blocks;
}

void pack(const host_view& from, const std::vector<block>& blocks, std::byte* packed) {
  for_each_run(blocks, [&](span run) {
    copy_bytes(packed, from.at(run.begin), run.size() * from.element_bytes);
    packed += run.size() * from.element_bytes;
  });
}

void unpack(const std::byte* packed, const std::vector<block>& blocks, const host_view& to) {
  for_each_run(blocks, [&](span run) {
    copy_bytes(to.at(run.begin), packed, run.size() * to.element_bytes);
    packed += run.size() * to.element_bytes;
  });
}

} // namespace dcl::regions

// The accesses that a kernel is sure to make, which the compiler finds and the planner evaluates.
//
// A meta-function may name too much, so it can prove no fault. These name too little: an access is
// left out unless its address, and all that decides whether it happens, are known exactly.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "core/operations.hpp"

namespace dcl {

struct sure_node {
  enum class kind : std::uint8_t {
    constant,
    // These seven are of dimension `index`.
    global_size,
    local_size,
    group_count,
    global_offset,
    item_id,
    group_id,
    local_id,
    argument, ///< The integer that lies `value` bytes into parameter `index`.
    counter,  ///< The passes that loop `index` has finished.
    element,  ///< Of the index buffer for parameter `index`.
    lookup,   ///< The first operand picks one of the others.
    select,
    operation
  };
  kind is = kind::constant;
  int index = 0;
  std::int64_t value = 0;
  /// Earlier nodes.
  std::vector<int> operands{};
  operation applied = operation::add;

  auto members() { return std::tie(is, index, value, operands, applied); }
  friend auto operator<=>(const sure_node&, const sure_node&) = default;
};

/// What an access does, and which faults it can prove.
struct sure_site {
  int parameter = 0;
  bool writes = false;
  /// Whether it is a fault for it to leave its buffer. Stencils read past their edges harmlessly.
  bool must_stay_inside = false;
  /// Whether it is a plain load whose value is used, or a plain store of a new value.
  bool can_race = false;
  /// For a load, whether the work-item also stores at that very address.
  bool is_updated = false;
  /// Whether it depends on a test of an index that it takes from a buffer, as for padding.
  bool tests_index = false;
  /// "FILE:LINE", or "".
  std::string line{};

  auto members() {
    return std::tie(parameter, writes, must_stay_inside, can_race, is_updated, tests_index, line);
  }
};

struct sure_access {
  /// The condition `node`, or a loop whose counter runs from 0 to `node`.
  struct enclosure {
    int node = 0;
    int loop = -1;
  };
  sure_site site;
  /// The outermost first.
  std::vector<enclosure> enclosures{};
  /// The node that gives its first byte, counted from the buffer's start.
  int offset = 0;
  std::int64_t bytes = 0;

  auto members() { return std::tie(site, enclosures, offset, bytes); }
};

struct sure_accesses {
  std::vector<sure_node> nodes;
  std::vector<sure_access> accesses;

  auto members() { return std::tie(nodes, accesses); }
};

} // namespace dcl

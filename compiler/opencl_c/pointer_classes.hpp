// Sets of pointers that may have the same origin.
#pragma once

#include <cstddef>
#include <vector>

namespace dcl::opencl_c {

class pointer_classes {
public:
  /// Stands for every pointer whose origin or whose uses are not known.
  static constexpr std::size_t lost = 0;

  std::size_t add() { return parents_.emplace_back(parents_.size()); }
  std::size_t find(std::size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  std::size_t join(std::size_t a, std::size_t b) { return parents_[find(a)] = find(b); }
  bool are_joined(std::size_t a, std::size_t b) { return find(a) == find(b); }

private:
  std::vector<std::size_t> parents_{lost};
};

} // namespace dcl::opencl_c

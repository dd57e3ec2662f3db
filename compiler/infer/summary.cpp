#include "compiler/infer/summary.hpp"

namespace dcl::infer {

bool kernel_summary::is_within(int inner, int outer) const {
  while (inner > outer) inner = loops[inner].parent;
  return inner == outer;
}

std::set<int> kernel_summary::loops_in(const poly& value) {
  std::set<int> found;
  if (!value.has(kinds(kind::counter, kind::unknown))) return found;
  for (const atom* one : value.all_atoms()) {
    if ((one->is == kind::counter || one->is == kind::unknown) && one->index >= 0)
      found.insert(one->index);
  }
  return found;
}

bool kernel_summary::changes_in(const poly& value, int loop) const {
  return std::ranges::any_of(loops_in(value), [&](int inner) { return is_within(inner, loop); });
}

} // namespace dcl::infer

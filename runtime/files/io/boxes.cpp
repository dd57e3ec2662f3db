#include "runtime/files/io/boxes.hpp"

namespace dcl::io {
namespace {

/// Takes the largest box that starts at the front of the run, until nothing is left.
std::vector<box> boxes_of(span run, const shape& array) {
  if (array.empty()) return {box{}};
  std::vector<box> boxes;
  while (!run.empty()) {
    std::size_t d = 0;
    while (run.begin % volume(array, d + 1) != 0 || volume(array, d + 1) > run.size()) ++d;
    box next{indices_of(run.begin, array), array};
    std::fill_n(next.extents.begin(), d, 1);
    next.extents[d] = std::min(array[d] - next.start[d], run.size() / volume(array, d + 1));
    run.begin += volume(next.extents);
    boxes.push_back(std::move(next));
  }
  return boxes;
}

/// Runs that are the same box of consecutive rows, or planes, make a few boxes together.
bool visit_together(const regions::block& part, const shape& array,
                    const std::function<void(const box&)>& visit) {
  for (auto split = array.begin() + 1; part.runs > 1 && split < array.end(); ++split) {
    const shape inner(split, array.end());
    const span within{part.begin % part.stride, part.begin % part.stride + part.length};
    if (volume(inner) != part.stride || within.end > part.stride) continue;
    const std::vector<box> columns = boxes_of(within, inner);
    if (columns.size() > 1) return false;
    const int64_t first_row = part.begin / part.stride;
    for (box rows : boxes_of({first_row, first_row + part.runs}, shape(array.begin(), split))) {
      rows.start.insert(rows.start.end(), columns[0].start.begin(), columns[0].start.end());
      rows.extents.insert(rows.extents.end(), columns[0].extents.begin(), columns[0].extents.end());
      visit(rows);
    }
    return true;
  }
  return false;
}

} // namespace

void for_each_box(const std::vector<regions::block>& blocks, const shape& array,
                  const std::function<void(const box&)>& visit) {
  for (const regions::block& part : blocks) {
    if (!array.empty() && visit_together(part, array, visit)) continue;
    for (int64_t i = 0; i < part.runs; ++i) {
      for (const box& next : boxes_of(part.run(i), array)) visit(next);
    }
  }
}

} // namespace dcl::io

#include "runtime/planning/regions/region.hpp"

#include <algorithm>

#include "runtime/planning/regions/region_builder.hpp"

namespace dcl::regions {

region::region(span solid) : count_(solid.size()) {
  if (!solid.empty()) sections_.push_back({solid.begin, solid.end});
}

region region::clipped(span to) const {
  if (to.covers(bounds())) return *this;
  region_builder result;
  for (auto part = section_after(*this, to.begin); part != sections_.end() && part->begin < to.end;
       ++part) {
    result.append(*part, to);
  }
  return result.finish();
}

region region::shifted(int64_t by) const {
  if (by == 0) return *this;
  region_builder result;
  for (const section& part : sections_) result.append(regions::shifted(part, by));
  return result.finish();
}

region region::repeated(int64_t stride, int64_t times) const {
  if (times <= 0 || empty()) return {};
  if (times == 1 || stride == 0) return *this;
  if (stride < 0) return shifted(stride * (times - 1)).repeated(-stride, times);
  const span own = bounds();
  const int64_t length = own.size() + stride * (times - 1);
  if (own.size() >= stride && is_solid()) return span{own.begin, own.begin + length};
  if (own.size() <= stride) {
    region_builder result;
    result.append(regions::shifted(
        {0, length, stride, std::make_shared<region>(shifted(-own.begin))}, own.begin));
    return result.finish();
  }
  // The copies interleave, so double them.
  const region half = repeated(stride, times / 2);
  const region even = half | half.shifted(stride * (times / 2));
  return times % 2 == 0 ? even : even | shifted(stride * (times - 1));
}

int64_t region::first_from(int64_t from) const {
  const auto part = section_after(*this, from);
  if (part == sections_.end()) return bounds().end;
  if (from <= part->begin) return part->begin;
  return part->is_solid() ? from : pattern_first_from(*part, from);
}

int64_t region::count_below(int64_t limit) const {
  int64_t below = 0;
  for (const section& part : sections_) {
    if (part.begin >= limit) break;
    const span counted{part.begin, std::min(part.end, limit)};
    below += part.is_solid() ? counted.size() : pattern_count(part, counted);
  }
  return below;
}

region product(const region& rows, const region& columns, int64_t row_size) {
  if (rows.count() == 1) return columns.shifted(rows.bounds().begin * row_size);
  const auto row = std::make_shared<region>(columns);
  region_builder result;
  for (const region::section& part : rows.sections()) {
    const span scaled{part.begin * row_size, part.end * row_size};
    if (!part.slanted) {
      result.append({scaled.begin, scaled.end, (part.pattern ? part.period : 1) * row_size,
                     part.pattern
                         ? std::make_shared<region>(product(*part.pattern, columns, row_size))
                         : row});
    } else if (columns.count() == row_size) {
      slant runs = part.slanted->around({part.begin, part.end});
      for (edge& end : runs.edges) end = {end.at * row_size, end.step * row_size};
      result.append(section_of(runs), scaled);
    } else {
      part.slanted->for_each_run({part.begin, part.end}, [&](span run) {
        result.append({run.begin * row_size, run.end * row_size, row_size, row});
      });
    }
  }
  return result.finish();
}

region trapezoid(edge begin, edge end, int64_t rows) {
  if (rows <= 0) return {};
  const auto hull_of = [&](span some) {
    if (some.empty()) return span{};
    return hull({begin.after(some.begin).at, end.after(some.begin).at},
                {begin.after(some.end - 1).at, end.after(some.end - 1).at});
  };
  if (begin.step < 0 && end.step < 0) {
    return trapezoid({begin.after(rows - 1).at, -begin.step}, {end.after(rows - 1).at, -end.step},
                     rows);
  }
  if (begin.step <= 0 || end.step <= 0) return hull_of({0, rows});
  const span apart =
      where_not_negative(begin.after(1).at - end.at, begin.step - end.step, {0, rows});
  if (apart.empty()) return hull_of({0, rows});
  region_builder runs;
  runs.append(section_of({{begin.after(apart.begin), end.after(apart.begin)}, apart.size()}));
  return runs.finish() | hull_of({0, apart.begin}) | hull_of({apart.end, rows});
}

} // namespace dcl::regions

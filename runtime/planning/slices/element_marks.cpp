#include "runtime/planning/slices/element_marks.hpp"

#include <algorithm>
#include <bit>

#include "runtime/planning/regions/region_builder.hpp"

namespace dcl::slices {

regions::region element_marks::marked() const {
  std::vector<int64_t> numbers;
  numbers.reserve(pages_.size());
  for (const auto& [number, bits] : pages_) numbers.push_back(number);
  std::ranges::sort(numbers);
  regions::region_builder all;
  span run;
  for (const int64_t number : numbers) {
    int64_t start = number * page_elements;
    for (std::uint64_t word : pages_.at(number)) {
      while (word != 0) {
        const int first = std::countr_zero(word);
        const int end = first + std::countr_one(word >> first);
        word = end == 64 ? 0 : word >> end << end;
        if (start + first != run.end) {
          all.append(run);
          run.begin = start + first;
        }
        run.end = start + end;
      }
      start += 64;
    }
  }
  all.append(run);
  return all.finish();
}

} // namespace dcl::slices

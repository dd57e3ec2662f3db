#include "runtime/studies/verify/likeness.hpp"

#include <algorithm>
#include <cmath>

#include "core/scalars.hpp"

namespace dcl::verify {

std::optional<std::int64_t> first_unlike(const type& element, const buffer_bytes& a,
                                         const buffer_bytes& b) {
  if (a == b) return std::nullopt;
  std::vector<bool> counts(element.bytes);
  for (const leaf& part : leaves_of(element))
    std::fill_n(counts.begin() + static_cast<std::int64_t>(part.offset), bytes_of(part.type), true);
  for (std::size_t byte = 0; byte < a.size(); ++byte) {
    if (a[byte] != b[byte] && counts[byte % element.bytes]) return byte / element.bytes;
  }
  return std::nullopt;
}

std::optional<std::int64_t> first_unlike_sum(const type& element, const buffer_bytes& a,
                                             const buffer_bytes& b,
                                             std::span<const buffer_bytes> terms,
                                             std::span<const buffer_bytes> like_b,
                                             double greatest) {
  const std::size_t step = bytes_of(element.component);
  const auto at = [&](const buffer_bytes& reals, std::size_t byte) {
    return decode(element.component, &reals[byte]).as_real();
  };
  const double rounding = greatest * (element.component == scalar::f32 ? 1e-5 : 1e-13);
  for (std::size_t byte = 0; byte < a.size(); byte += step) {
    double tolerance = rounding;
    for (const buffer_bytes& term : terms) tolerance += 0.01 * std::abs(at(term, byte));
    for (const buffer_bytes& other : like_b)
      tolerance += 16 * std::abs(at(other, byte) - at(b, byte));
    if (std::abs(at(a, byte) - at(b, byte)) > tolerance ||
        std::isfinite(at(a, byte)) != std::isfinite(at(b, byte)))
      return byte / element.bytes;
  }
  return std::nullopt;
}

} // namespace dcl::verify

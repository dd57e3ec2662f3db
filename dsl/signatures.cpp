#include "dsl/signatures.hpp"

#include <algorithm>

#include "core/scalars.hpp"

namespace dcl::dsl {

std::string unqualified(const std::string& name) {
  const std::size_t colons = name.rfind("::", name.find('<'));
  return colons == std::string::npos ? name : name.substr(colons + 2);
}

type void_type() { return {"void", 1, scalar::u8, 1, {}}; }

std::optional<type> built_in_type(const std::string& name) {
  const std::size_t digits = std::min(name.find_first_of("0123456789"), name.size());
  const std::optional<scalar> component = scalar_named(name.substr(0, digits));
  if (!component) return std::nullopt;
  for (const int lanes : {1, 2, 3, 4, 8, 16}) {
    type candidate = scalar_type(*component, lanes);
    if (candidate.name == name) return candidate;
  }
  return std::nullopt;
}

bool is_scalar(const type& of) { return of.fields.empty() && of.lanes == 1; }

bool same_layout(const type& a, const type& b) {
  return a.bytes == b.bytes && a.component == b.component && a.lanes == b.lanes &&
         std::equal(a.fields.begin(), a.fields.end(), b.fields.begin(), b.fields.end(),
                    [](const field& x, const field& y) {
                      return x.offset == y.offset && x.extents == y.extents &&
                             same_layout(x.of, y.of);
                    });
}

bool may_point_to(const type& pointee, const type& element) {
  if (pointee.name == void_type().name) return true;
  if (pointee.fields.empty() && element.fields.empty()) {
    // CUDA's float3 has no fourth lane.
    return pointee.component == element.component &&
           (pointee.lanes != element.lanes || pointee.bytes == element.bytes);
  }
  return same_layout(pointee, element);
}

std::size_t leaf_count(const field& of) {
  std::size_t count = leaf_count(of.of);
  for (const std::size_t extent : of.extents) count *= extent;
  return count;
}

std::size_t leaf_count(const type& of) {
  std::size_t count = of.fields.empty() ? static_cast<std::size_t>(of.lanes) : 0;
  for (const field& member : of.fields) count += leaf_count(member);
  return count;
}

} // namespace dcl::dsl

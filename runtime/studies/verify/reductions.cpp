#include "runtime/studies/verify/reductions.hpp"

#include "core/scalars.hpp"

namespace dcl::verify {

std::optional<reduction> reduction_of(const checked_kernel& kernel,
                                      const checked_kernel::pointer& passed) {
  const std::vector<int> found = kernel.accesses_to(passed, only(clauses::access_mode::reduces));
  if (found.empty()) return std::nullopt;
  return kernel.function->accesses[found.front()].combined;
}

std::optional<fault_kind> fault_if_reduced(const checked_kernel& kernel,
                                           const checked_kernel::pointer& passed,
                                           const access_site& site) {
  const std::optional<reduction> combined = reduction_of(kernel, passed);
  if (!combined) return std::nullopt;
  static const std::map<std::string, reduction> operators{
      {"add", reduction::add},     {"sub", reduction::add},   {"inc", reduction::add},
      {"dec", reduction::add},     {"min", reduction::min},   {"max", reduction::max},
      {"and", reduction::bit_and}, {"or", reduction::bit_or}, {"xor", reduction::bit_xor}};
  const auto made = operators.find(site.atomic);
  if (made == operators.end()) return fault_kind::odd_reduction;
  if (made->second != combined) return fault_kind::other_operator;
  if (site.reads) return fault_kind::result_used;
  const bool has_sign = combined == reduction::min || combined == reduction::max;
  const bool is_same_type =
      has_sign ? site.atomic_type == name_of(passed.element.component)
               : !is_real(passed.element.component) &&
                     site.bytes == static_cast<int64_t>(bytes_of(passed.element.component));
  return is_same_type ? std::nullopt : std::optional(fault_kind::odd_reduction);
}

bool has_odd_reduction(const checked_kernel& kernel, const checked_kernel::pointer& passed) {
  return kernel.has_site(passed, [&](const access_site& site) {
    return fault_if_reduced(kernel, passed, site) == fault_kind::odd_reduction;
  });
}

} // namespace dcl::verify

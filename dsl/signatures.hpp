// What the checker needs to know of a kernel source, as plain values.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dcl/plan/description.hpp"

namespace dcl {

struct kernel_signature {
  kernel_description description;
  /// What shows the kernel its work-group, as in "calls get_local_id", or "".
  std::string sees_group;
  /// Why no spec can launch it, or "".
  std::string problem;
};

/// A typedef, struct or enum.
struct named_type {
  type layout;
  /// Why no buffer can hold it, or "".
  std::string problem;
};

struct source_signatures {
  std::vector<kernel_signature> kernels;
  std::map<std::string, named_type> types;
};

/// One file of a `source` declaration, with the values inserted in its strings.
struct source_request {
  std::string path;
  place path_place;
  std::string options;
  place options_place;
};

/// Gives nothing for a source that cannot be used, once it has reported why.
using source_reader = std::function<std::optional<source_signatures>(const source_request&)>;

/// What `void*` points to.
type void_type();
/// `float`, `int4` and so on.
std::optional<type> built_in_type(const std::string& name);
bool is_scalar(const type& of);
/// Whether the same scalars lie at the same offsets. Names do not count.
bool same_layout(const type& a, const type& b);
/// Whether a buffer of `element` may be passed for a pointer to `pointee`.
bool may_point_to(const type& pointee, const type& element);
/// The size of `leaves_of`, without making the list.
std::size_t leaf_count(const type& of);
std::size_t leaf_count(const field& of);

} // namespace dcl

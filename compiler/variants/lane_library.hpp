// The OpenCL C that a variant's kernel calls. Each function is written when it is first asked for.
//
// A mask is a vector of uchar, each 0 or 255, of which at least one is set.
#pragma once

#include <set>
#include <string>

namespace dcl {

class lane_library {
public:
  explicit lane_library(int width) : width_(width) {}

  /// `type` is an unsigned integer's, and `space` as from `space_qualifier`. The functions take the
  /// first lane's pointer, the stride in bytes, whether those two are right, each lane's address,
  /// the mask, and for a store the values.
  std::string load(const std::string& type, int bytes, const std::string& space);
  std::string store(const std::string& type, int bytes, const std::string& space);
  /// Tells whether the driver's `dot` adds unfused products in pairs.
  std::string dot_test(const std::string& real, unsigned lanes);

  /// Also defines these, with `dcl_lanes_` before their names: any(mask), all(mask), relaxed(),
  /// group_width(launch), and live(launch), the mask of the lanes that stand for a work-item.
  [[nodiscard]] std::string text() const;

private:
  [[nodiscard]] std::string masked_row(const std::string& type, int bytes, bool is_load) const;

  int width_;
  std::set<std::string> names_;
  std::string definitions_;
};

} // namespace dcl

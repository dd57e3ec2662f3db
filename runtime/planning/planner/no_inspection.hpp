// An inspector that reads nothing, for planning with no devices and no other ranks.
#pragma once

#include <exception>

#include "runtime/planning/planner/inspection.hpp"

namespace dcl::planner {

/// Thrown for a launch whose accesses are not regular.
class needs_inspection : public std::exception {};

class no_inspection final : public inspection {
  std::vector<clauses::index_contents> read_indices(
      const std::shared_ptr<const step>& /*bring*/, buffer_id /*buffer*/,
      const std::vector<regions::region>& /*wanted*/) override {
    throw needs_inspection();
  }
  clauses::value_bounds extremes(const std::shared_ptr<const step>& /*bring*/,
                                 buffer_id /*buffer*/) override {
    throw needs_inspection();
  }
  std::vector<index_list> deliver(const std::vector<index_list>& /*lists*/) override {
    throw needs_inspection();
  }
  std::vector<index_list> publish(const std::vector<index_list>& /*lists*/) override {
    throw needs_inspection();
  }
  void warn(spec_location /*where*/, const std::string& /*text*/) override {
    throw needs_inspection();
  }
};

} // namespace dcl::planner

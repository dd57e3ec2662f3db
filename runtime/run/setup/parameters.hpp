// The values of a spec's parameters, from `--set`, its inputs and its defaults.
#pragma once

#include "runtime/files/inputs/inputs.hpp"

namespace dcl::setup {

class parameters {
public:
  /// `settings` are NAME=VALUE, and are checked now.
  parameters(const job_description& job, const std::vector<std::string>& settings);

  /// The first of: its setting, the extent of a loaded dataset, and `preset`.
  number resolve(const std::string& name, const inputs::inputs& files,
                 std::optional<number> preset);
  [[nodiscard]] const parameter_description& described(const std::string& name) const;

private:
  /// Throws the first doubt of a dataset, if none gives the extent and the parameter `needs_one`.
  [[nodiscard]] std::optional<number> extent_in_inputs(const std::string& name,
                                                       const inputs::inputs& files,
                                                       bool needs_one) const;
  [[nodiscard]] shape known_extents(const load_description& load) const;

  const job_description& job_;
  std::map<std::string, number> set_;
  /// Those that have their values so far.
  std::map<std::string, number> resolved_;
};

} // namespace dcl::setup

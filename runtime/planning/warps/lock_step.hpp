// The judge of whether a launch relies on the lanes of a warp running in lock step.
#pragma once

#include <set>
#include <span>

#include "core/local_slice.hpp"
#include "runtime/planning/clauses/launch_facts.hpp"

namespace dcl::warps {

class lock_step_judge {
public:
  /// `argument_spans` say by parameter where a launch's arguments lie.
  lock_step_judge(const std::string& saved_slice, std::vector<span> argument_spans);

  /// Most kernels are cleared once for each size of group, whatever their arguments.
  bool is_relied_on(const geometry& sizes, std::span<const std::byte> arguments);

private:
  [[nodiscard]] std::optional<std::uint64_t> value_of(const slice_instruction& wanted,
                                                      const geometry& sizes,
                                                      std::span<const std::byte> arguments) const;

  local_slice slice_;
  std::vector<span> argument_spans_;
  /// The slice's instructions whose values a launch gives.
  std::vector<slice_instruction> inputs_;
  /// By the size of a group: whether that alone clears the kernel.
  std::map<triple, bool> is_cleared_;
  std::set<std::pair<triple, std::vector<std::uint64_t>>> cleared_launches_;
};

} // namespace dcl::warps

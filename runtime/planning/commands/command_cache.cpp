#include "runtime/planning/commands/command_cache.hpp"

namespace dcl::commands {

struct lowered_step {
  struct situation {
    /// The id of the next step, or 0 if that makes no difference.
    std::uint64_t next = 0;
    inputs_state inputs = inputs_state::not_started;
    bool has_runner = false;
    friend bool operator==(situation, situation) = default;
  };

  lowered_step(const planner::step& planned, const target& on)
      : layout(planned, planned.tasks, on) {}

  laid_out_step layout;
  std::vector<std::pair<situation, command_list>> lists;
};

const laid_out_step& command_cache::layout_of(const planner::step& planned) const {
  if (!planned.lowered) planned.lowered = std::make_shared<lowered_step>(planned, on);
  return planned.lowered->layout;
}

const command_list& command_cache::list_for(const planner::step& planned, inputs_state inputs,
                                            const planner::step* next, bool has_runner) const {
  const laid_out_step& current = layout_of(planned);
  const laid_out_step* following = next != nullptr && !has_runner ? &layout_of(*next) : nullptr;
  if (following != nullptr && following->inputs.empty()) following = nullptr;
  const lowered_step::situation now{following != nullptr ? next->id : 0, inputs, has_runner};
  auto& lists = planned.lowered->lists;
  for (const auto& [met, list] : lists) {
    if (met == now) return list;
  }
  constexpr std::size_t most_situations = 64;
  if (lists.size() == most_situations) lists.clear();
  return lists
      .emplace_back(now, has_runner ? lower_for_runner(current, inputs, on)
                                    : lower(current, inputs, following, on))
      .second;
}

} // namespace dcl::commands

// Branches, jump tables, returns and traps.
#include <fmt/format.h>

#include "compiler/ptx/lifter.hpp"

namespace dcl::ptx {

lifter::handlers lifter::control_handlers() {
  return {{"bra", &lifter::lift_branch},     {"brx", &lifter::lift_indexed_branch},
          {"ret", &lifter::lift_return},     {"exit", &lifter::lift_return},
          {"trap", &lifter::lift_trap},      {"brkpt", &lifter::lift_trap},
          {"nounroll", &lifter::lift_hint},  {"prefetch", &lifter::lift_hint},
          {"prefetchu", &lifter::lift_hint}, {"nanosleep", &lifter::lift_hint},
          {"pmevent", &lifter::lift_hint}};
}

const label& lifter::find_label(const std::string& name) const {
  const function& code = *frames_.back().code;
  for (std::optional<std::size_t> s = current().scope; s; s = code.scopes[*s].parent) {
    const auto found = code.scopes[*s].labels.find(name);
    if (found != code.scopes[*s].labels.end()) return found->second;
  }
  refuse(fmt::format("there is no label '{}'", name));
}

std::string lifter::block_at(const std::string& name) {
  return frames_.back().labels.at(find_label(name).instruction);
}

void lifter::end_block(const std::string& terminator) {
  ir_.statement(terminator);
  ir_.begin(ir_.new_label());
}

void lifter::lift_branch() {
  opcode_.take("uni");
  end_block("br label " + block_at(at(0).name));
}

/// An index past the end is undefined, so the last target can be the default.
void lifter::lift_indexed_branch() {
  opcode_.take("uni");
  const std::vector<std::string>& targets = find_label(at(1).name).targets;
  require(opcode_.take("idx") && !targets.empty());
  std::string cases;
  for (std::size_t i = 0; i + 1 < targets.size(); ++i)
    cases += fmt::format("i32 {}, label {} ", i, block_at(targets[i]));
  end_block(fmt::format("switch {}, label {} [{}]", read(0, u32).typed(), block_at(targets.back()),
                        cases));
}

void lifter::lift_return() {
  opcode_.take("uni");
  end_block("br label " + (opcode_.name() == "exit" ? frames_[0] : frames_.back()).return_label);
}

/// It is written as if it returned, so that an assertion does not make the flow after it diverge.
void lifter::lift_trap() { ir_.call("void", trap_function, {}, ir_text::effects::some); }

void lifter::repeat(const value& count, const std::function<void(const value&)>& body) {
  const std::string counter = ir_.variable(u32);
  const std::string test = ir_.new_label();
  const std::string pass = ir_.new_label();
  const std::string after = ir_.new_label();
  ir_.store(constant(u32, 0), counter);
  ir_.jump(test);
  ir_.begin(test);
  const value index = ir_.load(u32, counter);
  ir_.statement(fmt::format("br {}, label {}, label {}",
                            ir_.compare("icmp slt", index, count).typed(), pass, after));
  ir_.begin(pass);
  body(ir_.resize(index, u64));
  ir_.store(ir_.binary("add", index, 1), counter);
  ir_.jump(test);
  ir_.begin(after);
}

/// Instructions that change no result.
void lifter::lift_hint() {
  if (opcode_.name() == "nounroll")
    ir_.call("void", nounroll_placeholder, {}, ir_text::effects::some);
  opcode_.drop_all_like("");
  operands_used_ = current().operands.size();
}

} // namespace dcl::ptx

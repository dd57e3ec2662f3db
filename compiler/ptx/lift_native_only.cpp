// Instructions that only NVIDIA's GPUs run. Their results are lifted as unknowns, which leaves a
// kernel that shows its addresses and cannot be run.
#include <fmt/format.h>

#include "compiler/ptx/lifter.hpp"

namespace dcl::ptx {

lifter::handlers lifter::native_only_handlers() {
  handlers all;
  for (const char* name : {"mbarrier", "elect", "setmaxnreg"})
    all[name] = &lifter::lift_native_only;
  for (const std::string name : {"vadd", "vsub", "vabsdiff", "vmin", "vmax", "vset", "vavrg"}) {
    for (const char* lanes : {"", "2", "4"}) all[name + lanes] = &lifter::lift_native_only;
  }
  for (const char* name : {"vshl", "vshr", "vmad"}) all[name] = &lifter::lift_native_only;
  return all;
}

void lifter::lift_native_only() { lift_unknown("it needs the CUDA back end"); }

void lifter::need_native(const std::string& what, const std::string& reason) {
  if (!may_be_native_only_) refuse(reason);
  if (!lifted_.native.untranslated) lifted_.native.untranslated.emplace(current().where, what);
}

value lifter::unknown(const value& from) {
  const std::string function = library_.define(
      {"ulong", unknown_function, "ulong a", fmt::format("{}();\nreturn a;", trap_function)});
  return ir_.call(u64, function, {from}, ir_text::effects::some);
}

value lifter::read_registers(std::size_t first) {
  value all = constant(u64, 0);
  for (std::size_t i = first; i < current().operands.size(); ++i) {
    const operand& whole = current().operands[i];
    for (const operand& one : whole.parts.empty() ? std::vector{whole} : whole.parts) {
      // A video instruction may select bytes, as in `%r1.b0`.
      if (const auto place = find_register(without_selector(one.name)))
        all = ir_.binary("xor", all, ir_.resize(ir_.load(place->type, place->pointer), u64));
    }
  }
  return all;
}

std::string lifter::without_selector(const std::string& name) const {
  const std::string whole = name.substr(0, name.find('.'));
  const variable* declared = find_variable(whole);
  return declared != nullptr && declared->lanes == 1 ? whole : name;
}

void lifter::write_unknown(const operand& to, const value& from) {
  for (const operand& one : to.parts.empty() ? std::vector{to} : to.parts) {
    if (one.name == "_") continue;
    const std::optional<register_place> place = find_register(without_selector(one.name));
    if (!place) refuse("its result must go to a register that has been declared");
    ir_.store(ir_.resize(unknown(from), place->type), place->pointer);
  }
}

void lifter::lift_unknown(const std::string& reason) {
  need_native(reason);
  const std::vector<operand>& operands = current().operands;
  if (!operands.empty() && operands[0].kind != operand::form::address &&
      operands[0].kind != operand::form::integer) {
    // `wgmma` adds to what its results hold.
    write_unknown(operands[0], read_registers(opcode_.name() == "wgmma" ? 0 : 1));
  } else {
    unknown(read_registers(0));
  }
  lift_hint();
}

} // namespace dcl::ptx

// A kernel's accesses to its buffers, and the way in from a source.
#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/accesses/endless_loops.hpp"
#include "compiler/accesses/flat_kernel.hpp"
#include "compiler/accesses/narrow_lanes.hpp"
#include "compiler/infer/ir_reader.hpp"
#include "compiler/ir/passes.hpp"
#include "compiler/ptx/support.hpp"
#include "compiler/versions/llvm.hpp"
#include "core/edited_kernels.hpp"

namespace dcl::infer {
namespace {

constexpr unsigned most_instructions = 200'000;
constexpr std::size_t most_accesses = 2000;
constexpr std::size_t most_guards = 48;
constexpr std::string_view translated_atomic = "ptx_atom";

/// These support functions of a translation say more by their names than by their bodies.
bool is_known_by_name(llvm::StringRef name) {
  if (name == ptx::unknown_function) return true;
  if (versions::has_prefix(name, translated_atomic)) return name.contains("_global_");
  if (versions::has_prefix(name, "ptx_min_") || versions::has_prefix(name, "ptx_max_")) return true;
  return (versions::has_prefix(name, "ptx_div_") || versions::has_prefix(name, "ptx_rem_")) &&
         (versions::has_prefix(name.drop_front(8), "u") ||
          versions::has_prefix(name.drop_front(8), "s"));
}

/// From a name such as "ptx_atom_global_add_u32".
accesses::memory_access translated_atomic_at(llvm::CallInst& call, const std::string& name) {
  static const std::map<std::string, std::string> types{
      {"s32", "int"},   {"u32", "uint"},  {"b32", "uint"},  {"s64", "long"},
      {"u64", "ulong"}, {"b64", "ulong"}, {"f32", "float"}, {"f64", "double"}};
  const auto [operation, type] = llvm::StringRef(name).split("_global_").second.split('_');
  accesses::memory_access made{&call, 0, accesses::memory_access::kind::atomic,
                               call.getType()->getPrimitiveSizeInBits() / 8};
  const auto known = types.find(type.str());
  // PTX's inc and dec go round at a limit.
  if (known == types.end() || operation == "inc" || operation == "dec") return made;
  made.operation = operation.str();
  made.operand_type = known->second;
  return made;
}

bool is_uniform(const llvm::Value* value, int depth = 0) {
  if (llvm::isa<llvm::Constant, llvm::Argument>(value)) return true;
  return depth < 8 && llvm::isa<llvm::CastInst, llvm::BinaryOperator>(value) &&
         std::ranges::all_of(llvm::cast<llvm::User>(value)->operand_values(),
                             [&](const llvm::Value* part) { return is_uniform(part, depth + 1); });
}

/// Before its variables become registers, a kernel stores each id in one that has a name.
void name_ids(const llvm::Function& kernel, kernel_summary& summary) {
  for (const llvm::Instruction& each : llvm::instructions(kernel)) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(&each);
    if (store == nullptr || !llvm::isa<llvm::AllocaInst>(store->getPointerOperand())) continue;
    const llvm::Value* value = store->getValueOperand();
    if (const auto* cast = llvm::dyn_cast<llvm::TruncInst>(value)) value = cast->getOperand(0);
    const std::string name = callee_name(*value);
    if (name != "get_global_id" && name != "get_group_id") continue;
    const auto* d = llvm::dyn_cast<llvm::ConstantInt>(llvm::cast<llvm::User>(value)->getOperand(0));
    if (d == nullptr || d->getZExtValue() > 2) continue;
    std::string& kept =
        (name == "get_group_id" ? summary.group_names : summary.item_names).at(d->getZExtValue());
    if (kept.empty()) kept = store->getPointerOperand()->getName().str();
  }
}

} // namespace

ir_reader::ir_reader(llvm::Function& function, launches& kernel, bool follows_uses)
    : function_(function),
      kernel_(kernel),
      follows_uses_(follows_uses),
      dominators_(function),
      loop_info_(dominators_) {}

kernel_summary ir_reader::read() {
  find_accesses();
  read_blocks();
  for (const found_access& found : found_) add_access(found);
  close_loops();
  std::erase_if(summary_.divisors, [](const poly& divisor) {
    return !divisor.is_uniform() || divisor.has(kinds(kind::wrap, kind::element));
  });
  return std::move(summary_);
}

std::vector<std::size_t> ir_reader::parameters_under(llvm::Value* pointer) const {
  const accesses::pointer_origins origins = accesses::origins_of(pointer);
  const auto space = static_cast<passing>(pointer->getType()->getPointerAddressSpace());
  std::vector<std::size_t> parameters;
  for (llvm::Argument& argument : function_.args()) {
    const kernel_parameter& declared = kernel_.kernel.parameters.at(argument.getArgNo());
    if (takes_buffer(declared) &&
        (origins.objects.contains(&argument) || (origins.has_unknown && declared.passed == space)))
      parameters.push_back(argument.getArgNo());
  }
  return parameters;
}

void ir_reader::find_accesses() {
  std::vector<accesses::memory_access> all = accesses::memory_accesses(function_);
  for (llvm::Instruction& each : llvm::instructions(function_)) {
    if (const std::string name = callee_name(each); name.starts_with(translated_atomic))
      all.push_back(translated_atomic_at(llvm::cast<llvm::CallInst>(each), name));
  }
  for (const accesses::memory_access& each : all) {
    const bool writes = each.is != accesses::memory_access::kind::load;
    if (!dominators_.isReachableFromEntry(each.at->getParent())) continue;
    if (each.space() == accesses::memory_space::private_memory && writes) {
      const accesses::pointer_origins origins = accesses::origins_of(each.pointer());
      has_stray_private_write_ = has_stray_private_write_ || origins.has_unknown;
      for (llvm::Value* object : origins.objects) private_writes_[object].push_back(each.at);
    }
    std::vector<std::size_t> parameters = parameters_under(each.pointer());
    if (parameters.empty()) continue;
    for (const std::size_t parameter : parameters) {
      if (writes) changed_.insert(kernel_.buffers[parameter].alias);
    }
    found_.push_back({each, std::move(parameters)});
    if (each.operation != "cmpxchg" && each.operation != "cas") continue;
    if (const auto loop = as_reducing_loop(*llvm::cast<llvm::CallInst>(each.at), loop_info_)) {
      reducing_loops_[each.at] = *loop;
      for (const llvm::Value* load : loop->loads) reducing_loops_[load] = *loop;
    }
  }
  if (found_.size() > most_accesses) throw too_complex{};
}

void ir_reader::add_access(const found_access& found) {
  static const std::map<std::string, reduction> reductions{
      {"add", reduction::add},     {"sub", reduction::add},   {"inc", reduction::add},
      {"dec", reduction::add},     {"min", reduction::min},   {"max", reduction::max},
      {"and", reduction::bit_and}, {"or", reduction::bit_or}, {"xor", reduction::bit_xor}};
  const accesses::memory_access& plain = found.plain;
  access made{static_cast<access::act>(plain.is),
              found.parameters,
              value_of(plain.pointer()).bits,
              plain.bytes,
              {},
              loop_of(plain.at)};
  if (is_reducible_) made.guards = path(nullptr, plain.at->getParent());
  if (!is_reducible_ || made.guards.size() > most_guards) {
    made.guards.resize(std::min(made.guards.size(), most_guards));
    made.guards.push_back(truth(kernel_.pool.add({kind::unknown, made.loop, {}, {0, 1}})));
  }
  if (plain.index != nullptr)
    made.address = made.address + value_of(plain.index).bits * plain.index_bytes;
  if (plain.count != nullptr) {
    const poly place = kernel_.pool.add({kind::counter, -1, {}, {0, two_to(48)}});
    made.address = made.address + place * plain.bytes *
                                      (plain.stride != nullptr ? value_of(plain.stride).bits : 1);
    made.guards.push_back(less(place, unsigned_value(plain.count)));
    made.is_collective = true;
  }
  if (const auto loop = reducing_loops_.find(plain.at); loop != reducing_loops_.end()) {
    made.does = access::act::atomic;
    made.combined = loop->second.combined;
    made.operand = loop->second.operand;
  } else if (reductions.contains(plain.operation) && plain.at->use_empty()) {
    made.combined = reductions.at(plain.operation);
    made.operand = scalar_named(plain.operand_type).value();
  }
  made.only_stores =
      (plain.operation == "xchg" || plain.operation == "exch") && plain.at->use_empty();
  made.is_volatile = plain.at->isVolatile();
  if (llvm::isa<llvm::StoreInst>(plain.at) && is_uniform(plain.at->getOperand(0))) {
    add_once(uniform_values_, plain.at->getOperand(0));
    made.uniform_value =
        std::ranges::find(uniform_values_, plain.at->getOperand(0)) - uniform_values_.begin();
  }
  if (follows_uses_ && is_reducible_ && !llvm::isa<llvm::MemIntrinsic>(plain.at)) {
    if (made.does == access::act::load) made.uses = uses_of(*plain.at);
    if (made.does == access::act::store)
      made.changes = opposite(is_old_value(plain.at->getOperand(0), made.address));
  }
  if (const accesses::source_line at = accesses::line_of(*plain.at); at.line > 0)
    made.line = fmt::format("{}:{}", at.file, at.line);
  summary_.accesses.push_back(std::move(made));
}

accesses::source_ir readable_translation(const base::plain_source& translated) {
  return accesses::source_ir(
      translated.direct_text.empty() ? translated : base::plain_source{translated.direct_text},
      [](std::string_view name) { return is_known_by_name(name); });
}

kernel_summary summarise(const accesses::source_ir& source, bool is_translated, launches& kernel,
                         detail wanted) {
  const bool follows_uses = wanted == detail::uses;
  const std::string& own = kernel.kernel.name;
  const std::string name = is_translated ? translated_name(own) : own;
  const accesses::flat_kernel flat(source, name);
  if (flat.function().getInstructionCount() > most_instructions) throw too_complex{};
  if (follows_uses) accesses::narrow_lanes(flat.function());
  ir::run_passes(*flat.function().getParent(), {ir::pass::tidy_loops});
  kernel_summary summary = ir_reader(flat.function(), kernel, follows_uses).read();
  if (wanted == detail::for_review) {
    summary.prints = llvm::any_of(
        llvm::instructions(flat.function()),
        [](const llvm::Instruction& each) { return callee_name(each).ends_with("printf"); });
    // Otherwise `a && b` is no one condition.
    ir::run_passes(*flat.function().getParent(), {ir::pass::tidy_branches});
    summary.loop_enders = accesses::pointers_that_end_loops(flat.function());
  }
  if (!is_translated) name_ids(*source.program().getFunction(name), summary);
  for (loop_summary& loop : summary.loops) {
    if (is_translated) loop.name.clear();
  }
  return summary;
}

} // namespace dcl::infer

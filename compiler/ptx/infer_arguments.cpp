#include "compiler/ptx/infer_arguments.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/ValueTracking.h>

#include <unordered_set>

#include "compiler/base/read_types.hpp"
#include "compiler/ptx/placeholders.hpp"
#include "dsl/signatures.hpp"

namespace dcl::ptx {
namespace {

/// Some bytes of a parameter that are read together.
struct piece {
  data_type type;
  bool is_pointer = false;
};

using value_set = std::unordered_set<const llvm::Value*>;

/// The operands that an address may have come from, if `one` is an address.
std::vector<const llvm::Value*> bases_of(const llvm::Value* one) {
  const auto* made = llvm::dyn_cast<llvm::Instruction>(one);
  if (made == nullptr) return {};
  if (is_call_of(made, pointer_placeholder)) return {made->getOperand(0)};
  switch (made->getOpcode()) {
    case llvm::Instruction::PHI:
    case llvm::Instruction::Add: return {made->value_op_begin(), made->value_op_end()};
    case llvm::Instruction::Select: return {made->getOperand(1), made->getOperand(2)};
    case llvm::Instruction::Sub:
    case llvm::Instruction::Or: return {made->getOperand(0)};
    case llvm::Instruction::And: {
      const auto* mask = llvm::dyn_cast<llvm::ConstantInt>(made->getOperand(1));
      if (mask != nullptr && mask->isNegative()) return {made->getOperand(0)};
      return {};
    }
    default: return {};
  }
}

type type_for(data_type held) {
  return scalar_type(base::scalar_of(held.bytes(), held.is_real(), true));
}

class inference {
public:
  inference(llvm::Function& kernel, const function& declared)
      : kernel_(kernel), declared_(declared), pieces_(declared.parameters.size()) {
    for (const llvm::Instruction& one : llvm::instructions(kernel)) {
      if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&one)) note_load(*load);
    }
    find_pointers();
  }

  [[nodiscard]] std::vector<argument> arguments() const {
    std::vector<argument> all;
    for (std::size_t i = 0; i < pieces_.size(); ++i)
      declared_.parameters[i].is_array ? add_struct(i, all) : all.push_back(scalar_argument(i));
    return all;
  }

private:
  [[noreturn]] void give_up(std::size_t parameter, const char* reason) const {
    throw fault(declared_.parameters[parameter].where,
                fmt::format("the PTX does not show what arg{} is, as {}; give dcl the .cu file",
                            parameter, reason));
  }

  void note_load(const llvm::LoadInst& load) {
    const auto* passed =
        llvm::dyn_cast<llvm::Argument>(llvm::getUnderlyingObject(load.getPointerOperand(), 0));
    if (passed == nullptr || passed->getArgNo() >= pieces_.size()) return;
    const std::size_t parameter = passed->getArgNo();
    std::int64_t offset = 0;
    const llvm::Value* base = llvm::GetPointerBaseWithConstantOffset(
        load.getPointerOperand(), offset, kernel_.getParent()->getDataLayout());
    data_type type = s32.sized(load.getType()->getScalarSizeInBits());
    if (base != passed || offset < 0 ||
        static_cast<std::size_t>(offset) + type.bytes() > declared_.parameters[parameter].bytes)
      give_up(parameter, "it is read at offsets that vary");
    if (load.getType()->isFloatingPointTy() ||
        llvm::any_of(load.users(),
                     [](const llvm::User* user) { return llvm::isa<llvm::BitCastInst>(user); })) {
      type.is = data_type::family::real;
    }
    piece& read = pieces_[parameter].try_emplace(offset, piece{type}).first->second;
    if (read.type.bits != type.bits && declared_.parameters[parameter].is_array)
      give_up(parameter, "its fields overlap");
    if (type.is_real()) read.type = type;
    if (type.bits != 64) return;
    read.is_pointer |= declared_.parameters[parameter].is_pointer;
    candidates_[&load] = {parameter, &read};
  }

  /// The values that could be addresses made from the candidates, or only from those known.
  [[nodiscard]] value_set made_from(bool only_known) const {
    value_set made;
    std::vector<const llvm::Value*> open;
    for (const auto& [load, place] : candidates_) {
      if (place.second->is_pointer || !only_known) open.push_back(load);
    }
    while (!open.empty()) {
      const llvm::Value* next = open.back();
      open.pop_back();
      if (!made.insert(next).second) continue;
      for (const llvm::User* user : next->users()) {
        if (llvm::is_contained(bases_of(user), next)) open.push_back(user);
      }
    }
    return made;
  }

  /// Goes back from every address. Of the two sides of a sum, one is a number: the one that holds
  /// no candidate, or else the one that holds no pointer that is known from elsewhere.
  void find_pointers() {
    std::vector<const llvm::Value*> addresses;
    for (const llvm::Instruction& one : llvm::instructions(kernel_)) {
      if (llvm::isa<llvm::IntToPtrInst>(one) || is_call_of(&one, pointer_placeholder))
        addresses.push_back(one.getOperand(0));
    }
    const value_set possible = made_from(false);
    std::vector<const llvm::Value*> doubtful;
    for (value_set known = made_from(true);;) {
      doubtful.clear();
      value_set seen;
      for (std::vector open = addresses; !open.empty();) {
        const llvm::Value* next = open.back();
        open.pop_back();
        if (!possible.contains(next) || !seen.insert(next).second) continue;
        if (candidates_.contains(next)) candidates_.at(next).second->is_pointer = true;
        std::vector<const llvm::Value*> bases = bases_of(next);
        if (llvm::isa<llvm::BinaryOperator>(next) && bases.size() == 2 &&
            possible.contains(bases[0]) && possible.contains(bases[1])) {
          if (!known.contains(next)) doubtful.push_back(next);
          const bool is_one_known = known.contains(bases[0]) != known.contains(bases[1]);
          std::erase_if(bases, [&](const llvm::Value* base) {
            return !is_one_known || !known.contains(base);
          });
        }
        open.insert(open.end(), bases.begin(), bases.end());
      }
      value_set now = made_from(true);
      if (now.size() == known.size()) break;
      known = std::move(now);
    }
    if (doubtful.empty()) return;
    for (value_set seen; !candidates_.contains(doubtful.back());) {
      const llvm::Value* next = doubtful.back();
      doubtful.pop_back();
      for (const llvm::Value* base : bases_of(next)) {
        if (possible.contains(base) && seen.insert(base).second) doubtful.push_back(base);
      }
    }
    give_up(candidates_.at(doubtful.back()).first,
            "it is added to another parameter, and either could be the pointer");
  }

  static argument pointer_argument(std::string name, std::size_t parameter, std::size_t offset) {
    return {{std::move(name), passing::global_pointer, dsl::void_type()},
            argument::role::parameter,
            parameter,
            offset};
  }

  [[nodiscard]] argument scalar_argument(std::size_t i) const {
    const std::string name = fmt::format("arg{}", i);
    data_type type = *data_type::named(declared_.parameters[i].type);
    const auto read = pieces_[i].find(0);
    const bool is_read = read != pieces_[i].end();
    if (declared_.parameters[i].is_pointer || (is_read && read->second.is_pointer))
      return pointer_argument(name, i, 0);
    if (is_read && type.is == data_type::family::untyped && read->second.type.bits == type.bits)
      type = read->second.type;
    return {.described = {name, passing::value, type_for(type)},
            .parameter = i,
            .is_unused = pieces_[i].empty() && type.bits == 64 && !type.is_real()};
  }

  void add_struct(std::size_t i, std::vector<argument>& all) const {
    const std::string name = fmt::format("arg{}", i);
    type whole{"struct", declared_.parameters[i].bytes, scalar::u8, 1, {}};
    std::vector<argument> pointers;
    std::size_t end = 0;
    for (const auto& [offset, read] : pieces_[i]) {
      if (offset < std::exchange(end, offset + read.type.bytes())) give_up(i, "its fields overlap");
      if (read.is_pointer) {
        pointers.push_back(pointer_argument(fmt::format("{}.at{}", name, offset), i, offset));
      } else {
        whole.fields.push_back({fmt::format("at{}", offset), offset, type_for(read.type), {}});
      }
    }
    if (pieces_[i].empty()) whole.fields.push_back({"at0", 0, scalar_type(scalar::i8), {}});
    if (!whole.fields.empty())
      all.push_back({{name, passing::value, whole}, argument::role::parameter, i});
    all.insert(all.end(), pointers.begin(), pointers.end());
  }

  llvm::Function& kernel_;
  const function& declared_;
  /// For each parameter, by offset.
  std::vector<std::map<std::size_t, piece>> pieces_;
  /// The loads of 64 bits, each with its parameter.
  std::map<const llvm::Value*, std::pair<std::size_t, piece*>> candidates_;
};

} // namespace

std::vector<argument> infer_arguments(llvm::Function& kernel, const function& declared) {
  return inference(kernel, declared).arguments();
}

} // namespace dcl::ptx

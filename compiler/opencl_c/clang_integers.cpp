#include "compiler/opencl_c/clang_integers.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/TypeLoc.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

namespace dcl::opencl_c {
namespace {

const clang::Decl* variable_named(const clang::Expr& value) {
  const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(value.IgnoreParens());
  return name != nullptr && llvm::isa<clang::VarDecl>(name->getDecl()) ? name->getDecl() : nullptr;
}

/// The variable that it reads, assigns, or changes by arithmetic.
const clang::Decl* variable_used(const clang::Expr& value) {
  if (const auto* read = llvm::dyn_cast<clang::ImplicitCastExpr>(&value);
      read != nullptr && read->getCastKind() == clang::CK_LValueToRValue)
    return variable_named(*read->getSubExpr());
  if (const auto* step = llvm::dyn_cast<clang::UnaryOperator>(&value);
      step != nullptr && step->isIncrementDecrementOp())
    return variable_named(*step->getSubExpr());
  const std::set plain{clang::BO_Assign,    clang::BO_AddAssign, clang::BO_SubAssign,
                       clang::BO_MulAssign, clang::BO_DivAssign, clang::BO_RemAssign};
  const auto* change = llvm::dyn_cast<clang::BinaryOperator>(&value);
  return change != nullptr && plain.contains(change->getOpcode())
             ? variable_named(*change->getLHS())
             : nullptr;
}

const clang::FunctionDecl* definition_called(const clang::Expr& value) {
  const auto* call = llvm::dyn_cast<clang::CallExpr>(&value);
  return call != nullptr && call->getDirectCallee() != nullptr
             ? call->getDirectCallee()->getDefinition()
             : nullptr;
}

std::optional<std::uint64_t> literal_in(const clang::Expr& value) {
  const auto* literal = llvm::dyn_cast<clang::IntegerLiteral>(value.IgnoreParenImpCasts());
  return literal != nullptr ? std::optional(literal->getValue().getZExtValue()) : std::nullopt;
}

/// Whether its result is in range, whatever its operands are.
bool is_bounded(const clang::Expr& value) {
  const auto* both = llvm::dyn_cast<clang::BinaryOperator>(&value);
  return llvm::isa<clang::ArraySubscriptExpr>(value) ||
         (both != nullptr && (both->isComparisonOp() || both->getOpcode() == clang::BO_Rem ||
                              both->getOpcode() == clang::BO_And));
}

} // namespace

std::string built_in_called(const clang::Expr& value) {
  const auto* call = llvm::dyn_cast<clang::CallExpr>(&value);
  return call != nullptr && call->getDirectCallee() != nullptr &&
                 definition_called(value) == nullptr
             ? call->getDirectCallee()->getNameAsString()
             : "";
}

source_integers::source_integers(const clang::ASTContext& tree) {
  for (const clang::Decl* declared : tree.getTranslationUnitDecl()->decls()) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declared);
    if (function != nullptr && function->doesThisDeclarationHaveABody()) add_function(*function);
  }
  find_hashes();
  find_long_holders();
}

void source_integers::find_hashes() {
  std::map<const clang::Expr*, const clang::Expr*> parents;
  for (const auto& [value, parent] : expressions) parents[value] = parent;
  // A variable is a hash if its own value comes back to it through a product or a remainder.
  for (const auto& [value, parent] : expressions) {
    const clang::Decl* own = variable_used(*value);
    bool is_mixed = false;
    for (const clang::Expr* around = value; own != nullptr && around != nullptr;
         around = parents[around]) {
      const auto* both = llvm::dyn_cast<clang::BinaryOperator>(around);
      if (both == nullptr) continue;
      const bool doubles = std::has_single_bit(literal_in(*both->getRHS()).value_or(0)) ||
                           std::has_single_bit(literal_in(*both->getLHS()).value_or(0));
      const clang::BinaryOperatorKind does = both->getOpcode();
      is_mixed = is_mixed || does == clang::BO_Rem || does == clang::BO_And ||
                 ((does == clang::BO_Mul || does == clang::BO_MulAssign) && !doubles);
      if (is_mixed && variable_used(*around) == own) holders[own].is_hash = true;
    }
  }
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const auto& [value, parent] : llvm::reverse(expressions)) {
      if (mixes(*value)) hashes_.insert(value);
    }
    for (auto& [declared, holder] : holders) {
      const auto is_mixed = [&](const clang::Expr* value) { return is_hash(*value); };
      if (!holder.is_hash && std::ranges::any_of(holder.assigned, is_mixed))
        holder.is_hash = has_changed = true;
    }
  }
}

bool source_integers::mixes(const clang::Expr& value) const {
  constexpr std::uint64_t least_factor = 1 << 20;
  if (!is_int(value.getType()) || is_bounded(value)) return false;
  if (const std::optional<std::uint64_t> literal = literal_in(value))
    return *literal >= least_factor && *literal % 2 == 1 && !std::has_single_bit(*literal + 1);
  if (const integer_holder* holder = holder_of(value)) return holder->is_hash;
  if (const auto* shift = llvm::dyn_cast<clang::BinaryOperator>(&value);
      shift != nullptr && shift->getOpcode() == clang::BO_Shl && !literal_in(*shift->getLHS()))
    return true;
  return llvm::any_of(value.children(), [&](const clang::Stmt* operand) {
    return hashes_.contains(llvm::dyn_cast_or_null<clang::Expr>(operand));
  });
}

void source_integers::find_long_holders() {
  std::map<const clang::Decl*, int> other_mentions;
  for (const auto& [value, parent] : expressions) {
    if (llvm::isa<clang::DeclRefExpr>(value)) ++other_mentions[variable_named(*value)];
    --other_mentions[variable_used(*value)];
  }
  for (const clang::BinaryOperator* update : mixed_updates_) {
    if (!is_position(*update->getRHS())) ++other_mentions[variable_used(*update)];
  }
  std::set<clang::SourceLocation> kept;
  for (auto& [declared, holder] : holders) {
    for (const clang::SourceRange& spelling : holder.spellings) {
      if (!holder.may_be_long || holder.is_hash || other_mentions[declared] > 0)
        kept.insert(spelling.getBegin());
    }
  }
  for (auto& [declared, holder] : holders) {
    holder.may_be_long =
        !holder.spellings.empty() && std::ranges::none_of(holder.spellings, [&](auto spelling) {
          return spelling.isInvalid() || kept.contains(spelling.getBegin());
        });
  }
}

void source_integers::declare(const clang::Decl& holder, clang::QualType type,
                              clang::TypeLoc written) {
  while (!written.getNextTypeLoc().isNull()) written = written.getNextTypeLoc();
  integer_holder& made = holders[&holder];
  made.spellings.push_back(written.getSourceRange());
  made.may_be_long =
      made.may_be_long && is_int(type) &&
      (!type.hasAddressSpace() || type.getAddressSpace() == clang::LangAS::opencl_private);
}

void source_integers::add_function(const clang::FunctionDecl& function) {
  const bool is_fixed =
      function.hasAttr<clang::OpenCLKernelAttr>() || function.hasAttr<clang::OverloadableAttr>();
  for (const clang::FunctionDecl* declared : function.redecls()) {
    const clang::FunctionTypeLoc written = declared->getFunctionTypeLoc();
    if (is_fixed || !written || declared->getNumParams() != function.getNumParams()) continue;
    declare(function, function.getReturnType(), written.getReturnLoc());
    for (unsigned p = 0; p < function.getNumParams(); ++p) {
      declare(*function.getParamDecl(p), function.getParamDecl(p)->getType(),
              declared->getParamDecl(p)->getTypeSourceInfo()->getTypeLoc());
    }
  }

  // A stack of our own, as a long sum is a deep tree.
  std::vector<std::pair<const clang::Stmt*, const clang::Stmt*>> left{
      {function.getBody(), nullptr}};
  while (!left.empty()) {
    const auto [statement, parent] = left.back();
    left.pop_back();
    for (const clang::Stmt* child : statement->children()) {
      if (child != nullptr) left.emplace_back(child, statement);
    }
    if (const auto* value = llvm::dyn_cast<clang::Expr>(statement))
      note(*value, llvm::dyn_cast_or_null<clang::Expr>(parent));
    if (const auto* exit = llvm::dyn_cast<clang::ReturnStmt>(statement);
        exit != nullptr && exit->getRetValue() != nullptr)
      holders[&function].assigned.push_back(exit->getRetValue());
    const auto* declaration = llvm::dyn_cast<clang::DeclStmt>(statement);
    if (declaration == nullptr) continue;
    for (const clang::Decl* declared : declaration->decls()) {
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(declared);
      if (variable == nullptr) continue;
      declare(*variable, variable->getType(), variable->getTypeSourceInfo()->getTypeLoc());
      if (variable->hasInit()) holders[variable].assigned.push_back(variable->getInit());
    }
  }
}

void source_integers::note(const clang::Expr& value, const clang::Expr* parent) {
  expressions.push_back({&value, parent});
  if (const auto* change = llvm::dyn_cast<clang::BinaryOperator>(&value);
      change != nullptr && variable_used(value) != nullptr) {
    holders[variable_used(value)].assigned.push_back(change->getRHS());
    if (!is_int(change->getRHS()->getType())) mixed_updates_.push_back(change);
  }
  const clang::FunctionDecl* called = definition_called(value);
  for (unsigned p = 0; called != nullptr && p < called->getNumParams(); ++p)
    holders[called->getParamDecl(p)].assigned.push_back(
        llvm::cast<clang::CallExpr>(value).getArg(p));
}

const integer_holder* source_integers::holder_of(const clang::Expr& value) const {
  const clang::Decl* variable = variable_used(value);
  const auto found = holders.find(variable != nullptr ? variable : definition_called(value));
  return found != holders.end() ? &found->second : nullptr;
}

bool source_integers::is_position(const clang::Expr& value, int depth) const {
  constexpr int deepest = 16;
  const clang::Expr& bare = *value.IgnoreParens();
  if (is_int(bare.getType()) || built_in_called(bare).starts_with("get_")) return true;
  if (depth == deepest || !has_64_bits(bare.getType())) return false;
  if (const integer_holder* holder = holder_of(bare))
    return holder->only_value() != nullptr && is_position(*holder->only_value(), depth + 1);
  if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(&bare))
    return is_position(*cast->getSubExpr(), depth + 1);
  const auto* both = llvm::dyn_cast<clang::BinaryOperator>(&bare);
  if (both == nullptr || (!both->isAdditiveOp() && both->getOpcode() != clang::BO_Mul))
    return false;
  // A `uint` that is added may stand for a negative number, which only narrowing would restore.
  const auto is_term = [&](const clang::Expr* operand) {
    return is_position(*operand, depth + 1) ||
           (both->getOpcode() == clang::BO_Mul &&
            operand->IgnoreImpCasts()->getType()->isSpecificBuiltinType(clang::BuiltinType::UInt));
  };
  return is_term(both->getLHS()) && is_term(both->getRHS());
}

} // namespace dcl::opencl_c

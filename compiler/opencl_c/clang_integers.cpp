#include "compiler/opencl_c/clang_integers.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/TypeLoc.h>

#include <algorithm>
#include <set>

namespace dcl::opencl_c {
namespace {

const clang::Decl* variable_named(const clang::Expr& value) {
  const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(value.IgnoreParens());
  return name != nullptr && llvm::isa<clang::VarDecl>(name->getDecl()) ? name->getDecl() : nullptr;
}

/// The variable that it reads, or changes in a way whose low bits depend on low bits alone.
const clang::Decl* variable_used(const clang::Expr& value) {
  if (const auto* read = llvm::dyn_cast<clang::ImplicitCastExpr>(&value);
      read != nullptr && read->getCastKind() == clang::CK_LValueToRValue)
    return variable_named(*read->getSubExpr());
  if (const auto* step = llvm::dyn_cast<clang::UnaryOperator>(&value);
      step != nullptr && step->isIncrementDecrementOp())
    return variable_named(*step->getSubExpr());
  const std::set plain{clang::BO_Assign, clang::BO_AddAssign, clang::BO_SubAssign,
                       clang::BO_MulAssign};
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
      if (!holder.may_be_long || other_mentions[declared] > 0) kept.insert(spelling.getBegin());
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

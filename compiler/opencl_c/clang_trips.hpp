// An estimate of how often a kernel's loop runs, for its count of operations.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>

#include <cmath>
#include <optional>
#include <vector>

namespace dcl::opencl_c {

inline std::optional<std::int64_t> constant_of(const clang::Expr* value,
                                               const clang::ASTContext& tree) {
  clang::Expr::EvalResult result;
  if (value == nullptr || !value->EvaluateAsInt(result, tree)) return std::nullopt;
  return result.Val.getInt().extOrTrunc(64).getExtValue();
}

/// Counts the passes of `for (i = A; i < B; i += C)` and its like, where A, B and C are constants.
class trip_counter {
public:
  explicit trip_counter(const clang::ASTContext& tree) : tree_(tree) {}

  /// 1 for a statement that is no loop, and infinity where the count is not known.
  [[nodiscard]] double trips(const clang::Stmt& statement) const {
    if (const auto* loop = llvm::dyn_cast<clang::ForStmt>(&statement))
      return count(*loop).value_or(HUGE_VAL);
    if (const auto* loop = llvm::dyn_cast<clang::DoStmt>(&statement)) {
      return constant_of(loop->getCond(), tree_) == 0 ? 1 : HUGE_VAL;
    }
    return llvm::isa<clang::WhileStmt, clang::GotoStmt>(statement) ? HUGE_VAL : 1;
  }

private:
  static const clang::Decl* variable_in(const clang::Expr* value) {
    const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(value->IgnoreParenImpCasts());
    return name == nullptr ? nullptr : name->getDecl();
  }

  /// The variable that `statement` assigns, steps or takes the address of.
  static const clang::Decl* changed_by(const clang::Stmt* statement) {
    if (const auto* binary = llvm::dyn_cast_or_null<clang::BinaryOperator>(statement)) {
      return binary->isAssignmentOp() ? variable_in(binary->getLHS()) : nullptr;
    }
    const auto* unary = llvm::dyn_cast_or_null<clang::UnaryOperator>(statement);
    const bool changes = unary != nullptr && (unary->isIncrementDecrementOp() ||
                                              unary->getOpcode() == clang::UO_AddrOf);
    return changes ? variable_in(unary->getSubExpr()) : nullptr;
  }

  static bool changes(const clang::Stmt* body, const clang::Decl* variable) {
    for (std::vector<const clang::Stmt*> left{body}; !left.empty();) {
      const clang::Stmt* next = left.back();
      left.pop_back();
      if (next == nullptr) continue;
      if (changed_by(next) == variable) return true;
      left.insert(left.end(), next->child_begin(), next->child_end());
    }
    return false;
  }

  [[nodiscard]] std::optional<std::int64_t> first_value(const clang::Stmt* start,
                                                        const clang::Decl* variable) const {
    if (const auto* declared = llvm::dyn_cast_or_null<clang::DeclStmt>(start)) {
      if (!llvm::is_contained(declared->decls(), variable)) return std::nullopt;
      return constant_of(llvm::cast<clang::VarDecl>(variable)->getInit(), tree_);
    }
    const auto* set = llvm::dyn_cast_or_null<clang::BinaryOperator>(start);
    if (set == nullptr || set->getOpcode() != clang::BO_Assign || changed_by(set) != variable)
      return std::nullopt;
    return constant_of(set->getRHS(), tree_);
  }

  [[nodiscard]] std::optional<double> count(const clang::ForStmt& loop) const {
    const auto* test = llvm::dyn_cast_or_null<clang::BinaryOperator>(loop.getCond());
    const clang::Decl* variable = changed_by(loop.getInc());
    if (test == nullptr || !test->isComparisonOp() || variable == nullptr ||
        variable_in(test->getLHS()) != variable || changes(loop.getBody(), variable)) {
      return std::nullopt;
    }
    const auto* step = llvm::dyn_cast<clang::BinaryOperator>(loop.getInc());
    const std::optional<std::int64_t> first = first_value(loop.getInit(), variable);
    const std::optional<std::int64_t> bound = constant_of(test->getRHS(), tree_);
    const std::optional<std::int64_t> by = step == nullptr ? 1 : constant_of(step->getRHS(), tree_);
    if (!first || !bound || !by || *by == 0) return std::nullopt;

    const bool reaches_bound =
        test->getOpcode() == clang::BO_LE || test->getOpcode() == clang::BO_GE;
    const double span = std::abs(static_cast<double>(*bound) - static_cast<double>(*first)) +
                        (reaches_bound ? 1 : 0);
    switch (step == nullptr ? clang::BO_AddAssign : step->getOpcode()) {
      case clang::BO_AddAssign:
      case clang::BO_SubAssign:
        return std::max(std::ceil(span / std::abs(static_cast<double>(*by))), 1.0);
      case clang::BO_MulAssign:
      case clang::BO_DivAssign:
      case clang::BO_ShlAssign:
      case clang::BO_ShrAssign: return std::ceil(std::log2(span + 2));
      default: return std::nullopt;
    }
  }

  const clang::ASTContext& tree_;
};

} // namespace dcl::opencl_c

// Pointers that are assigned to one another are put in one class, whatever the order of statements.
// Any use of a pointer that has no rule here loses its class, so what is not understood is not
// traced.
#include "compiler/opencl_c/clang_pointers.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>

#include <algorithm>
#include <unordered_map>

#include "compiler/opencl_c/call_graph.hpp"
#include "compiler/opencl_c/clang_accesses.hpp"
#include "compiler/opencl_c/pointer_classes.hpp"
#include "core/folded_kernels.hpp"

namespace dcl::opencl_c {
namespace {

using clang::Expr;
using clang::FunctionDecl;
using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;
constexpr std::size_t lost = pointer_classes::lost;

struct callee_facts {
  std::vector<bool> is_traced;
  /// The traced parameter that its result comes from.
  std::optional<std::size_t> returned;
};
using known_callees = std::map<const FunctionDecl*, callee_facts>;

bool is_pointwise(const std::string& name, const std::vector<std::string>& prefixes) {
  return std::ranges::any_of(prefixes, [&](const auto& start) { return name.starts_with(start); });
}

class tracer {
public:
  tracer(const FunctionDecl& function, const known_callees& callees,
         const std::vector<std::string>& pointwise)
      : function_(function),
        tree_(function.getASTContext()),
        callees_(callees),
        pointwise_(pointwise) {}

  callee_facts trace(bool is_all_lost, pointer_flow& out) {
    // A stack of our own, as a long sum is a deep tree. Each statement follows those it is within.
    std::vector<const Stmt*> all{function_.getBody()};
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (isa<clang::UnaryExprOrTypeTraitExpr>(all[i])) continue;
      for (const Stmt* child : all[i]->children()) {
        if (child != nullptr) all.push_back(child);
      }
    }
    std::for_each(all.rbegin(), all.rend(), [&](const Stmt* next) { visit(*next); });

    std::vector<std::size_t> parameters;
    for (const clang::ParmVarDecl* declared : function_.parameters()) {
      if (!is_global_pointer(declared->getType())) continue;
      const std::size_t own = class_of(*declared);
      if (is_all_lost || declared->getName().empty() || among(parameters, own))
        classes_.join(own, lost);
      parameters.push_back(own);
    }
    for (const std::size_t own : parameters)
      out.is_traced.push_back(among(parameters, own).has_value());
    std::for_each(accesses_.rbegin(), accesses_.rend(), [&](traced_access access) {
      const std::optional<std::size_t> through = among(parameters, access.through);
      access.through = through.value_or(0);
      if (through) out.accesses.push_back(access);
    });
    for (const auto& [close, arguments] : passed_) {
      for (const std::size_t own : arguments) out.passed[close].push_back(among(parameters, own));
    }
    return {out.is_traced, among(parameters, returned_)};
  }

private:
  /// The place of the one that is in the same class, unless that is lost.
  std::optional<std::size_t> among(const std::vector<std::size_t>& parameters, std::size_t own) {
    for (std::size_t i = 0; i < parameters.size() && !classes_.are_joined(own, lost); ++i) {
      if (classes_.are_joined(parameters[i], own)) return i;
    }
    return std::nullopt;
  }

  std::size_t class_of(const clang::Decl& variable) {
    const auto [known, is_new] = variables_.try_emplace(&variable);
    if (is_new) known->second = classes_.add();
    return known->second;
  }

  /// An operand that is not taken is lost.
  std::size_t take(const Stmt* operand) {
    const auto found = origins_.extract(operand);
    return found ? found.mapped() : lost;
  }

  void visit(const Stmt& statement) {
    const std::size_t origin = origin_of(statement);
    if (has_origin(&statement)) {
      origins_[&statement] = origin;
    } else if (const auto* value = dyn_cast<Expr>(&statement);
               value != nullptr && value->isGLValue()) {
      classes_.join(origin, lost);
    }
    for (const Stmt* child : statement.children()) classes_.join(take(child), lost);
  }

  /// The result means something only for a global pointer, or an lvalue in global memory.
  std::size_t origin_of(const Stmt& statement) {
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(&statement)) {
      const auto* variable = dyn_cast<clang::VarDecl>(name->getDecl());
      return variable != nullptr && variable->hasLocalStorage() ? class_of(*variable) : lost;
    }
    if (const auto* inner = dyn_cast<clang::ParenExpr>(&statement))
      return take(inner->getSubExpr());
    if (const auto* cast = dyn_cast<clang::CastExpr>(&statement)) return of_cast(*cast);
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(&statement)) return of_unary(*unary);
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(&statement)) return of_binary(*binary);
    if (const auto* call = dyn_cast<clang::CallExpr>(&statement)) return of_call(*call);
    if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(&statement))
      return take(element->getBase());
    if (const auto* lanes = dyn_cast<clang::ExtVectorElementExpr>(&statement))
      return take(lanes->getBase());
    if (const auto* member = dyn_cast<clang::MemberExpr>(&statement))
      return may_be_misaligned(*member) ? lost : take(member->getBase());
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&statement)) {
      take(choice->getCond());
      return classes_.join(take(choice->getTrueExpr()), take(choice->getFalseExpr()));
    }
    take_operands_of(statement);
    return lost;
  }

  void take_operands_of(const Stmt& statement) {
    if (const auto* bits = dyn_cast<clang::AsTypeExpr>(&statement)) {
      if (is_in_global_memory(*bits->getSrcExpr())) access(*bits->getSrcExpr(), false);
    } else if (const auto* result = dyn_cast<clang::ReturnStmt>(&statement)) {
      if (is_global_pointer(function_.getReturnType()))
        classes_.join(take(result->getRetValue()), returned_);
    } else if (const auto* declaration = dyn_cast<clang::DeclStmt>(&statement)) {
      for (const clang::Decl* declared : declaration->decls()) {
        const auto* variable = dyn_cast<clang::VarDecl>(declared);
        if (variable != nullptr && variable->hasInit() && is_global_pointer(variable->getType()))
          classes_.join(class_of(*variable), take(variable->getInit()));
      }
    } else if (isa<clang::StmtExpr>(statement)) {
      // Its value is that of its last statement, which has been taken for one that is dropped.
      for (const std::size_t own : dropped_) classes_.join(own, lost);
    } else if (isa<clang::CompoundStmt, clang::IfStmt, clang::ForStmt, clang::WhileStmt,
                   clang::DoStmt, clang::SwitchCase, clang::LabelStmt>(statement)) {
      for (const Stmt* child : statement.children()) {
        if (has_origin(child)) dropped_.push_back(take(child));
      }
    }
  }

  /// For an operand that is read or written. The result is the origin of its value.
  std::size_t value_in(const Expr& lvalue, bool writes = true) {
    if (!is_in_global_memory(lvalue)) return take(&lvalue);
    access(lvalue, writes);
    return lost;
  }

  std::size_t of_cast(const clang::CastExpr& cast) {
    const Expr& operand = *cast.getSubExpr();
    switch (cast.getCastKind()) {
      case clang::CK_LValueToRValue: return value_in(operand, false);
      case clang::CK_NullToPointer: return classes_.add();
      case clang::CK_PointerToBoolean:
      case clang::CK_ToVoid: return take(&operand);
      case clang::CK_ArrayToPointerDecay:
      case clang::CK_BitCast:
      case clang::CK_NoOp: return has_origin(&cast) ? take(&operand) : lost;
      default: return lost;
    }
  }

  std::size_t of_unary(const clang::UnaryOperator& unary) {
    const Expr& operand = *unary.getSubExpr();
    if (unary.isIncrementDecrementOp()) return value_in(operand);
    const bool keeps_origin =
        unary.getOpcode() == clang::UO_Deref || unary.getOpcode() == clang::UO_LNot ||
        (unary.getOpcode() == clang::UO_AddrOf && is_in_global_memory(operand));
    return keeps_origin ? take(&operand) : lost;
  }

  std::size_t of_binary(const clang::BinaryOperator& binary) {
    const Expr* left = binary.getLHS();
    const Expr* right = binary.getRHS();
    if (binary.isCompoundAssignmentOp()) return value_in(*left);
    if (binary.isAssignmentOp()) return classes_.join(value_in(*left), take(right));
    const std::size_t first = take(left);
    const std::size_t second = take(right);
    if (!binary.isAdditiveOp()) return second;
    // A difference can carry one pointer to the other's buffer.
    if (has_origin(left) && has_origin(right)) return classes_.join(first, second);
    return has_origin(left) ? first : second;
  }

  std::size_t of_call(const clang::CallExpr& call) {
    const FunctionDecl* callee = call.getDirectCallee();
    if (callee == nullptr) return lost;
    static const std::vector<std::string> built_in{"atomic_", "atom_",  "fract",  "frexp",
                                                   "modf",    "remquo", "sincos", "lgamma_r"};
    const std::string name = callee->getNameAsString();
    if (name == "prefetch" && !callee->hasBody()) {
      take(call.getArg(0));
    } else if (is_pointwise(name, callee->hasBody() ? pointwise_ : built_in)) {
      for (const Expr* argument : call.arguments()) {
        if (has_origin(argument)) access_in_call(call, *argument);
      }
    } else if (const auto known = callees_.find(callee->getCanonicalDecl());
               known != callees_.end()) {
      return of_own_call(call, *callee->getDefinition(), known->second);
    } else if (const unsigned count = call.getNumArgs();
               !callee->hasBody() && count >= 2 && has_origin(call.getArg(count - 1))) {
      const int lanes = lanes_of_built_in(name);
      const std::optional<text_range> steps = range_of(*call.getArg(count - 2), tree_);
      const Expr& pointer = *call.getArg(count - 1);
      if (lanes > 0 && steps) {
        note({take(&pointer),
              {},
              false,
              *steps,
              lanes,
              lanes * bytes_of(pointer.getType()->getPointeeType()),
              name.starts_with("vstore")},
             pointer);
      }
    }
    return lost;
  }

  std::size_t of_own_call(const clang::CallExpr& call, const FunctionDecl& callee,
                          const callee_facts& facts) {
    const clang::SourceManager& sources = tree_.getSourceManager();
    std::size_t result = lost;
    std::size_t pointer = 0;
    for (unsigned i = 0; i < callee.getNumParams(); ++i) {
      if (!is_global_pointer(callee.getParamDecl(i)->getType())) continue;
      if (facts.is_traced[pointer]) {
        const std::size_t own = i < call.getNumArgs() ? take(call.getArg(i)) : lost;
        passed_[sources.getFileOffset(sources.getFileLoc(call.getRParenLoc()))].push_back(own);
        if (facts.returned == pointer) result = own;
      }
      ++pointer;
    }
    return result;
  }

  void access(const Expr& lvalue, bool writes) {
    const Expr& whole = without_lanes(lvalue);
    const std::size_t own = take(&lvalue);
    const std::int64_t bytes =
        bytes_of(whole.isGLValue() ? whole.getType() : whole.getType()->getPointeeType());
    if (bytes > widest_folded_access) classes_.join(own, lost);
    note({own, {}, whole.isGLValue(), {}, 0, bytes, writes}, whole);
  }

  [[nodiscard]] std::int64_t bytes_of(clang::QualType given) const {
    return tree_.getTypeSizeInChars(given).getQuantity();
  }

  /// The support functions of a translation take pointers to bytes, and return what they touch.
  void access_in_call(const clang::CallExpr& call, const Expr& pointer) {
    const clang::QualType target = pointer.getType()->getPointeeType();
    note({take(&pointer),
          {},
          false,
          {},
          0,
          bytes_of(call.getDirectCallee()->hasBody() ? call.getType() : target),
          !target.isConstQualified()},
         pointer);
  }

  void note(traced_access found, const Expr& place) {
    // The edit names an access twice, so its text doubles with each that it lies within.
    constexpr int most_nested = 8;
    const std::optional<text_range> range = range_of(place, tree_);
    if (!range) return static_cast<void>(classes_.join(found.through, lost));
    found.place = *range;
    const std::size_t begin = found.lanes > 0 ? found.steps.begin : range->begin;
    int depth = 1;
    const auto first = depths_.lower_bound(begin);
    const auto last = depths_.lower_bound(range->end);
    for (auto inner = first; inner != last; ++inner) depth = std::max(depth, inner->second + 1);
    depths_.erase(first, last);
    depths_[begin] = depth;
    if (depth > most_nested) classes_.join(found.through, lost);
    accesses_.push_back(found);
  }

  const FunctionDecl& function_;
  const clang::ASTContext& tree_;
  const known_callees& callees_;
  const std::vector<std::string>& pointwise_;
  pointer_classes classes_;
  std::size_t returned_ = classes_.add();
  std::unordered_map<const clang::Decl*, std::size_t> variables_;
  /// Of the operands that have been visited and not yet taken.
  std::unordered_map<const Stmt*, std::size_t> origins_;
  std::vector<std::size_t> dropped_;
  /// Until the end, `through` is a class.
  std::vector<traced_access> accesses_;
  std::map<std::size_t, std::vector<std::size_t>> passed_;
  /// By where each outermost access so far begins, how deeply accesses nest in it.
  std::map<std::size_t, int> depths_;
};

} // namespace

void trace_pointers(const std::vector<const FunctionDecl*>& defined,
                    const std::vector<std::string>& pointwise,
                    std::vector<function_outline>& functions) {
  std::vector<bool> is_called(functions.size());
  for (const function_outline& caller : functions) {
    for (const call_site& call : caller.calls) {
      if (call.callee) is_called[*call.callee] = true;
    }
  }
  known_callees callees;
  for (const std::size_t i : callees_first(functions)) {
    // Which of a kernel's pointers are folded is fixed by the launch, and not by a caller.
    const bool is_all_lost = (functions[i].kernel && (is_called[i] || functions[i].pointers.size() >
                                                                          most_folded_pointers)) ||
                             is_pointwise(defined[i]->getNameAsString(), pointwise);
    callee_facts facts =
        tracer(*defined[i], callees, pointwise).trace(is_all_lost, functions[i].flow);
    callees[defined[i]->getCanonicalDecl()] = std::move(facts);
  }
}

} // namespace dcl::opencl_c

// Sums and products that an index is made of become 64 bits wide, and so does what is computed from
// those, with the variables that they pass through. A hash is left to wrap round.
#include <algorithm>
#include <set>

#include "compiler/opencl_c/clang_accesses.hpp"
#include "compiler/opencl_c/clang_integers.hpp"
#include "compiler/opencl_c/clang_run.hpp"
#include "compiler/opencl_c/clang_trips.hpp"
#include "compiler/opencl_c/text_edits.hpp"
#include "compiler/opencl_c/wide_indices.hpp"

namespace dcl::opencl_c {
namespace {

using operand_list = std::vector<const clang::Expr*>;

/// The operands of what chooses one of them, adds them or subtracts them. Otherwise none.
operand_list terms_of(const clang::Expr& value) {
  if (const auto* inner = llvm::dyn_cast<clang::ParenExpr>(&value)) return {inner->getSubExpr()};
  if (const auto* sign = llvm::dyn_cast<clang::UnaryOperator>(&value);
      sign != nullptr &&
      (sign->getOpcode() == clang::UO_Minus || sign->getOpcode() == clang::UO_Plus))
    return {sign->getSubExpr()};
  if (const auto* sum = llvm::dyn_cast<clang::BinaryOperator>(&value);
      sum != nullptr && sum->isAdditiveOp())
    return {sum->getLHS(), sum->getRHS()};
  if (const auto* choice = llvm::dyn_cast<clang::ConditionalOperator>(&value))
    return {choice->getTrueExpr(), choice->getFalseExpr()};
  if (!std::set<std::string>{"min", "max", "clamp"}.contains(built_in_called(value))) return {};
  const auto& call = llvm::cast<clang::CallExpr>(value);
  return {call.getArgs(), call.getArgs() + call.getNumArgs()};
}

/// The operands, if it has one of these operators.
operand_list operands_under(const clang::Expr& value,
                            const std::set<clang::BinaryOperatorKind>& any) {
  const auto* both = llvm::dyn_cast<clang::BinaryOperator>(&value);
  return both != nullptr && any.contains(both->getOpcode())
             ? operand_list{both->getLHS(), both->getRHS()}
             : operand_list{};
}

/// The integers that it adds to a `global` pointer.
operand_list indices_in(const clang::Expr& value) {
  operand_list parts = operands_under(
      value, {clang::BO_Add, clang::BO_Sub, clang::BO_AddAssign, clang::BO_SubAssign});
  if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(&value))
    parts = {element->getBase(), element->getIdx()};
  if (const std::string name = built_in_called(value); lanes_of_built_in(name) > 0) {
    const auto& call = llvm::cast<clang::CallExpr>(value);
    parts = {call.getArgs() + call.getNumArgs() - 2, call.getArgs() + call.getNumArgs()};
  }
  const auto is_pointer = [](const clang::Expr* part) {
    return is_global_pointer(part->getType());
  };
  return std::erase_if(parts, is_pointer) > 0 ? parts : operand_list{};
}

class widening {
public:
  explicit widening(const clang::ASTContext& tree) : tree_(tree), integers_(tree) {
    for (const auto& [value, parent] : integers_.expressions) want(indices_in(*value));
    for (std::size_t known = 0; !wanted_.empty() || known < wide_.size() + wide_holders_.size();) {
      known = wide_.size() + wide_holders_.size();
      while (!wanted_.empty()) {
        const clang::Expr* next = wanted_.back();
        wanted_.pop_back();
        widen(*next);
      }
      for (const auto& [value, parent] : llvm::reverse(integers_.expressions)) carry(*value);
      carry_into_holders();
    }
  }

  std::string applied_to(const std::string& text) {
    for (const integer_holder* holder : wide_holders_) {
      for (const clang::SourceRange& spelling : holder->spellings) respell(spelling);
    }
    for (const auto& [value, parent] : integers_.expressions) edit(*value, parent);
    return is_refused_ ? text : edits_.applied_to(text);
  }

private:
  void want(const operand_list& values) {
    for (const clang::Expr* value : values) {
      if (followed_.insert(value).second) wanted_.push_back(value);
    }
  }

  void make_wide(const clang::Expr& value, const operand_list& operands) {
    if (!is_int(value.getType())) return;
    wide_.insert(&value);
    wide_operands_.insert(operands.begin(), operands.end());
  }

  /// Follows an index back to what it is made of.
  void widen(const clang::Expr& value) {
    if ((!is_int(value.getType()) && !has_64_bits(value.getType())) || integers_.is_hash(value))
      return;
    if (const integer_holder* holder = integers_.holder_of(value)) {
      if (holder->may_be_long) wide_holders_.insert(holder);
      if (holder->may_be_long || !is_int(value.getType())) want(holder->assigned);
      return;
    }
    // What is divided may be a hash, whose overflow is meant. A work-item's id is not.
    if (const operand_list divided = operands_under(value, {clang::BO_Div, clang::BO_Rem});
        !divided.empty() && is_id(*divided[0]))
      want({divided[0]});
    operand_list parts = terms_of(value);
    if (parts.empty()) parts = operands_under(value, {clang::BO_Mul});
    if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(&value);
        cast != nullptr && cast->getCastKind() != clang::CK_LValueToRValue &&
        (has_64_bits(value.getType()) || integers_.is_position(*cast->getSubExpr())))
      parts = {cast->getSubExpr()};
    if (!parts.empty())
      make_wide(value, llvm::isa<clang::CastExpr>(value) ? operand_list{} : parts);
    want(parts);
  }

  [[nodiscard]] bool is_id(const clang::Expr& value) const {
    const integer_holder* holder = integers_.holder_of(*value.IgnoreParens());
    return holder != nullptr && holder->only_value() != nullptr &&
           built_in_called(*holder->only_value()->IgnoreParenCasts()) == "get_global_id";
  }

  [[nodiscard]] bool has_wide(const operand_list& some) const {
    return std::ranges::any_of(some, [&](const clang::Expr* one) { return wide_.contains(one); });
  }

  /// Follows a wide value forwards, into what is computed from it.
  void carry(const clang::Expr& value) {
    if (!is_int(value.getType()) || integers_.is_hash(value)) return;
    if (wide_holders_.contains(integers_.holder_of(value))) return make_wide(value, {});
    const auto* both = llvm::dyn_cast<clang::BinaryOperator>(&value);
    if (both != nullptr && both->isComparisonOp() && has_wide({both->getLHS(), both->getRHS()}))
      want({both->getLHS(), both->getRHS()});
    if (const operand_list terms = terms_of(value); has_wide(terms)) {
      make_wide(value, terms);
      want(terms);
    }
    operand_list parts = operands_under(value, {clang::BO_Mul, clang::BO_Div, clang::BO_Rem,
                                                clang::BO_And, clang::BO_Or, clang::BO_Xor});
    // A count is taken modulo the width, so only a small one means the same in both.
    if (both != nullptr && both->getOpcode() == clang::BO_Shr &&
        static_cast<std::uint64_t>(constant_of(both->getRHS(), tree_).value_or(-1)) < 32)
      parts = {both->getLHS()};
    if (has_wide(parts)) make_wide(value, parts);
  }

  void carry_into_holders() {
    std::set<clang::SourceLocation> respelt;
    for (const integer_holder* holder : wide_holders_)
      respelt.insert(holder->spellings[0].getBegin());
    for (const auto& [declared, holder] : integers_.holders) {
      const bool is_given_wide = has_wide(holder.assigned);
      if (holder.may_be_long &&
          (is_given_wide || respelt.contains(holder.spellings[0].getBegin()))) {
        wide_holders_.insert(&holder);
        want(holder.assigned);
      }
      is_refused_ = is_refused_ || (is_given_wide && !holder.may_be_long && !holder.is_hash);
    }
  }

  /// Whether an `int` may have 64 bits in this place.
  [[nodiscard]] bool takes_wide(const clang::Expr& value, const clang::Expr* parent) const {
    if (parent == nullptr || followed_.contains(&value) || wide_operands_.contains(&value))
      return true;
    const auto* negation = llvm::dyn_cast<clang::UnaryOperator>(parent);
    if ((negation != nullptr && negation->getOpcode() == clang::UO_LNot) ||
        llvm::isa<clang::ConditionalOperator>(parent) ||
        !operands_under(*parent, {clang::BO_LAnd, clang::BO_LOr}).empty())
      return true;
    const auto* cast = llvm::dyn_cast<clang::CastExpr>(parent);
    return cast != nullptr &&
           (has_64_bits(cast->getType()) || cast->getType()->isRealFloatingType());
  }

  void edit(const clang::Expr& value, const clang::Expr* parent) {
    if (!is_int(value.getType()) || !value.isPRValue()) return;
    const integer_holder* holder = integers_.holder_of(value);
    const auto* cast = holder == nullptr ? llvm::dyn_cast<clang::CastExpr>(&value) : nullptr;
    if (wide_.contains(&value)) {
      if (!takes_wide(value, parent)) convert(value, "int");
      if (const auto* written = llvm::dyn_cast_or_null<clang::ExplicitCastExpr>(cast))
        respell(written->getTypeInfoAsWritten()->getTypeLoc().getSourceRange());
      else if (cast != nullptr)
        convert(value, "long");
      return;
    }
    if (wide_operands_.contains(&value)) convert(value, "long");
    // The text does not show these narrowings, and would now lose them.
    const bool is_implicit = llvm::isa_and_nonnull<clang::ImplicitCastExpr>(cast) &&
                             (wide_operands_.contains(&value) || followed_.contains(&value));
    if (is_implicit) convert(value, "int");
  }

  void convert(const clang::Expr& value, const std::string& type) {
    const std::optional<text_range> found = range_of(value, tree_);
    is_refused_ = is_refused_ || !found;
    edits_.enclose(found.value_or(text_range{}), "((" + type + ")(", "))");
  }

  void respell(const clang::SourceRange& type) {
    const clang::SourceManager& sources = tree_.getSourceManager();
    const clang::SourceLocation end =
        clang::Lexer::getLocForEndOfToken(type.getEnd(), 0, sources, tree_.getLangOpts());
    edits_.replace({sources.getFileOffset(type.getBegin()), sources.getFileOffset(end)}, "long");
  }

  const clang::ASTContext& tree_;
  source_integers integers_;
  operand_list wanted_;
  /// All that has been wanted, which may be wide where it stands.
  std::set<const clang::Expr*> followed_;
  /// The `int`s that get 64 bits, and the operands that must have as many.
  std::set<const clang::Expr*> wide_, wide_operands_;
  std::set<const integer_holder*> wide_holders_;
  /// Whether a wide value would be lost in a variable, or needs an edit inside a standard macro.
  bool is_refused_ = false;
  text_edits edits_;
};

} // namespace

std::string with_wide_indices(const std::string& text,
                              const std::vector<std::string>& language_options) {
  std::string edited = text;
  with_tree_of(
      text, language_options,
      [&](clang::ASTContext& tree) { edited = widening(tree).applied_to(text); },
      [](const clang::FullSourceLoc&, const std::string&) {});
  return edited;
}

} // namespace dcl::opencl_c

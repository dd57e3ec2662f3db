// An index of the places where a source keeps integers, and of what is assigned to each.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

#include <map>
#include <set>
#include <vector>

namespace dcl::opencl_c {

/// A variable, a parameter, or a function's result.
struct integer_holder {
  std::vector<const clang::Expr*> assigned;
  /// Where its type is written, once for each declaration. Others may share such a place.
  std::vector<clang::SourceRange> spellings;
  /// Whether it is a private `int` that holds no hash and whose address is not taken, and so is
  /// every other that shares a spelling.
  bool may_be_long = true;
  bool is_hash = false;

  /// Null if it has several, or is a kernel's parameter.
  [[nodiscard]] const clang::Expr* only_value() const {
    return assigned.size() == 1 && !spellings.empty() ? assigned[0] : nullptr;
  }
};

class source_integers {
public:
  explicit source_integers(const clang::ASTContext& tree);

  /// That which an expression reads, changes or calls. Null for any other expression.
  [[nodiscard]] const integer_holder* holder_of(const clang::Expr& value) const;
  /// Whether it is a sum of products of work-item functions and `int`s, which has 64 bits only
  /// because those functions return `size_t`.
  [[nodiscard]] bool is_position(const clang::Expr& value, int depth = 0) const;
  /// Whether it seems meant to overflow. It then has a large odd number or a shift to the left in
  /// it, or a variable that is multiplied into itself or reduced in place.
  [[nodiscard]] bool is_hash(const clang::Expr& value) const { return hashes_.contains(&value); }

  struct use {
    const clang::Expr* value;
    /// Null for a whole expression.
    const clang::Expr* parent;
  };
  /// Every expression in a function, each before its operands.
  std::vector<use> expressions;
  std::map<const clang::Decl*, integer_holder> holders;

private:
  void add_function(const clang::FunctionDecl& function);
  void declare(const clang::Decl& holder, clang::QualType type, clang::TypeLoc written);
  void note(const clang::Expr& value, const clang::Expr* parent);
  void find_hashes();
  [[nodiscard]] bool mixes(const clang::Expr& value) const;
  void find_long_holders();

  /// The changes to holders whose other operand is not an `int`.
  std::vector<const clang::BinaryOperator*> mixed_updates_;
  std::set<const clang::Expr*> hashes_;
};

inline bool is_int(clang::QualType type) {
  return type->isSpecificBuiltinType(clang::BuiltinType::Int);
}

inline bool has_64_bits(clang::QualType type) {
  return type->isSpecificBuiltinType(clang::BuiltinType::Long) ||
         type->isSpecificBuiltinType(clang::BuiltinType::ULong);
}

/// "" unless it calls a function that the source does not define.
std::string built_in_called(const clang::Expr& value);

} // namespace dcl::opencl_c

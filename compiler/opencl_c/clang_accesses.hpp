// How an access to `global` memory looks in Clang's tree.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include <regex>

#include "compiler/opencl_c/pointer_flow.hpp"

namespace dcl::opencl_c {

inline bool is_global_pointer(clang::QualType given) {
  return given->isPointerType() &&
         given->getPointeeType().getAddressSpace() == clang::LangAS::opencl_global;
}

/// A lane has no address and no address space, so its whole vector stands for it. That is an
/// lvalue, or for `p->x` a pointer.
inline const clang::Expr& without_lanes(const clang::Expr& value) {
  const clang::Expr* whole = value.IgnoreParens();
  while (whole->isGLValue()) {
    const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(whole);
    if (const auto* lanes = llvm::dyn_cast<clang::ExtVectorElementExpr>(whole)) {
      whole = lanes->getBase()->IgnoreParens();
    } else if (element != nullptr && element->getBase()->getType()->isVectorType()) {
      whole = element->getBase()->IgnoreParens();
    } else {
      break;
    }
  }
  return *whole;
}

inline bool is_in_global_memory(const clang::Expr& value) {
  if (!value.isGLValue()) return false;
  const clang::Expr& whole = without_lanes(value);
  return whole.isGLValue() ? whole.getType().getAddressSpace() == clang::LangAS::opencl_global
                           : is_global_pointer(whole.getType());
}

/// Whether it is a global pointer, or an lvalue in global memory.
inline bool has_origin(const clang::Stmt* statement) {
  const auto* value = llvm::dyn_cast_or_null<clang::Expr>(statement);
  return value != nullptr && (is_in_global_memory(*value) || is_global_pointer(value->getType()));
}

/// 0 unless it is `vload4` or the like.
inline int lanes_of_built_in(const std::string& name) {
  static const std::regex form("v(?:load|store)(a?)(?:_half)?([0-9]*)(?:_rt[eznp])?");
  std::smatch parts;
  if (!std::regex_match(name, parts, form)) return 0;
  const int lanes = parts[2].length() > 0 ? std::stoi(parts[2]) : 1;
  return lanes == 3 && parts[1].length() > 0 ? 4 : lanes;
}

/// A pointer to such a field would promise an alignment that the field does not have.
inline bool may_be_misaligned(const clang::MemberExpr& member) {
  const auto* field = llvm::dyn_cast<clang::FieldDecl>(member.getMemberDecl());
  return field == nullptr || field->hasAttr<clang::PackedAttr>() ||
         field->getParent()->hasAttr<clang::PackedAttr>() ||
         field->getParent()->hasAttr<clang::MaxFieldAlignmentAttr>();
}

/// Empty unless the text can be made an argument of a macro.
inline std::optional<text_range> range_of(const clang::Expr& value, const clang::ASTContext& tree) {
  const clang::SourceManager& sources = tree.getSourceManager();
  const clang::CharSourceRange range = clang::Lexer::makeFileCharRange(
      clang::CharSourceRange::getTokenRange(value.getSourceRange()), sources, tree.getLangOpts());
  if (range.isInvalid() || !sources.isWrittenInMainFile(range.getBegin()) ||
      clang::Lexer::getSourceText(range, sources, tree.getLangOpts()).contains("#pragma"))
    return std::nullopt;
  return text_range{sources.getFileOffset(range.getBegin()), sources.getFileOffset(range.getEnd())};
}

} // namespace dcl::opencl_c

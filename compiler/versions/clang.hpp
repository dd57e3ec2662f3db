// What differs between the versions of Clang that dcl supports.
#pragma once

#include <clang/Lex/PPCallbacks.h>
#include <llvm/Config/llvm-config.h>

namespace dcl::versions {

/// Hears of each `#include`.
class include_listener : public clang::PPCallbacks {
  /// `file` is null if it was not found.
  virtual void included(clang::SourceLocation where, llvm::StringRef name,
                        const clang::FileEntryRef* file, bool is_users) = 0;

  void InclusionDirective(clang::SourceLocation where, const clang::Token& /*directive*/,
                          llvm::StringRef name, bool /*is_angled*/,
                          clang::CharSourceRange /*range*/,
#if LLVM_VERSION_MAJOR < 16
                          llvm::Optional<clang::FileEntryRef> file,
#else
                          clang::OptionalFileEntryRef file,
#endif
                          llvm::StringRef /*folder*/, llvm::StringRef /*relative*/,
                          const clang::Module* /*suggested*/,
#if LLVM_VERSION_MAJOR >= 19
                          bool /*is_imported*/,
#endif
                          clang::SrcMgr::CharacteristicKind kind) final {
    included(where, name, file ? &*file : nullptr, kind == clang::SrcMgr::C_User);
  }
};

} // namespace dcl::versions

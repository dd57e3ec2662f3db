// What differs between the versions of LLVM that dcl supports. Only this folder tests the version.
#pragma once

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <array>
#include <optional>

namespace dcl::versions {

inline bool has_prefix(llvm::StringRef text, llvm::StringRef prefix) {
  return text.take_front(prefix.size()) == prefix;
}

#if LLVM_VERSION_MAJOR < 16
template <typename Value>
using llvm_optional = llvm::Optional<Value>;

/// What makes Clang's front end give pointers no type.
inline constexpr std::array opaque_pointer_options{"-opaque-pointers"};
#else
template <typename Value>
using llvm_optional = std::optional<Value>;

inline constexpr std::array<const char*, 0> opaque_pointer_options{};
#endif

/// Adds no markers of lifetimes. Returns whether it could.
inline bool inline_call(llvm::CallBase& call, llvm::InlineFunctionInfo& inlined) {
#if LLVM_VERSION_MAJOR < 16
  return llvm::InlineFunction(call, inlined, nullptr, false).isSuccess();
#else
  return llvm::InlineFunction(call, inlined, false, nullptr, false).isSuccess();
#endif
}

inline void move_blocks(llvm::Function& from, llvm::Function& to) {
#if LLVM_VERSION_MAJOR < 16
  to.getBasicBlockList().splice(to.end(), from.getBasicBlockList());
#else
  to.splice(to.end(), &from);
#endif
}

inline llvm::CmpInst::Predicate predicate_of(const llvm::Operator& comparison) {
#if LLVM_VERSION_MAJOR < 19
  if (const auto* constant = llvm::dyn_cast<llvm::ConstantExpr>(&comparison))
    return llvm::CmpInst::Predicate(constant->getPredicate());
#endif
  return llvm::cast<llvm::CmpInst>(comparison).getPredicate();
}

// Passes, as `opt -passes` takes them. From version 18, instcombine aborts by default if a second
// round would change anything.
inline constexpr const char* combining_pass =
    LLVM_VERSION_MAJOR < 18 ? "function(instcombine)" : "function(instcombine<no-verify-fixpoint>)";
inline constexpr const char* lower_switches_pass =
    LLVM_VERSION_MAJOR < 19 ? "function(lowerswitch)" : "function(lower-switch)";

} // namespace dcl::versions

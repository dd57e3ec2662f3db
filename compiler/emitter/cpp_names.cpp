#include "compiler/emitter/cpp_names.hpp"

#include <algorithm>
#include <cctype>
#include <string_view>

namespace dcl::emitter {
namespace {

bool is_reserved(const std::string& name) {
  constexpr std::string_view words =
      // C++ and its dialects.
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "
      "char16_t"
      " char32_t class compl concept const consteval constexpr constinit const_cast continue"
      " co_await co_return co_yield decltype default defined delete do double dynamic_cast else "
      "enum"
      " explicit export extern false float for friend goto if import inline int long module mutable"
      " namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
      "register"
      " reinterpret_cast requires return short signed sizeof static static_assert static_cast "
      "struct"
      " switch template this thread_local throw true try typedef typeid typename typeof union "
      "unsigned"
      " using virtual void volatile wchar_t while xor xor_eq"
      // Macros in lower case.
      " errno stdin stdout stderr linux unix i386 math_errhandling sched_priority"
      // The plan's own.
      " dcl std job meta taken position ";
  const bool is_signal_field =
      name.starts_with("si_") || name.starts_with("sa_") || name.starts_with("sigev_");
  return is_signal_field || words.find(" " + name + " ") != std::string_view::npos;
}

} // namespace

std::string cpp_names::take(const std::string& wanted) {
  // The compiler's own words start with an underscore.
  std::string name = wanted.starts_with('_') ? "u" + wanted : wanted;
  // A CUDA kernel's name may have namespaces and a template's arguments.
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  if (is_reserved(name)) name += '_';
  if (taken_.contains(name) && !taken_.contains(name + "_2")) name += "_2";
  while (taken_.contains(name)) name += "_" + std::to_string(order_.size());
  taken_.insert(name);
  order_.push_back(name);
  if (name.size() > 1 &&
      std::any_of(name.begin(), name.end(), [](unsigned char c) { return std::isupper(c) != 0; })) {
    possible_macros_.insert(name);
  }
  return name;
}

void cpp_names::close_scope() {
  for (; order_.size() > scope_starts_.back(); order_.pop_back()) taken_.erase(order_.back());
  scope_starts_.pop_back();
}

} // namespace dcl::emitter

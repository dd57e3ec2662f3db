#include "compiler/edit_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/call_graph.hpp"
#include "compiler/work_item_functions.hpp"
#include "core/edited_kernels.hpp"

namespace dcl {
namespace {

bool is_replaced(const call_site& call) { return !call.callee && differs_in_parts(call.name); }

std::string own_need_of_launch(const function_outline& function) {
  if (function.kernel) return "is a kernel";
  return std::any_of(function.calls.begin(), function.calls.end(), is_replaced)
             ? "asks for its place"
             : "";
}

std::string unused_prefix(const std::string& text) {
  std::string prefix = "dcl_";
  for (int n = 1; text.find(prefix) != std::string::npos; n *= 2) prefix = fmt::format("dcl{}_", n);
  return prefix;
}

class editor {
public:
  editor(const std::string& text, const source_outline& source)
      : text_(text),
        source_(source),
        prefix_(unused_prefix(text)),
        needs_launch_(inherited(source, own_need_of_launch)) {}

  std::string edit() {
    for (std::size_t i = 0; i < source_.functions.size(); ++i) {
      if (needs_launch_[i].empty()) continue;
      const function_outline& function = source_.functions[i];
      add_parameters(function);
      rebase_pointers(function);
      for (const call_site& call : function.calls) edit_call(call);
    }
    std::string edited;
    for (const std::string& function : helpers_) edited += whole_launch_helper(function, prefix_);
    std::size_t done = 0;
    for (const auto& [span, replacement] : edits_) {
      if (span.first < done) continue; // It lies in an argument that has been dropped.
      edited.append(text_, done, span.first - done).append(replacement);
      done = span.second;
    }
    return edited.append(text_, done);
  }

private:
  void insert(std::size_t at, std::string text) { edits_[{at, at}] = std::move(text); }

  [[nodiscard]] std::string shift_name(std::size_t pointer) const {
    return fmt::format("{}shift{}", prefix_, pointer);
  }

  [[nodiscard]] bool is_one_line(std::size_t begin, std::size_t end) const {
    return std::string_view(text_).substr(begin, end - begin).find('\n') == std::string_view::npos;
  }

  void add_parameters(const function_outline& function) {
    std::string added;
    for (std::size_t i = 0; i < function.pointers.size(); ++i)
      added += "long " + shift_name(i) + ", ";
    added += launch_parameter(prefix_);
    for (const parameter_list& list : function.parameter_lists) {
      if (!list.is_empty) {
        insert(list.close, ", " + added);
        continue;
      }
      const std::string_view between =
          std::string_view(text_).substr(list.open, list.close - list.open);
      edits_[{list.open + 1, list.close}] =
          added + std::string(std::count(between.begin(), between.end(), '\n'), '\n');
    }
  }

  /// A const pointer cannot be moved, so it is renamed, and a variable takes its place.
  void rebase_pointers(const function_outline& function) {
    std::string statements;
    for (std::size_t i = 0; i < function.pointers.size(); ++i) {
      const global_pointer& pointer = function.pointers[i];
      if (pointer.name.empty()) continue;
      const bool is_const = !pointer.const_declaration.empty();
      const std::string renaming = is_const ? prefix_ + "part_" : "";
      if (is_const) insert(pointer.name_offset, renaming);
      statements += fmt::format(" {} = {};", is_const ? pointer.const_declaration : pointer.name,
                                rebased(renaming + pointer.name, shift_name(i), pointer));
    }
    // It replaces the brace, so that it comes before an edit to a call that follows with no blank.
    edits_[{function.body - 1, function.body}] = "{" + statements;
  }

  void edit_call(const call_site& call) {
    std::string added = call.has_arguments ? ", " : "";
    if (call.callee) {
      if (needs_launch_[*call.callee].empty()) return;
      // The caller's pointers have been rebased already.
      for (std::size_t i = 0; i < source_.functions[*call.callee].pointers.size(); ++i)
        added += "0, ";
    } else if (!is_replaced(call)) {
      return;
    } else if (call.constant && *call.constant < 3 && is_one_line(call.begin, call.close)) {
      const bool is_narrow =
          call.is_narrowed && call.name == "get_global_id" && *call.constant == 0;
      edits_[{call.begin, call.close + 1}] =
          is_narrow ? narrow_first_id(prefix_)
                    : whole_launch_value(call.name, static_cast<unsigned>(*call.constant), prefix_);
      return;
    } else {
      helpers_.insert(call.name);
      insert(call.name_offset, prefix_);
    }
    insert(call.close, added + launch_name(prefix_));
  }

  const std::string& text_;
  const source_outline& source_;
  std::string prefix_;
  std::vector<std::string> needs_launch_;
  std::set<std::string> helpers_;
  /// By the span of text that each replaces.
  std::map<std::pair<std::size_t, std::size_t>, std::string> edits_;
};

} // namespace

std::string edit_for_parts(const std::string& text, const source_outline& source) {
  return fmt::format("#ifdef {}\n{}\n#else\n{}\n#endif\n", uncut_macro, text,
                     editor(text, source).edit());
}

} // namespace dcl

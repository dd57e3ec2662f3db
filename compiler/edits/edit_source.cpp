#include "compiler/edits/edit_source.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/base/cpp_text.hpp"
#include "compiler/edits/line_index.hpp"
#include "compiler/edits/work_item_functions.hpp"
#include "compiler/opencl_c/call_graph.hpp"
#include "compiler/opencl_c/text_edits.hpp"
#include "core/edited_kernels.hpp"
#include "core/fast_maths.hpp"
#include "core/guarded_kernels.hpp"

namespace dcl::edits {
namespace {

bool is_replaced(const opencl_c::call_site& call) {
  return !call.callee && differs_in_parts(call.name);
}

std::string own_need_of_launch(const opencl_c::function_outline& function) {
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

pointer_set traced_in(const opencl_c::function_outline& kernel) {
  pointer_set traced = 0;
  for (std::size_t i = 0; i < kernel.flow.is_traced.size(); ++i) {
    if (kernel.flow.is_traced[i]) traced |= pointer_set{1} << i;
  }
  return traced;
}

enum class version : std::uint8_t { uncut, for_parts, folding, guarding };

class editor {
public:
  editor(const std::string& text, const opencl_c::source_outline& source, version wanted)
      : text_(text),
        source_(source),
        is_cut_(wanted != version::uncut),
        folds_(wanted >= version::folding),
        guards_(wanted == version::guarding),
        prefix_(unused_prefix(text)),
        needs_launch_(inherited(source, own_need_of_launch)) {}

  std::string edit() {
    for (std::size_t i = 0; i < source_.functions.size(); ++i) {
      const opencl_c::function_outline& function = source_.functions[i];
      for (const opencl_c::call_site& call : function.calls) bound_dimension(call);
      if (!is_cut_) continue;
      if (guards_ && function.kernel) record_at_exits(function);
      if (folds_) move_accesses(function);
      add_parameters(function, !needs_launch_[i].empty());
      if (function.kernel) rebase_pointers(function);
      for (const opencl_c::call_site& call : function.calls) edit_call(function, call);
    }
    std::string edited = guards_  ? guard_prelude()
                         : folds_ ? fold_functions(prefix_) + stepping_macro()
                                  : "";
    for (const std::string& function : helpers_) edited += whole_launch_helper(function, prefix_);
    for (const std::string& function : bounded_) edited += any_dimension_helper(function, prefix_);
    return edited + edits_.applied_to(text_);
  }

private:
  [[nodiscard]] std::string fold_name(std::size_t pointer) const {
    return fmt::format("{}fold{}", prefix_, pointer);
  }

  [[nodiscard]] std::string stepping_macro() const {
    return fmt::format(
        "#define {0}after(by, lanes, steps, pointer) {0}at(by, pointer + (size_t)steps * lanes)\n",
        prefix_);
  }

  [[nodiscard]] std::string guard_prelude() const {
    std::size_t pointers = 0;
    for (const opencl_c::function_outline& function : source_.functions)
      pointers = std::max(pointers, function.pointers.size());
    std::string text = guard_functions(prefix_, pointers);
    for (const std::string& place : guarded_places_) text += site_note(place);
    return text + fmt::format(
                      "#define {0}after(by, site, bytes, may_straddle, lanes, steps, pointer) "
                      "{0}at(by, site, bytes, may_straddle, pointer + (size_t)steps * lanes)\n",
                      prefix_);
  }

  /// What `at` takes before the pointer.
  std::string arguments_for(const opencl_c::traced_access& access) {
    std::string fold = fold_name(access.through);
    if (!guards_) return fold;
    if (!lines_) lines_.emplace(text_);
    const std::string& place = *guarded_places_.insert(lines_->place_of(access.place.begin)).first;
    return fmt::format("{}, {}u, {}, {:d}", fold, site_number(place, access.writes), access.bytes,
                       access.lanes > 0);
  }

  void record_at_exits(const opencl_c::function_outline& kernel) {
    const auto id = [&](unsigned d) { return whole_launch_value("get_global_id", d, prefix_); };
    const std::string end = fmt::format("{}end(((long4)((long){}, (long){}, (long){}, 0)))",
                                        prefix_, id(0), id(1), id(2));
    for (const auto& [begin, value] : kernel.returns) {
      value.begin == value.end ? edits_.insert(begin, fmt::format("for ({};;) ", end))
                               : edits_.enclose(value, "(", fmt::format(", {})", end));
    }
    edits_.insert(kernel.end, end + ";");
  }

  /// Only addresses are edited. A driver may round differently if arithmetic is as much as
  /// reworded.
  void move_accesses(const opencl_c::function_outline& function) {
    for (const opencl_c::traced_access& access : function.flow.accesses) {
      const std::string fold = arguments_for(access);
      if (access.is_lvalue) {
        edits_.enclose(access.place, fmt::format("(*{}at({}, &(", prefix_, fold), ")))");
      } else if (access.lanes == 0) {
        edits_.enclose(access.place, fmt::format("({}at({}, (", prefix_, fold), ")))");
      } else {
        edits_.enclose(access.steps,
                       fmt::format("0, {}after({}, {}, (", prefix_, fold, access.lanes), ")");
        edits_.enclose(access.place, "(", "))");
      }
    }
  }

  [[nodiscard]] std::string shift_name(std::size_t pointer) const {
    return fmt::format("{}shift{}", prefix_, pointer);
  }

  [[nodiscard]] bool is_one_line(std::size_t begin, std::size_t end) const {
    return std::string_view(text_).substr(begin, end - begin).find('\n') == std::string_view::npos;
  }

  /// For the end of a kernel's parameters, or of the arguments in a call of it.
  [[nodiscard]] std::string guard_macros(const opencl_c::function_outline& function,
                                         const char* kind) const {
    if (!guards_ || !function.kernel) return "";
    std::string macros;
    for (std::size_t i = 0; i < function.pointers.size(); ++i)
      macros += fmt::format(" {}{}{}", prefix_, kind, i);
    return fmt::format("{} {}{}s", macros, prefix_, kind);
  }

  void add_parameters(const opencl_c::function_outline& function, bool needs_launch) {
    std::vector<std::string> all;
    for (std::size_t i = 0; i < function.pointers.size(); ++i)
      all.push_back("long " + shift_name(i));
    for (std::size_t i = 0; folds_ && i < function.pointers.size(); ++i)
      all.push_back(fmt::format("ulong4 {}_given", fold_name(i)));
    for (std::size_t i = 0; folds_ && !function.kernel && i < function.flow.is_traced.size(); ++i) {
      if (function.flow.is_traced[i])
        all.push_back(fmt::format("{}fold {}", prefix_, fold_name(i)));
    }
    if (needs_launch) all.push_back(launch_parameter(prefix_));
    if (all.empty()) return;
    const std::string added =
        fmt::format("{}{}", fmt::join(all, ", "), guard_macros(function, "parameter"));
    for (const opencl_c::parameter_list& list : function.parameter_lists) {
      if (!list.is_empty) {
        edits_.insert(list.close, ", " + added);
        continue;
      }
      edits_.replace({list.open + 1, list.close}, added);
    }
  }

  /// A const pointer cannot be moved, so it is renamed, and a variable takes its place.
  void rebase_pointers(const opencl_c::function_outline& function) {
    std::string statements = guards_ ? fmt::format(" {}begin", prefix_) : "";
    for (std::size_t i = 0; i < function.pointers.size(); ++i) {
      const opencl_c::global_pointer& pointer = function.pointers[i];
      if (pointer.name.empty()) continue;
      const bool is_const = !pointer.const_declaration.empty();
      const std::string renaming = is_const ? prefix_ + "part_" : "";
      if (is_const) edits_.insert(pointer.name_offset, renaming);
      const bool is_traced =
          folds_ && i < function.flow.is_traced.size() && function.flow.is_traced[i];
      if (is_traced) {
        statements +=
            fmt::format(" {4}{0}fold {1} = {0}fold_of({2}, {1}_given, {3});", prefix_, fold_name(i),
                        renaming + pointer.name, i, guards_ ? "" : "const ");
      }
      statements += fmt::format(" {} = {};", is_const ? pointer.const_declaration : pointer.name,
                                rebased(renaming + pointer.name, shift_name(i), pointer));
      if (is_traced && guards_)
        statements += fmt::format(" {}guard({}, {}, {});", prefix_, fold_name(i), i, pointer.name);
    }
    // It replaces the brace, so that it comes before an edit to a call that follows with no blank.
    edits_.replace({function.body - 1, function.body}, "{" + statements);
  }

  void pass_folds(const opencl_c::function_outline& caller, const opencl_c::call_site& call) {
    const auto passed = caller.flow.passed.find(call.close);
    const std::vector<bool>& wanted = source_.functions[call.callee.value()].flow.is_traced;
    for (std::ptrdiff_t i = 0; i < std::ranges::count(wanted, true); ++i) {
      const auto from = passed == caller.flow.passed.end() ? std::nullopt : passed->second[i];
      edits_.insert(call.close, ", " + (from ? fold_name(*from) : prefix_ + "no_fold()"));
    }
  }

  /// OpenCL says what a dimension past the third gives, and PoCL gives something else.
  void bound_dimension(const opencl_c::call_site& call) {
    if (call.callee || !takes_dimension(call.name) || call.constant.value_or(3) < 3 ||
        (is_cut_ && is_replaced(call)))
      return;
    bounded_.insert(call.name);
    edits_.insert(call.name_offset, prefix_);
  }

  void edit_call(const opencl_c::function_outline& caller, const opencl_c::call_site& call) {
    std::string added = call.has_arguments ? ", " : "";
    if (call.callee) {
      if (folds_) pass_folds(caller, call);
      if (needs_launch_[*call.callee].empty()) return;
      // The caller's pointers have been rebased already.
      const std::size_t pointers = source_.functions[*call.callee].pointers.size();
      for (std::size_t i = 0; i < pointers; ++i) added += "0, ";
      for (std::size_t i = 0; folds_ && i < pointers; ++i) added += "(ulong4)0, ";
    } else if (!is_replaced(call)) {
      return;
    } else if (call.constant && *call.constant < 3 && is_one_line(call.begin, call.close)) {
      const bool is_narrow =
          call.is_narrowed && call.name == "get_global_id" && *call.constant == 0;
      edits_.replace({call.begin, call.close + 1},
                     is_narrow ? narrow_first_id(prefix_)
                               : whole_launch_value(
                                     call.name, static_cast<unsigned>(*call.constant), prefix_));
      return;
    } else {
      helpers_.insert(call.name);
      edits_.insert(call.name_offset, prefix_);
    }
    edits_.insert(
        call.close,
        added + launch_name(prefix_) +
            (call.callee ? guard_macros(source_.functions[*call.callee], "argument") : ""));
  }

  const std::string& text_;
  const opencl_c::source_outline& source_;
  bool is_cut_;
  bool folds_;
  bool guards_;
  std::string prefix_;
  std::vector<std::string> needs_launch_;
  std::set<std::string> helpers_;
  std::set<std::string> bounded_;
  std::optional<line_index> lines_;
  std::set<std::string> guarded_places_;
  /// By the span of text that each replaces.
  opencl_c::text_edits edits_;
};

} // namespace

std::string edit_for_parts(const std::string& text, const opencl_c::source_outline& source,
                           const std::string& options) {
  if (has_fast_maths(options)) return editor(text, source, version::for_parts).edit();
  std::string notes;
  bool can_fold = false;
  for (const opencl_c::function_outline& function : source.functions) {
    if (!function.kernel) continue;
    notes += foldable_note(function.kernel->description.name, traced_in(function));
    can_fold = can_fold || traced_in(function) != 0;
  }
  const std::string folding = can_fold ? fmt::format("#elif defined {}\n{}\n", folded_macro,
                                                     editor(text, source, version::folding).edit())
                                       : "";
  return fmt::format("{}#ifdef {}\n{}\n{}#else\n{}\n#endif\n", notes, uncut_macro,
                     editor(text, source, version::uncut).edit(), folding,
                     editor(text, source, version::for_parts).edit());
}

std::string edit_for_guards(const std::string& text, const opencl_c::source_outline& source) {
  return editor(text, source, version::guarding).edit();
}

std::string with_form(const std::string& macro, const std::string& form, const std::string& rest) {
  return fmt::format("#ifdef {}\n{}\n#else\n{}\n#endif\n", macro, form, rest);
}

std::string refusal_text(const std::string& message) { return "#error " + base::c_string(message); }

} // namespace dcl::edits

#include "compiler/ptx/module_edits.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/native_kernels.hpp"

namespace dcl::ptx {
namespace {

std::string operands_text(const std::vector<operand>& all, const char* between = ", ") {
  std::vector<std::string> texts;
  std::ranges::transform(all, std::back_inserter(texts), operand_text);
  return fmt::format("{}", fmt::join(texts, between));
}

} // namespace

std::string operand_text(const operand& one) {
  const auto number = static_cast<std::int64_t>(one.bits);
  const std::string sum = number == 0 ? one.name : fmt::format("{}+{}", one.name, number);
  switch (one.kind) {
    case operand::form::name: return (one.is_negated ? "!" : "") + sum;
    case operand::form::integer: return fmt::to_string(number);
    case operand::form::single: return fmt::format("0f{:08X}", one.bits);
    case operand::form::real: return fmt::format("0d{:016X}", one.bits);
    case operand::form::address: return "[" + sum + "]";
    case operand::form::vector: return "{" + operands_text(one.parts) + "}";
    case operand::form::list: return "(" + operands_text(one.parts) + ")";
    default: return operands_text(one.parts, "|");
  }
}

std::string predicate_text(const instruction& one) {
  return one.guard ? "@" + operand_text(*one.guard) + " " : "";
}

std::string instruction_text(const instruction& one) {
  return fmt::format("{}{} {};", predicate_text(one), one.opcode, operands_text(one.operands));
}

module_edits::module_edits(const module& source) : source_(source) {
  for (const text_range& annotation : source.annotations) replace(annotation, "");
}

void module_edits::replace(text_range old, const std::string& text) {
  edits_[{old.begin, old.end}] += text;
}

void module_edits::append_parameters(const parameter_list& to, const std::string& declarations) {
  to.is_empty ? replace(to.written, " (" + declarations + ")")
              : insert(to.written.end - 1, ", " + declarations);
}

std::string module_edits::text_of(text_range wanted) const {
  std::string text;
  const auto copy_up_to = [&](std::size_t end) {
    // A comment may hold anything, and the assembler takes only ASCII.
    for (; wanted.begin < end; ++wanted.begin) {
      const auto c = static_cast<unsigned char>(source_.text[wanted.begin]);
      text += c <= native_mark::edge || c > '~' ? ' ' : static_cast<char>(c);
    }
  };
  for (auto edit = edits_.lower_bound({wanted.begin, 0});
       edit != edits_.end() && edit->first.first < wanted.end; ++edit) {
    copy_up_to(edit->first.first);
    text += edit->second;
    wanted.begin = edit->first.second;
  }
  copy_up_to(wanted.end);
  return text;
}

} // namespace dcl::ptx

#include "compiler/ptx/opcode.hpp"

#include <algorithm>

#include "compiler/ptx/parse_variables.hpp"

namespace dcl::ptx {
namespace {

template <typename Reader>
auto take_first(std::vector<std::string>& modifiers, Reader read) -> decltype(read("")) {
  for (auto modifier = modifiers.begin(); modifier != modifiers.end(); ++modifier) {
    if (const auto meaning = read(*modifier)) {
      modifiers.erase(modifier);
      return meaning;
    }
  }
  return std::nullopt;
}

} // namespace

opcode::opcode(std::string_view text) : name_(text.substr(0, text.find('.'))) {
  for (std::size_t dot = name_.size(); dot < text.size(); dot += left_.back().size() + 1)
    left_.emplace_back(text.substr(dot + 1, text.find('.', dot + 1) - dot - 1));
}

std::string opcode::take_one(std::initializer_list<std::string_view> choices) {
  const auto found = std::find_first_of(left_.begin(), left_.end(), choices.begin(), choices.end());
  if (found == left_.end()) return "";
  std::string taken = std::move(*found);
  left_.erase(found);
  return taken;
}

void opcode::drop_all_like(std::string_view prefix) {
  std::erase_if(left_, [&](const std::string& modifier) { return modifier.starts_with(prefix); });
}

std::optional<data_type> opcode::take_type() { return take_first(left_, data_type::named); }

space opcode::take_space() { return take_first(left_, space_named).value_or(space::generic); }

} // namespace dcl::ptx

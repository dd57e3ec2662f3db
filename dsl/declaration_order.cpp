#include "dsl/declaration_order.hpp"

#include <fmt/format.h>

namespace dcl::dsl {
namespace {

void add_names(const syntax::expression& from, std::vector<syntax::token>& names) {
  if (from.kind == syntax::form::name) names.push_back({from.text, from.where});
  for (const syntax::expression& operand : from.operands) add_names(operand, names);
}

void add_names(const syntax::quoted& from, std::vector<syntax::token>& names) {
  for (const syntax::string_part& part : from.parts) {
    if (part.value) add_names(*part.value, names);
  }
}

} // namespace

std::vector<syntax::token> names_declared(const syntax::statement& declaration) {
  if (const auto* one = std::get_if<syntax::parameter>(&declaration.is)) return {one->name};
  if (const auto* one = std::get_if<syntax::constant>(&declaration.is)) return {one->name};
  std::vector<syntax::token> names;
  if (const auto* many = std::get_if<syntax::buffers>(&declaration.is)) {
    for (const syntax::shaped_name& one : many->declared) names.push_back(one.name);
  }
  return names;
}

declaration_order::declaration_order(const syntax::block& spec, std::set<std::string> overridden,
                                     diagnostics& found)
    : overridden_(std::move(overridden)), found_(found) {
  for (const syntax::statement& declaration : spec) {
    // No declaration can use a buffer.
    if (std::holds_alternative<syntax::buffers>(declaration.is)) continue;
    for (const syntax::token& name : names_declared(declaration)) {
      declaring_.try_emplace(name.text, &declaration);
    }
  }
}

std::vector<syntax::token> declaration_order::names_used(
    const syntax::statement& declaration) const {
  std::vector<syntax::token> names;
  if (const auto* parameter = std::get_if<syntax::parameter>(&declaration.is)) {
    if (parameter->preset && !overridden_.contains(parameter->name.text)) {
      add_names(*parameter->preset, names);
    }
  } else if (const auto* constant = std::get_if<syntax::constant>(&declaration.is)) {
    add_names(constant->value, names);
  } else if (const auto* required = std::get_if<syntax::requirement>(&declaration.is)) {
    add_names(required->condition, names);
    if (required->message) add_names(*required->message, names);
  } else if (const auto* buffers = std::get_if<syntax::buffers>(&declaration.is)) {
    for (const syntax::shaped_name& buffer : buffers->declared) {
      for (const syntax::expression& extent : buffer.extents) add_names(extent, names);
    }
  } else if (const auto* source = std::get_if<syntax::source>(&declaration.is)) {
    for (const syntax::quoted& file : source->files) add_names(file, names);
    if (source->options) add_names(*source->options, names);
  }
  return names;
}

std::vector<const syntax::statement*> declaration_order::up_to(const syntax::statement& root) {
  struct visit {
    const syntax::statement* declaration;
    std::vector<syntax::token> used;
    std::size_t next = 0;
  };
  std::vector<const syntax::statement*> order;
  // A stack of our own, as a chain of constants may be as long as the spec.
  std::vector<visit> path;
  if (finished_.try_emplace(&root, false).second) path.push_back({&root, names_used(root)});
  while (!path.empty()) {
    visit& top = path.back();
    if (top.next == top.used.size()) {
      finished_[top.declaration] = true;
      order.push_back(top.declaration);
      path.pop_back();
      continue;
    }
    const syntax::token name = top.used[top.next++];
    const auto declared = declaring_.find(name.text);
    if (declared == declaring_.end()) continue;
    const auto [state, is_new] = finished_.try_emplace(declared->second, false);
    if (is_new) {
      path.push_back({declared->second, names_used(*declared->second)});
    } else if (!state->second) {
      const std::string user = names_declared(*top.declaration).front().text;
      found_.error(name.where,
                   fmt::format("'{}' is defined in terms of itself{}", name.text,
                               user == name.text ? "" : fmt::format(", through '{}'", user)));
    }
  }
  return order;
}

} // namespace dcl::dsl

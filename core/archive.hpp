// Whole structures as bytes, between processes of one build of dcl.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <variant>

#include "core/wire.hpp"

namespace dcl {

/// A structure that is not trivially copyable lists its members, here or in an overload.
template <typename Structure>
auto members_of(Structure& whole) -> decltype(whole.members()) {
  return whole.members();
}

template <typename Value, template <typename...> typename Template>
constexpr bool is_a = false;
template <template <typename...> typename Template, typename... Parts>
constexpr bool is_a<Template<Parts...>, Template> = true;

template <typename Value>
void save(std::string& wire, const Value& value) {
  if constexpr (std::is_trivially_copyable_v<Value>) {
    put(wire, value);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    put_text(wire, value);
  } else if constexpr (is_a<Value, std::vector> || is_a<Value, std::map>) {
    put(wire, value.size());
    for (const auto& item : value) save(wire, item);
  } else if constexpr (is_a<Value, std::optional> || is_a<Value, std::shared_ptr>) {
    put(wire, static_cast<bool>(value));
    if (value) save(wire, *value);
  } else if constexpr (is_a<Value, std::variant>) {
    put(wire, value.index());
    std::visit([&](const auto& held) { save(wire, held); }, value);
  } else if constexpr (is_a<Value, std::pair>) {
    save(wire, value.first);
    save(wire, value.second);
  } else {
    std::apply([&](const auto&... member) { (save(wire, member), ...); },
               members_of(const_cast<Value&>(value)));
  }
}

/// Takes from the front what `save` has put there.
template <typename Value>
Value restore(std::string_view& wire) {
  Value value{};
  if constexpr (std::is_trivially_copyable_v<Value>) {
    value = take<Value>(wire);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    value = take_text(wire);
  } else if constexpr (is_a<Value, std::vector>) {
    value.resize(take<std::size_t>(wire));
    for (auto& item : value) item = restore<typename Value::value_type>(wire);
  } else if constexpr (is_a<Value, std::map>) {
    for (auto left = take<std::size_t>(wire); left > 0; --left) {
      auto& item = value[restore<typename Value::key_type>(wire)];
      item = restore<typename Value::mapped_type>(wire);
    }
  } else if constexpr (is_a<Value, std::optional>) {
    if (take<bool>(wire)) value = restore<typename Value::value_type>(wire);
  } else if constexpr (is_a<Value, std::shared_ptr>) {
    using held = std::remove_const_t<typename Value::element_type>;
    if (take<bool>(wire)) value = std::make_shared<held>(restore<held>(wire));
  } else if constexpr (is_a<Value, std::variant>) {
    [&]<typename... Kinds>(std::variant<Kinds...>& chosen) {
      auto skipped = take<std::size_t>(wire);
      ((skipped-- == 0 ? void(chosen = restore<Kinds>(wire)) : void()), ...);
    }(value);
  } else if constexpr (is_a<Value, std::pair>) {
    value.first = restore<typename Value::first_type>(wire);
    value.second = restore<typename Value::second_type>(wire);
  } else {
    std::apply(
        [&]<typename... Members>(Members&... member) { ((member = restore<Members>(wire)), ...); },
        members_of(value));
  }
  return value;
}

template <typename Value>
std::string saved(const Value& value) {
  std::string wire;
  save(wire, value);
  return wire;
}

template <typename Value>
Value restored(std::string_view wire) {
  return restore<Value>(wire);
}

} // namespace dcl

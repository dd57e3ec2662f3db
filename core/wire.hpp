// Plain values as the texts that a job's processes exchange. All come from one build of dcl, on one
// kind of machine.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/errors.hpp"

namespace dcl {

template <typename Value>
  requires std::is_trivially_copyable_v<Value>
void put(std::string& wire, const Value& value) {
  wire.resize(wire.size() + sizeof value);
  std::memcpy(&wire[wire.size() - sizeof value], &value, sizeof value);
}

inline void put_text(std::string& wire, std::string_view text) {
  put(wire, text.size());
  wire += text;
}

/// Takes a value from the front.
template <typename Value>
Value take(std::string_view& wire) {
  Value value{};
  ensure(wire.size() >= sizeof value, "a message is whole");
  std::memcpy(&value, wire.data(), sizeof value);
  wire.remove_prefix(sizeof value);
  return value;
}

inline std::string take_text(std::string_view& wire) {
  const auto length = take<std::size_t>(wire);
  std::string text(wire.substr(0, length));
  wire.remove_prefix(text.size());
  return text;
}

template <typename Value>
void put_list(std::string& wire, const std::vector<Value>& values) {
  put(wire, values.size());
  for (const Value& value : values) put(wire, value);
}

template <typename Value>
std::vector<Value> take_list(std::string_view& wire) {
  std::vector<Value> values(take<std::size_t>(wire));
  for (Value& value : values) value = take<Value>(wire);
  return values;
}

} // namespace dcl

// JSON as a plain tree, so that only one file compiles the parser.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace dcl {

struct json {
  enum class kind : std::uint8_t { null, boolean, number, text, list, object };

  json() = default;
  json(bool value) : is(kind::boolean), number(value ? 1 : 0) {}
  template <typename Number>
    requires std::integral<Number> || std::floating_point<Number>
  json(Number value) : is(kind::number), number(static_cast<double>(value)) {}
  json(std::string value) : is(kind::text), text(std::move(value)) {}
  json(const char* value) : json(std::string(value)) {}
  template <typename Value>
  json(const std::optional<Value>& value) : json(value ? json(*value) : json()) {}

  static json list(std::vector<json> items = {});
  static json object(std::vector<std::pair<std::string, json>> fields = {});

  /// An object's field, or null.
  [[nodiscard]] const json* find(std::string_view key) const;

  kind is = kind::null;
  double number = 0;
  std::string text;
  /// A list's items, or an object's values, for which `keys` has the names in the same order.
  std::vector<json> items;
  std::vector<std::string> keys;
};

constexpr std::size_t deepest_json = 16;

/// A list in the outermost object that may be too long to hold. Its items are handed over as they
/// are read, and the tree has it empty.
struct streamed_list {
  std::string key;
  std::function<void(const json&)> take;
};

/// `role`, such as "the machine file", starts each error. A byte-order mark is skipped.
json read_json_file(const std::string& path, const std::string& role, std::int64_t most_bytes,
                    const streamed_list& streamed = {});

/// Indented, with a last line break. A whole number is written as an integer. What lies more than
/// `levels` deep gets no lines of its own.
std::string json_text(const json& value, std::size_t levels = deepest_json);

/// More digits than were measured would only make a file harder to read. Null if it is empty.
json rounded(std::optional<double> value, int digits = 3);

} // namespace dcl

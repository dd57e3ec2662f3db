// JSON files, with the limits and the messages that all of dcl's have.
#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

/// An empty optional is written as null.
template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(ordered_json& to, const std::optional<Value>& value) {
    to = value ? ordered_json(*value) : ordered_json();
  }
};

namespace dcl {

using json = nlohmann::ordered_json;

/// A list in the outermost object that may be too long to hold. Its items are handed over as they
/// are read, and the tree has it empty.
struct streamed_list {
  std::string key;
  std::function<void(const json&)> take;
};

/// `role`, such as "the machine file", starts each error. A byte-order mark is skipped.
json read_json_file(const std::string& path, const std::string& role, std::int64_t most_bytes,
                    const streamed_list& streamed = {});

/// Indented, with a last line break. A whole number is written as an integer.
std::string json_text(json value);

/// More digits than were measured would only make a file harder to read. Null if it is empty.
json rounded(std::optional<double> value, int digits = 3);

} // namespace dcl

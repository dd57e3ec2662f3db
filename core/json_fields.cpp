#include "core/json_fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/errors.hpp"
#include "core/messages.hpp"

namespace dcl {
namespace {

/// Far beyond any real figure, and near enough to 1 that products of figures stay finite.
constexpr double greatest_number = 1e30;

std::string wrong_kind(json::kind wanted, const json& found) {
  constexpr std::array names{"null", "true or false", "a number", "text", "a list", "an object"};
  return fmt::format("must be {}, and is {}", names[static_cast<int>(wanted)],
                     names[static_cast<int>(found.is)]);
}

} // namespace

json_fields::json_fields(const json& object, std::string file, std::string path)
    : object_(&object), file_(std::move(file)), path_(std::move(path)) {
  if (object.is == json::kind::object) return;
  const std::string fault = wrong_kind(json::kind::object, object);
  throw input_error(path_.empty() ? fmt::format("{} {}", file_, fault)
                                  : fmt::format("in {}, '{}' {}", file_, path_, fault));
}

std::string json_fields::path_of(const std::string& key) const {
  return fmt::format("{}{}{:.80}", path_, path_.empty() ? "" : ".", key);
}

void json_fields::refuse(const std::string& key, const std::string& fault) const {
  throw input_error(fmt::format("in {}, '{}' {}", file_, path_of(key), fault));
}

bool json_fields::has(const std::string& key) {
  asked_.push_back(key);
  if (object_->find(key) != nullptr) return true;
  std::vector<std::string> others = object_->keys;
  std::erase_if(others, [&](const std::string& k) { return std::ranges::count(asked_, k) > 0; });
  if (const std::string near = closest_name(key, others); !near.empty())
    refuse(key, fmt::format("is missing\nIs '{}' misspelt?", near));
  return false;
}

const json& json_fields::field(const std::string& key) {
  if (!has(key)) refuse(key, "is missing");
  return *object_->find(key);
}

const json& json_fields::field(const std::string& key, json::kind wanted) {
  const json& found = field(key);
  if (found.is != wanted) refuse(key, wrong_kind(wanted, found));
  return found;
}

bool json_fields::is_null(const std::string& key) { return field(key).is == json::kind::null; }

double json_fields::amount(const std::string& key) {
  const double value = field(key, json::kind::number).number;
  if (value < 0) refuse(key, fmt::format("is {}, and cannot be negative", value));
  if (value > greatest_number)
    refuse(key, fmt::format("is {}, and the limit is {}", value, greatest_number));
  return value;
}

double json_fields::positive(const std::string& key) {
  const double value = amount(key);
  if (value < 1 / greatest_number) refuse(key, fmt::format("is {}, and must be above 0", value));
  return value;
}

std::optional<double> json_fields::amount_or_null(const std::string& key) {
  return is_null(key) ? std::nullopt : std::optional(amount(key));
}

std::optional<double> json_fields::positive_or_null(const std::string& key) {
  return is_null(key) ? std::nullopt : std::optional(positive(key));
}

void json_fields::require_format(int version) {
  if (const std::int64_t format = count("format"); format != version)
    refuse("format", fmt::format("is {}, and this dcl reads format {}", format, version));
}

std::int64_t json_fields::count(const std::string& key, std::int64_t least, std::int64_t most) {
  const double value = amount(key);
  if (value != std::floor(value)) refuse(key, fmt::format("is {}, and must be whole", value));
  if (value >= 0x1p63 || static_cast<std::int64_t>(value) > most)
    refuse(key, fmt::format("is {}, and must be {} at most", value, most));
  if (static_cast<std::int64_t>(value) < least)
    refuse(key, fmt::format("is {}, and must be {} or more", value, least));
  return static_cast<std::int64_t>(value);
}

bool json_fields::flag(const std::string& key) {
  return field(key, json::kind::boolean).number != 0;
}

std::string json_fields::text(const std::string& key) { return field(key, json::kind::text).text; }

std::vector<std::string> json_fields::texts(const std::string& key) {
  std::vector<std::string> all;
  for (const json& item : field(key, json::kind::list).items) {
    if (item.is != json::kind::text)
      refuse(fmt::format("{}[{}]", key, all.size()), wrong_kind(json::kind::text, item));
    all.push_back(item.text);
  }
  return all;
}

std::vector<double> json_fields::amounts(const std::string& key) {
  std::vector<double> all;
  for (const json& item : field(key, json::kind::list).items) {
    if (item.is != json::kind::number || item.number < 0 || item.number > greatest_number)
      refuse(fmt::format("{}[{}]", key, all.size()),
             fmt::format("must be a number from 0 to {}", greatest_number));
    all.push_back(item.number);
  }
  return all;
}

json_fields json_fields::object(const std::string& key) {
  return {field(key), file_, path_of(key)};
}

std::vector<json_fields> json_fields::objects(const std::string& key) {
  std::vector<json_fields> all;
  for (const json& item : field(key, json::kind::list).items)
    all.push_back({item, file_, fmt::format("{}[{}]", path_of(key), all.size())});
  return all;
}

void json_fields::refuse_others() const {
  for (const std::string& key : object_->keys) {
    if (std::ranges::count(asked_, key) > 0) continue;
    const std::string meant = closest_name(key, asked_);
    refuse(key, "is not a field" + (meant.empty() ? "" : "\nDid you mean '" + meant + "'?"));
  }
}

} // namespace dcl

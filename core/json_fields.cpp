#include "core/json_fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/messages.hpp"

namespace dcl {
namespace {

/// Far beyond any real figure, and near enough to 1 that products of figures stay finite.
constexpr double greatest_number = 1e30;

std::string_view kind_of(const json& value) {
  if (value.is_null()) return "null";
  if (value.is_boolean()) return "true or false";
  if (value.is_number()) return "a number";
  if (value.is_string()) return "text";
  return value.is_array() ? "a list" : "an object";
}

std::string wrong_kind(const json& wanted, const json& found) {
  return fmt::format("must be {}, and is {}", kind_of(wanted), kind_of(found));
}

std::vector<std::string> keys_of(const json& object) {
  std::vector<std::string> keys;
  for (const auto& field : object.items()) keys.push_back(field.key());
  return keys;
}

} // namespace

json_fields::json_fields(const json& object, std::string file, std::string path)
    : object_(&object), file_(std::move(file)), path_(std::move(path)) {
  if (object.is_object()) return;
  const std::string fault = wrong_kind(json::object(), object);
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
  if (object_->contains(key)) return true;
  std::vector<std::string> others = keys_of(*object_);
  std::erase_if(others, [&](const std::string& k) { return std::ranges::count(asked_, k) > 0; });
  if (const std::string near = closest_name(key, others); !near.empty())
    refuse(key, fmt::format("is missing\nIs '{}' misspelt?", near));
  return false;
}

const json& json_fields::field(const std::string& key) {
  if (!has(key)) refuse(key, "is missing");
  return object_->at(key);
}

const json& json_fields::field(const std::string& key, const json& wanted) {
  const json& found = field(key);
  if (kind_of(found) != kind_of(wanted)) refuse(key, wrong_kind(wanted, found));
  return found;
}

bool json_fields::is_null(const std::string& key) { return field(key).is_null(); }

double json_fields::amount(const std::string& key) {
  const double value = field(key, 0);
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

bool json_fields::flag(const std::string& key) { return field(key, true); }

std::string json_fields::text(const std::string& key) { return field(key, ""); }

std::vector<std::string> json_fields::texts(const std::string& key) {
  std::vector<std::string> all;
  for (const json& item : field(key, json::array())) {
    if (!item.is_string()) refuse(fmt::format("{}[{}]", key, all.size()), wrong_kind("", item));
    all.push_back(item);
  }
  return all;
}

std::vector<double> json_fields::amounts(const std::string& key) {
  std::vector<double> all;
  for (const json& item : field(key, json::array())) {
    if (!item.is_number() || item.get<double>() < 0 || item.get<double>() > greatest_number)
      refuse(fmt::format("{}[{}]", key, all.size()),
             fmt::format("must be a number from 0 to {}", greatest_number));
    all.push_back(item.get<double>());
  }
  return all;
}

json_fields json_fields::object(const std::string& key) {
  return {field(key), file_, path_of(key)};
}

std::vector<json_fields> json_fields::objects(const std::string& key) {
  std::vector<json_fields> all;
  for (const json& item : field(key, json::array()))
    all.push_back({item, file_, fmt::format("{}[{}]", path_of(key), all.size())});
  return all;
}

void json_fields::refuse_others() const {
  for (const std::string& key : keys_of(*object_)) {
    if (std::ranges::count(asked_, key) > 0) continue;
    const std::string meant = closest_name(key, asked_);
    refuse(key, "is not a field" + (meant.empty() ? "" : "\nDid you mean '" + meant + "'?"));
  }
}

} // namespace dcl

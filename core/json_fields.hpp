// A strict reader of the fields of a JSON object. Each fault is an input_error that names its
// field.
#pragma once

#include <vector>

#include "core/json.hpp"

namespace dcl {

/// A field that is asked for must be there, if only as null. No number may be negative.
class json_fields {
public:
  /// `file` is such as "the report run.json". `object` outlives this.
  json_fields(const json& object, std::string file) : json_fields(object, std::move(file), "") {}

  /// For a field that may be left out. One that is misspelt is still refused.
  bool has(const std::string& key);
  bool is_null(const std::string& key);

  double amount(const std::string& key);
  double positive(const std::string& key);
  std::optional<double> amount_or_null(const std::string& key);
  std::optional<double> positive_or_null(const std::string& key);
  std::int64_t count(const std::string& key, std::int64_t least = 0, std::int64_t most = INT64_MAX);
  bool flag(const std::string& key);
  std::string text(const std::string& key);
  std::vector<std::string> texts(const std::string& key);
  std::vector<double> amounts(const std::string& key);
  json_fields object(const std::string& key);
  std::vector<json_fields> objects(const std::string& key);

  /// Refuses any other `format`.
  void require_format(int version);
  /// Refuses a field that was not asked for.
  void refuse_others() const;
  /// `fault` follows the field's name.
  [[noreturn]] void refuse(const std::string& key, const std::string& fault) const;

private:
  json_fields(const json& object, std::string file, std::string path);

  const json& field(const std::string& key);
  /// `wanted` is any value of the kind that the field must have.
  const json& field(const std::string& key, const json& wanted);
  [[nodiscard]] std::string path_of(const std::string& key) const;

  const json* object_;
  std::string file_;
  std::string path_;
  std::vector<std::string> asked_;
};

} // namespace dcl

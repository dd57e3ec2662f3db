#include "core/json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/errors.hpp"
#include "core/messages.hpp"

namespace dcl {
namespace {

/// A fault of the file as a whole, which is yet to be given the file's name.
struct file_fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Hears the parser's events. It stops the parser by throwing the fault.
class tree_builder {
public:
  explicit tree_builder(const streamed_list& streamed) : streamed_(streamed) {}

  json root;

  bool null() { return add({}); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  static bool binary(nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_array(std::size_t /*size*/) { return open(json::list()); }
  bool start_object(std::size_t /*size*/) { return open(json::object()); }
  bool key(std::string& name) {
    open_.back().keys.push_back(std::move(name));
    return true;
  }
  bool end_array() { return close(); }
  bool end_object() {
    std::vector<std::string_view> names(open_.back().keys.begin(), open_.back().keys.end());
    std::sort(names.begin(), names.end());
    if (const auto twice = std::adjacent_find(names.begin(), names.end()); twice != names.end())
      throw file_fault(fmt::format("has the field '{:.80}' twice", *twice));
    return close();
  }
  static bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                          const std::exception& error) {
    const std::string_view text = error.what();
    throw file_fault(fmt::format("is not JSON: {:.200}", text.substr(text.find(' ') + 1)));
  }

private:
  bool add(json value) {
    if (streamed_.take && open_.size() == 2 && open_[0].is == json::kind::object &&
        open_[0].keys.back() == streamed_.key && open_[1].is == json::kind::list) {
      streamed_.take(value);
      return true;
    }
    (open_.empty() ? root : open_.back().items.emplace_back()) = std::move(value);
    return true;
  }
  bool open(json container) {
    if (open_.size() == deepest_json)
      throw file_fault(fmt::format("is nested more than {} deep", deepest_json));
    open_.push_back(std::move(container));
    return true;
  }
  bool close() {
    json done = std::move(open_.back());
    open_.pop_back();
    return add(std::move(done));
  }

  const streamed_list& streamed_;
  std::vector<json> open_;
};

/// The size is found by reading, since a pipe has none.
std::string contents_of(const std::string& path, std::int64_t most_bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::vector<char> piece(1 << 16);
  while (file.read(piece.data(), std::ssize(piece)) || file.gcount() > 0) {
    text.append(piece.data(), file.gcount());
    if (std::ssize(text) > most_bytes)
      throw file_fault("is larger than the limit of " + byte_size(static_cast<double>(most_bytes)));
  }
  if (!file.eof()) throw file_fault(fmt::format("cannot be read: {}", std::strerror(errno)));
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw file_fault("is in UTF-16\nSave it as UTF-8.");
  return text;
}

std::string quoted_text(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string number_text(double value) {
  if (!std::isfinite(value)) return "null";
  if (value != std::floor(value) || std::abs(value) >= 0x1p63) return fmt::format("{}", value);
  return std::to_string(static_cast<std::int64_t>(value));
}

void write(std::string& out, const json& value, std::size_t indent, std::size_t levels) {
  switch (value.is) {
    case json::kind::null: out += "null"; return;
    case json::kind::boolean: out += value.number != 0 ? "true" : "false"; return;
    case json::kind::number: out += number_text(value.number); return;
    case json::kind::text: out += quoted_text(value.text); return;
    case json::kind::list:
    case json::kind::object: break;
  }
  const bool is_object = value.is == json::kind::object;
  const bool has_lines = indent < 2 * levels && !value.items.empty();
  out += is_object ? '{' : '[';
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    if (i > 0) out += has_lines || !is_object ? "," : ", ";
    if (has_lines) out.append("\n").append(indent + 2, ' ');
    if (is_object) out += quoted_text(value.keys[i]) + ": ";
    write(out, value.items[i], indent + 2, levels);
  }
  if (has_lines) out.append("\n").append(indent, ' ');
  out += is_object ? '}' : ']';
}

} // namespace

json json::list(std::vector<json> items) {
  json made;
  made.is = kind::list;
  made.items = std::move(items);
  return made;
}

json json::object(std::vector<std::pair<std::string, json>> fields) {
  json made;
  made.is = kind::object;
  for (std::pair<std::string, json>& field : fields) {
    made.keys.push_back(std::move(field.first));
    made.items.push_back(std::move(field.second));
  }
  return made;
}

const json* json::find(std::string_view key) const {
  const auto found = std::find(keys.begin(), keys.end(), key);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

json read_json_file(const std::string& path, const std::string& role, std::int64_t most_bytes,
                    const streamed_list& streamed) try {
  tree_builder tree(streamed);
  nlohmann::json::sax_parse(contents_of(path, most_bytes), &tree);
  return std::move(tree.root);
} catch (const file_fault& fault) {
  throw input_error(fmt::format("{} {} {}", role, path, fault.what()));
}

std::string json_text(const json& value, std::size_t levels) {
  std::string out;
  write(out, value, 0, levels);
  return out + '\n';
}

json rounded(std::optional<double> value, int digits) {
  return value ? json(std::strtod(fmt::format("{:.{}g}", *value, digits).c_str(), nullptr))
               : json();
}

} // namespace dcl

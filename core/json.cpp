#include "core/json.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <fstream>

#include "core/errors.hpp"
#include "core/messages.hpp"

namespace dcl {
namespace {

/// A fault of the file as a whole, which is yet to be given the file's name.
struct file_fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

constexpr std::size_t deepest_json = 16;
/// An ordered object finds a name by a linear search.
constexpr std::size_t most_fields = 1000;

/// Hears the parser's events, and stops it by throwing the fault. The library's own builder has no
/// limits, and with a callback it takes quadratic time over a list of objects.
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
  static bool binary(json::binary_t& /*value*/) { return false; }
  bool start_array(std::size_t /*size*/) { return open(json::array()); }
  bool start_object(std::size_t /*size*/) { return open(json::object()); }
  bool key(std::string& name) {
    container& object = open_.back();
    if (object.value.contains(name))
      throw file_fault(fmt::format("has the field '{:.80}' twice", name));
    if (object.value.size() == most_fields)
      throw file_fault(fmt::format("has an object with more than {} fields", most_fields));
    object.key = std::move(name);
    return true;
  }
  bool end_array() { return close(); }
  bool end_object() { return close(); }
  static bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                          const std::exception& error) {
    const std::string_view text = error.what();
    throw file_fault(fmt::format("is not JSON: {:.200}", text.substr(text.find(' ') + 1)));
  }

private:
  struct container {
    json value;
    /// In an object, the name of the value that comes next.
    std::string key{};
  };

  bool add(json value) {
    if (open_.empty()) {
      root = std::move(value);
    } else if (container& last = open_.back(); last.value.is_object()) {
      append_field(last.value.get_ref<json::object_t&>(), last.key, std::move(value));
    } else if (streamed_.take && open_.size() == 2 && open_[0].key == streamed_.key) {
      streamed_.take(value);
    } else {
      last.value.push_back(std::move(value));
    }
    return true;
  }
  /// An object that grew by itself would copy its values, since its names are const.
  static void append_field(json::object_t& fields, const std::string& name, json value) {
    if (fields.size() == fields.capacity()) {
      json::object_t larger;
      larger.reserve(2 * fields.size() + 8);
      for (auto& [key, held] : fields) larger.emplace_back(key, std::move(held));
      fields.swap(larger);
    }
    fields.emplace_back(name, std::move(value));
  }
  bool open(json empty) {
    if (open_.size() == deepest_json)
      throw file_fault(fmt::format("is nested more than {} deep", deepest_json));
    open_.push_back({std::move(empty)});
    return true;
  }
  bool close() {
    json done = std::move(open_.back().value);
    open_.pop_back();
    return add(std::move(done));
  }

  const streamed_list& streamed_;
  std::vector<container> open_;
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

void make_whole_numbers_integers(json& value) {
  if (value.is_structured()) {
    for (json& item : value) make_whole_numbers_integers(item);
  } else if (value.is_number_float()) {
    const double number = value;
    if (number == std::floor(number) && std::abs(number) < 0x1p63)
      value = static_cast<std::int64_t>(number);
  }
}

} // namespace

json read_json_file(const std::string& path, const std::string& role, std::int64_t most_bytes,
                    const streamed_list& streamed) try {
  tree_builder tree(streamed);
  json::sax_parse(contents_of(path, most_bytes), &tree);
  return std::move(tree.root);
} catch (const file_fault& fault) {
  throw input_error(fmt::format("{} {} {}", role, path, fault.what()));
}

std::string json_text(json value) {
  make_whole_numbers_integers(value);
  return value.dump(2, ' ', false, json::error_handler_t::replace) + '\n';
}

json rounded(std::optional<double> value, int digits) {
  return value ? json(std::strtod(fmt::format("{:.{}g}", *value, digits).c_str(), nullptr))
               : json();
}

} // namespace dcl

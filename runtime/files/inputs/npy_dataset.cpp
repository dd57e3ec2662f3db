#include "runtime/files/inputs/npy_dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace dcl::inputs {
namespace {

constexpr int64_t longest_npy_header = 1 << 20;
constexpr int deepest_npy_header = 64;
constexpr std::size_t largest_npy_item = 1 << 30;

/// A Python literal. A dictionary's keys and values alternate in `parts`.
struct python_literal {
  /// The opening bracket or quote, or 0 for a number or a name.
  char opening = 0;
  std::string_view text{};
  std::vector<python_literal> parts{};
};

/// Reads the dictionary that a header holds, and the type that it describes.
class npy_header_reader {
public:
  npy_header_reader(const dataset& subject, std::string_view text)
      : subject_(subject), rest_(text), header_(literal(0)) {}

  [[nodiscard]] const python_literal& operator[](std::string_view key) const {
    for (std::size_t i = 0; i + 1 < header_.parts.size(); i += 2) {
      if (header_.parts[i].text == key) return header_.parts[i + 1];
    }
    fail();
  }

  [[nodiscard]] shape extents_in(const python_literal& tuple) const {
    if (tuple.opening != '(' || tuple.parts.size() > H5S_MAX_RANK) fail();
    shape extents;
    for (const python_literal& extent : tuple.parts) extents.push_back(count_in(extent.text));
    return extents;
  }

  [[nodiscard]] io::hdf5_handle type_in(const python_literal& descr) const {
    if (descr.opening != '[') return simple_type(descr.text);
    io::hdf5_handle compound = H5Tcreate(H5T_COMPOUND, 1);
    std::size_t size = 0;
    for (const python_literal& member : descr.parts) {
      if (member.parts.size() < 2) fail();
      io::hdf5_handle of = type_in(member.parts[1]);
      if (const shape extents = member.parts.size() > 2 ? extents_in(member.parts[2]) : shape{};
          !extents.empty()) {
        if (bytes_in(extents, of) > largest_npy_item) fail();
        of = H5Tarray_create2(of, extents.size(),
                              std::vector<hsize_t>(extents.begin(), extents.end()).data());
      }
      // A member may have a title before its name, or no size. Padding has no name.
      const python_literal& label = member.parts[0];
      const std::string name(label.parts.empty() ? label.text : label.parts.back().text);
      if (!of.is_open()) continue;
      const std::size_t offset = std::exchange(size, size + H5Tget_size(of));
      if (size > largest_npy_item || H5Tset_size(compound, size) < 0 ||
          (!name.empty() && H5Tinsert(compound, name.c_str(), offset, of) < 0)) {
        fail();
      }
    }
    return compound;
  }

  static double bytes_in(const shape& extents, hid_t item) {
    auto bytes = static_cast<double>(H5Tget_size(item));
    for (const int64_t extent : extents) bytes *= static_cast<double>(extent);
    return bytes;
  }

private:
  [[noreturn]] void fail() const { subject_.refuse("its .npy header is damaged"); }

  [[nodiscard]] int64_t count_in(std::string_view digits) const {
    int64_t count = -1;
    std::from_chars(digits.data(), digits.data() + digits.size(), count);
    if (count < 0) fail();
    return count;
  }

  char next_character() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n,:"), rest_.size()));
    if (rest_.empty()) fail();
    return rest_.front();
  }

  python_literal literal(int depth) {
    if (depth > deepest_npy_header) fail();
    const char first = next_character();
    if (const std::size_t kind = std::string_view("([{").find(first); kind < 3) {
      python_literal found{first};
      rest_.remove_prefix(1);
      while (next_character() != ")]}"[kind]) found.parts.push_back(literal(depth + 1));
      rest_.remove_prefix(1);
      return found;
    }
    // Python 2 wrote a `u` before some strings.
    if (rest_.starts_with("u'")) rest_.remove_prefix(1);
    const char quote = rest_.front() == '\'' || rest_.front() == '"' ? rest_.front() : '\0';
    std::size_t end = quote == 0 ? rest_.find_first_of(" ,:)]}") : 1;
    while (quote != 0 && end < rest_.size() && rest_[end] != quote)
      end += rest_[end] == '\\' ? 2 : 1;
    if (end == 0 || end >= rest_.size()) fail();
    const std::string_view text = quote == 0 ? rest_.substr(0, end) : rest_.substr(1, end - 1);
    rest_.remove_prefix(quote == 0 ? end : end + 1);
    return {quote, text};
  }

  /// From a code such as "<f4". It is not open for one of no size.
  [[nodiscard]] io::hdf5_handle simple_type(std::string_view code) const {
    if (code.size() < 2) fail();
    const char kind = code[1];
    if (kind == 'O') subject_.refuse("it holds pickled Python objects, and not numbers");
    const std::size_t bytes = count_in(code.substr(2)) % largest_npy_item * (kind == 'U' ? 4 : 1);
    constexpr std::array<std::string_view, 11> codes{"i1", "u1", "i2", "u2", "i4", "u4",
                                                     "i8", "u8", "f2", "f4", "f8"};
    const std::string part = kind == 'c'   ? fmt::format("f{}", bytes / 2)
                             : kind == 'b' ? "u1"
                                           : std::string(code.substr(1));
    const auto* const found = std::ranges::find(codes, part);
    if (found == codes.end()) {
      if (part.starts_with('f')) {
        subject_.refuse(
            "it holds long doubles, whose bits differ between machines. Save a.astype(float)");
      }
      return H5Tcreate(kind == 'S' || kind == 'U' ? H5T_STRING : H5T_OPAQUE, bytes);
    }
    io::hdf5_handle number = io::hdf5_type(static_cast<scalar>(found - codes.begin()));
    if (code[0] == '>') H5Tset_order(number, H5T_ORDER_BE);
    return kind == 'c' ? complex_type(number) : std::move(number);
  }

  const dataset& subject_;
  std::string_view rest_;
  python_literal header_;
};

} // namespace

void npy_dataset::describe(int64_t size, const type& element) {
  const auto take = [&](int64_t count) {
    if (data_offset_ + count > size) refuse("it is cut short");
    std::string bytes(count, '\0');
    read_bytes(std::exchange(data_offset_, data_offset_ + count),
               std::as_writable_bytes(std::span(bytes)));
    return bytes;
  };
  const std::string start = take(8);
  if (!start.starts_with("\x93NUMPY")) refuse("it is not in the .npy format");
  if (start[6] < 1 || start[6] > 3) refuse("it is in a later version of .npy than 3");
  std::uint32_t length = 0;
  const std::string length_bytes = take(start[6] == 1 ? 2 : 4);
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > longest_npy_header) refuse("its .npy header is over the limit of 1 MiB");
  const std::string text = take(length);

  // Making a type of no size fails, which HDF5 must not print.
  io::file_access();
  const npy_header_reader header(*this, text);
  io::hdf5_handle stored = header.type_in(header["descr"]);
  if (!stored.is_open()) refuse("its entries are empty");
  extents = header.extents_in(header["shape"]);
  if (npy_header_reader::bytes_in(extents, stored) > static_cast<double>(size - data_offset_))
    refuse("it is cut short");
  if (header["fortran_order"].text == "True") {
    order = index_order::reversed;
    std::ranges::reverse(extents);
  }
  convert_from(std::move(stored), element);
}

} // namespace dcl::inputs

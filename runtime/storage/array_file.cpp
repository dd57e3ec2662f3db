// Reads a .npy file, or raw elements.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "core/errors.hpp"
#include "core/messages.hpp"
#include "runtime/storage/dataset.hpp"

namespace dcl {
namespace {

/// What follows `'key':` in the header, which is a Python dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t found = header.find(key);
  const std::size_t colon = header.find(':', found);
  return header.substr(std::min(header.find_first_not_of(": ", colon), header.size()));
}

std::optional<scalar> scalar_for(std::string_view code) {
  constexpr std::array<std::string_view, 11> codes{"i1", "u1", "i2", "u2", "i4", "u4",
                                                   "i8", "u8", "f2", "f4", "f8"};
  const auto* const found = std::ranges::find(codes, code == "b1" ? "u1" : code);
  return found == codes.end() ? std::nullopt
                              : std::optional(static_cast<scalar>(found - codes.begin()));
}

class array_file final : public dataset {
public:
  array_file(const std::string& path, const type* element) : file_(path, std::ios::binary) {
    title = path;
    if (!file_) refuse(std::strerror(errno));
    if (!std::filesystem::is_regular_file(path)) refuse("it is not a regular file");
    size_ = static_cast<int64_t>(std::filesystem::file_size(path));
    const std::string start = bytes_at(0, std::min<int64_t>(size_, 12));
    if (start.starts_with("\x89HDF\r\n"))
      refuse(
          "it is an HDF5 file. Give it as --input FILE, and choose the dataset with `load ... as`");
    if (start.starts_with("\x93NUMPY")) {
      describe_npy(start, element);
    } else if (path.ends_with(".npy") || path.ends_with(".npz")) {
      refuse("it is not a .npy file. Save one array with numpy.save");
    } else if (element != nullptr) {
      describe_raw(*element);
    }
  }

  void read(const std::vector<block>& items, std::byte* to) override {
    for_each_run(items, [&](span run) {
      const std::size_t bytes = run.size() * item_bytes;
      read_at(data_offset_ + run.begin * static_cast<int64_t>(item_bytes), to, bytes);
      for (std::size_t at = 0; is_big_endian_ && at < bytes; at += item_bytes)
        std::reverse(to + at, to + at + item_bytes);
      to += bytes;
    });
  }

private:
  [[noreturn]] void refuse(std::string_view why) const {
    throw input_error(fmt::format("cannot read the input {}: {}", title, why));
  }

  void read_at(int64_t offset, void* to, std::size_t bytes) {
    if (!file_.seekg(offset).read(static_cast<char*>(to), static_cast<std::streamsize>(bytes)))
      refuse("it is cut short");
  }

  std::string bytes_at(int64_t offset, int64_t count) {
    if (offset + count > size_) refuse("it is cut short");
    std::string bytes(count, '\0');
    read_at(offset, bytes.data(), bytes.size());
    return bytes;
  }

  void describe_npy(const std::string& start, const type* element) {
    if (start.size() < 12) refuse("it is cut short");
    const int64_t length_bytes = start[6] == 1 ? 2 : 4;
    std::uint32_t length = 0;
    std::memcpy(&length, &start[8], length_bytes);
    const std::string header = bytes_at(8 + length_bytes, length);
    data_offset_ = 8 + length_bytes + length;

    const std::string_view descr = value_of(header, "descr");
    const std::optional<scalar> stored =
        descr.size() > 4 && descr[4] == descr[0] ? scalar_for(descr.substr(2, 2)) : std::nullopt;
    if (!stored) refuse("it does not hold plain numbers. For structs, use HDF5 or a raw file");
    if (element != nullptr && !element->fields.empty())
      refuse(fmt::format("it holds plain numbers, and not the struct {}", element->name));
    is_big_endian_ = descr[1] == '>';
    item_bytes = bytes_of(*stored);
    leaves = {{*stored, 0}};

    std::string_view tuple = value_of(header, "shape");
    if (!tuple.starts_with('(')) refuse("its header has no shape");
    tuple = tuple.substr(0, tuple.find(')'));
    auto bytes = static_cast<double>(item_bytes);
    for (std::size_t at = 0;
         (at = tuple.find_first_of("0123456789", at)) != std::string_view::npos;) {
      at = std::from_chars(tuple.data() + at, tuple.data() + tuple.size(), extents.emplace_back())
               .ptr -
           tuple.data();
      bytes *= static_cast<double>(extents.back());
    }
    if (bytes > static_cast<double>(size_ - data_offset_)) refuse("it is cut short");
    if (value_of(header, "fortran_order").starts_with("True") &&
        std::ranges::count_if(extents, [](int64_t n) { return n > 1; }) > 1) {
      refuse("it is in Fortran order. Save numpy.ascontiguousarray(a)");
    }
  }

  /// The bytes that a one-device program would copy to its buffer.
  void describe_raw(const type& element) {
    if (size_ % static_cast<int64_t>(element.bytes) != 0) {
      refuse(fmt::format("its {} are no whole number of {} elements, of {} each",
                         counted(size_, "byte"), element.name,
                         counted(static_cast<int64_t>(element.bytes), "byte")));
    }
    extents = {size_ / static_cast<int64_t>(element.bytes)};
    item_bytes = element.bytes;
    leaves = leaves_of(element);
    has_whole_elements = true;
    shape_hint =
        fmt::format("A raw file holds the buffer's {} elements and nothing else.", element.name);
  }

  std::ifstream file_;
  int64_t size_ = 0;
  int64_t data_offset_ = 0;
  bool is_big_endian_ = false;
};

} // namespace

std::unique_ptr<dataset> open_array_file(const std::string& path, const type* element) {
  return std::make_unique<array_file>(path, element);
}

} // namespace dcl

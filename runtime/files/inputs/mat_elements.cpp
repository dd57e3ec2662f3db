#include "runtime/files/inputs/mat_elements.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

namespace dcl::inputs {
namespace {

constexpr std::int64_t mat_header_bytes = 128;

/// The type and the length that are the 8 bytes of a tag.
std::array<std::uint32_t, 2> tag_in(const void* bytes, const stamped_file& file) {
  std::array<std::uint32_t, 2> tag{};
  std::memcpy(tag.data(), bytes, sizeof tag);
  const bool is_big_endian = file.bytes_at(mat_header_bytes - 2, 2) == "MI";
  for (std::uint32_t& word : tag) word = is_big_endian ? __builtin_bswap32(word) : word;
  return tag;
}

} // namespace

std::vector<mat_element> mat_elements_of(const stamped_file& file) {
  constexpr std::uint32_t compressed_tag = 15;
  std::vector<mat_element> elements;
  std::int64_t at = mat_header_bytes;
  while (at < file.size()) {
    std::array<std::byte, 8> bytes{};
    file.read(at, bytes);
    const auto tag = tag_in(bytes.data(), file);
    if (tag[1] == 0) file.refuse("it is a MAT-file, but is damaged");
    elements.push_back({at + 8, tag[1], tag[0] == compressed_tag});
    at += 8 + std::int64_t{tag[1]};
  }
  if (at > file.size()) file.refuse("it is cut short");
  return elements;
}

bool is_intact(const stamped_file& file, const mat_element& element) {
  constexpr std::int64_t piece = 1 << 18;
  z_stream stream{};
  int status = inflateInit(&stream);
  const std::unique_ptr<z_stream, int (*)(z_streamp)> ending(&stream, inflateEnd);
  std::vector<Bytef> inflated(piece);
  std::string deflated;
  std::uint64_t stated = 0;
  for (std::int64_t done = 0; status == Z_OK;) {
    if (stream.avail_in == 0) {
      deflated = file.bytes_at(element.offset + done, std::min(piece, element.bytes - done));
      done += std::ssize(deflated);
      stream.next_in = reinterpret_cast<Bytef*>(deflated.data());
      stream.avail_in = deflated.size();
    }
    stream.next_out = inflated.data();
    stream.avail_out = piece;
    status = inflate(&stream, Z_NO_FLUSH);
    if (stated == 0) stated = std::uint64_t{8} + tag_in(inflated.data(), file)[1];
  }
  // Some writers end the stream without its checksum, and SciPy reads those too.
  return status == Z_STREAM_END || (status == Z_BUF_ERROR && stream.total_out == stated);
}

} // namespace dcl::inputs

#include "runtime/files/checkpoint/checksum.hpp"

#include <zlib.h>

#include <algorithm>

#include "core/archive.hpp"

namespace dcl::checkpoint {
namespace {

/// zlib inverts the register before and after, which a share must not be.
std::uint32_t continued(std::uint32_t share, std::span<const std::byte> bytes) {
  return ~crc32_z(~share, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

constexpr int64_t bytes_at_once = 1 << 20;

} // namespace

std::uint32_t followed_by(std::uint32_t share, int64_t bytes) {
  return crc32_combine(share, 0, bytes);
}

std::uint32_t crc_share(std::span<const std::byte> bytes, int64_t bytes_after) {
  return bytes.empty() ? 0 : followed_by(continued(0, bytes), bytes_after);
}

std::uint32_t crc_share(const io::plain_file& file, span bytes, int64_t bytes_after) {
  std::vector<std::byte> piece;
  std::uint32_t share = 0;
  for (int64_t at = bytes.begin; at < bytes.end; at += bytes_at_once) {
    piece.resize(std::min(bytes_at_once, bytes.end - at));
    file.read(at, piece);
    share = continued(share, piece);
  }
  return followed_by(share, bytes_after);
}

std::uint32_t crc_from_shares(std::uint32_t shares, int64_t length) {
  return ~(shares ^ followed_by(~0U, length));
}

std::uint32_t crc_share_of_rank(const io::plain_file& file, int64_t first, int rank, int ranks) {
  const int64_t size = file.size();
  const int64_t each = std::max(bytes_at_once, (size - first) / ranks + 1);
  const span own{first + each * rank, std::min(size, first + each * (rank + 1))};
  return crc_share(file, own, size - own.end);
}

std::optional<file_digest> digest_together(comm::network& ranks, const std::filesystem::path& path,
                                           int64_t first) {
  std::optional<file_digest> own;
  try {
    const io::plain_file file(path, io::plain_file::access::read);
    own = {std::max<int64_t>(file.size() - first, 0),
           crc_share_of_rank(file, first, ranks.rank(), ranks.size())};
  } catch (const run_error&) {
    own.reset();
  }
  return digest_of_shares(ranks, own);
}

std::uint32_t crc_share_around(const io::plain_file& file, span all, std::vector<span> values) {
  values.push_back({all.end, all.end});
  std::ranges::sort(values, {}, &span::begin);
  std::uint32_t share = 0;
  int64_t reached = all.begin;
  for (const span next : values) {
    if (reached < next.begin) share ^= crc_share(file, {reached, next.begin}, all.end - next.begin);
    reached = std::max(reached, next.end);
  }
  return share;
}

std::optional<file_digest> digest_of_shares(comm::network& ranks, std::optional<file_digest> own) {
  file_digest whole;
  for (const auto& part : restored_each<decltype(own)>(ranks.gather(saved(own)))) {
    if (!part) return std::nullopt;
    whole = {part->bytes, whole.checksum ^ part->checksum};
  }
  return file_digest{whole.bytes, crc_from_shares(whole.checksum, whole.bytes)};
}

} // namespace dcl::checkpoint

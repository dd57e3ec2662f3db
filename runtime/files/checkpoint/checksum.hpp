// zlib's CRC-32, of data that ranks hold in pieces. The CRC is linear, so each piece has a *share*
// that depends only on its bytes and its distance from the end. Shares combine by exclusive or, and
// zeros have none.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "runtime/files/io/plain_file.hpp"
#include "runtime/planning/regions/region.hpp"
#include "runtime/platform/comm/network.hpp"

namespace dcl::checkpoint {

std::uint32_t crc_share(std::span<const std::byte> bytes, int64_t bytes_after);
std::uint32_t crc_share(const io::plain_file& file, span bytes, int64_t bytes_after);
/// The share of what lies in `all` and in none of `values`, in a file that ends where `all` does.
std::uint32_t crc_share_around(const io::plain_file& file, span all, std::vector<span> values);
/// The share of the same bytes, once so many more follow them.
std::uint32_t followed_by(std::uint32_t share, int64_t bytes);
/// The CRC-32 of `length` bytes whose shares combine to this.
std::uint32_t crc_from_shares(std::uint32_t shares, int64_t length);

/// One rank's share of a file that all ranks read a part of, from byte `first` on.
std::uint32_t crc_share_of_rank(const io::plain_file& file, int64_t first, int rank, int ranks);

struct file_digest {
  int64_t bytes = 0;
  std::uint32_t checksum = 0;
  friend bool operator==(file_digest, file_digest) = default;
};

/// Collective. The digest of some bytes, from every rank's size of them all and its own share. It
/// is nothing if any rank has none.
std::optional<file_digest> digest_of_shares(comm::network& ranks, std::optional<file_digest> own);
/// Collective. The digest of a file from byte `first` on, or nothing if a rank cannot read it.
std::optional<file_digest> digest_together(comm::network& ranks, const std::filesystem::path& path,
                                           int64_t first = 0);

} // namespace dcl::checkpoint

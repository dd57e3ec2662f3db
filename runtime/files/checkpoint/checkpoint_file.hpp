// A checkpoint as an HDF5 file. docs/checkpoints.md gives the format.
//
// One rank lays the file out. Then every rank writes its bytes with no call of HDF5 or MPI, and so
// on any thread. Last, that one rank adds the record and the heading.
#pragma once

#include "runtime/files/checkpoint/record.hpp"

namespace dcl::checkpoint {

constexpr int checkpoint_format_version = 1;
constexpr const char* checkpoint_draft_prefix = "dcl-unfinished-checkpoint-";

struct saved_buffer {
  std::string name;
  type element;
  shape extents;
  /// Where its bytes lie in the file, as they do on a device.
  int64_t offset = 0;
  /// Of all of its bytes together.
  std::uint32_t crc_share = 0;

  [[nodiscard]] int64_t bytes() const {
    return volume(extents) * static_cast<int64_t>(element.bytes);
  }
};

int64_t bytes_of(const std::vector<saved_buffer>& buffers);

/// Makes a file whose buffers are all zero, and sets their offsets.
void lay_out_checkpoint(const std::filesystem::path& path, std::vector<saved_buffer>& buffers);
void add_record(const std::filesystem::path& path, const checkpoint_record& record,
                const std::vector<saved_buffer>& buffers);
/// Writes the checksum of the whole file, without reading the buffers. It calls no HDF5.
void add_heading(const std::filesystem::path& path, const std::vector<saved_buffer>& buffers);
/// Writes a checkpoint that has no buffers, whole or not at all.
void write_record(const std::filesystem::path& path, const checkpoint_record& record);

/// One rank's share of the checksum, from the disk and not the node's cache. Neither this nor the
/// next calls HDF5 or MPI.
std::uint32_t read_back_share(const std::filesystem::path& path, int rank, int ranks);
/// Whether all ranks' shares, combined, are what the heading says.
bool reads_back_right(const std::filesystem::path& path, std::uint32_t shares);

/// Collective. What is wrong with the file, or "". HDF5 is given only files that pass.
std::string damage_to(comm::network& ranks, const std::filesystem::path& path);
checkpoint_record read_record(const std::filesystem::path& path);
void find_offsets(const std::filesystem::path& path, std::vector<saved_buffer>& buffers);

} // namespace dcl::checkpoint

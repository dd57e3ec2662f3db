#include "runtime/files/checkpoint/checkpoint_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/scalars.hpp"
#include "runtime/files/checkpoint/value_file.hpp"
#include "runtime/files/io/staged_file.hpp"

namespace dcl::checkpoint {
namespace {

namespace fs = std::filesystem;

/// The start of a user block, which HDF5 leaves alone. It covers every byte after it.
std::string heading_for(file_digest rest) {
  return fmt::format("dcl checkpoint: {:020} more bytes, CRC-32 {:08x}\n", rest.bytes,
                     rest.checksum);
}
const int64_t heading_bytes = std::ssize(heading_for({}));

/// `rest` is the digest of what follows the heading.
std::string damage_given(const fs::path& path, file_digest rest) {
  if (rest.bytes <= 0) return "it is empty, or nearly so";
  const std::string expected = heading_for(rest);
  std::string heading = expected;
  io::plain_file(path, io::plain_file::access::read)
      .read(0, std::as_writable_bytes(std::span(heading)));
  if (heading == expected) return "";
  return heading.starts_with(expected.substr(0, expected.find(',')))
             ? "its checksum is wrong"
             : "its length or its heading is wrong";
}

void put_files(value_file& to, const std::string& group,
               const std::vector<job_identity::file>& files) {
  std::vector<std::string> names;
  std::vector<shape> contents;
  for (const auto& [name, digest] : files) {
    names.push_back(name);
    contents.push_back({digest.bytes, digest.checksum});
  }
  to.put_texts(group + "/names", names);
  to.put_rows(group + "/contents", contents, 2);
}

std::vector<job_identity::file> read_files(const value_file& from, const std::string& group) {
  const std::vector<std::string> names = from.texts(group + "/names");
  std::vector<job_identity::file> files;
  for (const shape& row : from.rows(group + "/contents"))
    files.push_back({names.at(files.size()), {row.at(0), static_cast<std::uint32_t>(row.at(1))}});
  return files;
}

/// A `while` has a step of 0.
void put_place(value_file& to, const plan_position& place) {
  std::vector<shape> loops;
  for (const auto& [number, values, done] : place.loops) {
    const range of = values.value_or(range{0, 0, false, 0});
    loops.push_back({number, done, of.first.value(), of.bound.value(), of.includes_bound ? 1 : 0,
                     of.step.value()});
  }
  to.put_rows("place", loops, 6);
  for (const auto& [name, values] : place.variables) to.put_numbers("variables/" + name, values);
}

plan_position read_place(const value_file& from) {
  plan_position place;
  for (const shape& row : from.rows("place")) {
    const range values{row.at(2), row.at(3), row.at(4) != 0, row.at(5)};
    place.loops.push_back({static_cast<int>(row[0]),
                           values.step != 0 ? std::optional(values) : std::nullopt, row[1]});
  }
  for (const std::string& name : from.names_in("variables"))
    place.variables.push_back({name, from.numbers("variables/" + name)});
  return place;
}

/// Shapes are padded with -1.
void put_output(value_file& to, const checkpoint_record& record) {
  constexpr int most_dimensions = 4;
  std::vector<std::string> names;
  std::vector<std::string> types;
  std::vector<shape> shapes;
  std::vector<shape> pieces;
  for (const auto& [name, data] : record.datasets) {
    for (const auto [segment, frames] : data.pieces)
      pieces.push_back({std::ssize(names), segment, frames});
    names.push_back(name);
    types.push_back(data.element.name);
    shapes.emplace_back(data.extents).resize(most_dimensions, -1);
  }
  std::vector<shape> segments;
  segments.reserve(record.segments.size());
  for (const auto& [number, facts] : record.segments)
    segments.push_back(
        {number, facts.contents.bytes, facts.contents.checksum, facts.is_pinned ? 1 : 0});
  to.put_texts("output/names", names);
  to.put_texts("output/types", types);
  to.put_rows("output/shapes", shapes, most_dimensions);
  to.put_rows("output/pieces", pieces, 3);
  to.put_rows("output/segments", segments, 4);
  to.put_texts("output/path", {record.output});
}

void read_output(const value_file& from, checkpoint_record& record) {
  const std::vector<std::string> names = from.texts("output/names");
  const std::vector<std::string> types = from.texts("output/types");
  const std::vector<shape> shapes = from.rows("output/shapes");
  for (const shape& row : from.rows("output/pieces")) {
    output::stored_dataset& data = record.datasets[names.at(row.at(0))];
    data.element.name = types.at(row[0]);
    std::erase(data.extents = shapes.at(row[0]), -1);
    data.pieces.push_back({row.at(1), row.at(2)});
    if (row[2] > 0) data.frames = data.frames.value_or(0) + row[2];
  }
  for (const shape& row : from.rows("output/segments"))
    record.segments[row.at(0)] = {{row.at(1), static_cast<std::uint32_t>(row.at(2))},
                                  row.at(3) != 0};
  record.output = from.texts("output/path").at(0);
}

} // namespace

int64_t bytes_of(const std::vector<saved_buffer>& buffers) {
  int64_t bytes = 0;
  for (const saved_buffer& buffer : buffers) bytes += buffer.bytes();
  return bytes;
}

void lay_out_checkpoint(const fs::path& path, std::vector<saved_buffer>& buffers) {
  const io::hdf5_handle with_heading = H5Pcreate(H5P_FILE_CREATE);
  constexpr hsize_t page = 4096;
  H5Pset_userblock(with_heading, page);
  const io::hdf5_handle access = io::file_access();
  H5Pset_alignment(access, 16 * page, page);
  value_file file(path, H5Fcreate(path.c_str(), H5F_ACC_TRUNC, with_heading, access), true);
  const io::hdf5_handle unwritten = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_alloc_time(unwritten, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(unwritten, H5D_FILL_TIME_NEVER);
  for (saved_buffer& buffer : buffers) {
    const io::hdf5_handle item = io::hdf5_item_type(buffer.element);
    shape extents = buffer.extents;
    // A kernel can reach the fourth lane of a float3, so it is kept.
    if (buffer.element.lanes > 1)
      extents.push_back(static_cast<int64_t>(buffer.element.bytes / H5Tget_size(item)));
    buffer.offset = static_cast<int64_t>(
        H5Dget_offset(file.create("buffers/" + buffer.name, item, extents, unwritten)));
  }
  file.close();
}

void add_record(const fs::path& path, const checkpoint_record& record,
                const std::vector<saved_buffer>& buffers) {
  // HDF5 writes beside the buffers, and a stale page would take their old bytes back to the disk.
  io::plain_file(path, io::plain_file::access::read).drop_cache();
  value_file to(path, true);
  to.put_attribute("/", "dcl.format", checkpoint_format_version);
  for (const saved_buffer& buffer : buffers)
    to.put_attribute("buffers/" + buffer.name, "crc32",
                     crc_from_shares(buffer.crc_share, buffer.bytes()));
  to.put_texts("fingerprint/spec", {record.identity.spec});
  put_files(to, "fingerprint/kernels", record.identity.kernel_files);
  put_files(to, "fingerprint/inputs", record.identity.inputs);
  for (const auto& [name, value] : record.identity.parameters)
    to.put_numbers("parameters/" + name, {value});
  to.put_texts("devices", {record.device_models.begin(), record.device_models.end()});
  put_place(to, record.place);
  std::vector<shape> exits;
  exits.reserve(record.exits.size());
  for (const auto& [loop, checkpoint] : record.exits) exits.push_back({loop, checkpoint});
  to.put_rows("exits", exits, 2);
  put_output(to, record);
  to.put_numbers("seconds_to_write", {record.seconds_to_write});
  to.close();
}

checkpoint_record read_record(const fs::path& path) {
  const value_file from(path, false);
  if (const int64_t format = from.attribute("/", "dcl.format");
      format > checkpoint_format_version) {
    throw input_error(
        fmt::format("{} has format {}, and this dcl reads formats up to {}\nGo on with the later "
                    "dcl that wrote it.",
                    path.string(), format, checkpoint_format_version));
  }
  checkpoint_record record{{from.texts("fingerprint/spec").at(0),
                            read_files(from, "fingerprint/kernels"),
                            read_files(from, "fingerprint/inputs"),
                            {}}};
  for (const std::string& name : from.names_in("parameters"))
    record.identity.parameters[name] = from.numbers("parameters/" + name).at(0);
  for (const std::string& model : from.texts("devices")) record.device_models.insert(model);
  record.place = read_place(from);
  for (const shape& row : from.rows("exits")) record.exits[static_cast<int>(row.at(0))] = row.at(1);
  read_output(from, record);
  record.seconds_to_write = from.numbers("seconds_to_write").at(0).as_real();
  return record;
}

void find_offsets(const fs::path& path, std::vector<saved_buffer>& buffers) {
  const value_file from(path, false);
  for (saved_buffer& buffer : buffers) {
    const io::hdf5_handle data = from.open("buffers/" + buffer.name);
    ensure(static_cast<int64_t>(H5Dget_storage_size(data)) == buffer.bytes(),
           "a job's buffers are as large as they were in its checkpoint");
    buffer.offset = static_cast<int64_t>(H5Dget_offset(data));
  }
}

void add_heading(const fs::path& path, const std::vector<saved_buffer>& buffers) {
  const io::plain_file file(path, io::plain_file::access::write);
  const int64_t size = file.size();
  std::uint32_t shares = 0;
  std::vector<span> values;
  for (const saved_buffer& buffer : buffers) {
    if (buffer.bytes() == 0) continue;
    values.push_back({buffer.offset, buffer.offset + buffer.bytes()});
    shares ^= followed_by(buffer.crc_share, size - values.back().end);
  }
  shares ^= crc_share_around(file, {heading_bytes, size}, std::move(values));
  const int64_t rest = size - heading_bytes;
  const std::string heading = heading_for({rest, crc_from_shares(shares, rest)});
  file.write(0, std::as_bytes(std::span(heading)));
}

void write_record(const fs::path& path, const checkpoint_record& record) {
  io::staged_file staged(path, "the record", {}, checkpoint_draft_prefix);
  std::vector<saved_buffer> none;
  lay_out_checkpoint(staged.draft(), none);
  add_record(staged.draft(), record, none);
  add_heading(staged.draft(), none);
  staged.publish();
}

std::uint32_t read_back_share(const fs::path& path, int rank, int ranks) {
  const io::plain_file file(path, io::plain_file::access::read);
  file.drop_cache();
  return crc_share_of_rank(file, heading_bytes, rank, ranks);
}

bool reads_back_right(const fs::path& path, std::uint32_t shares) {
  const int64_t rest = io::plain_file(path, io::plain_file::access::read).size() - heading_bytes;
  return damage_given(path, {rest, crc_from_shares(shares, rest)}).empty();
}

std::string damage_to(comm::network& ranks, const fs::path& path) {
  const std::optional<file_digest> rest = digest_together(ranks, path, heading_bytes);
  return rest ? damage_given(path, *rest) : "it cannot be read";
}

} // namespace dcl::checkpoint

#include "runtime/files/inputs/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/errors.hpp"
#include "runtime/files/inputs/optional_library.hpp"
#include "runtime/files/inputs/table_cells.hpp"

namespace dcl::inputs {
namespace {

using namespace std::string_view_literals;

struct foreign_format {
  std::string_view signature;
  const char* what_it_is;
};

constexpr std::array<foreign_format, 20> foreign_formats{{
    {"\x1f\x8b\x08", "compressed with gzip. Unpack it"},
    {"BZh91AY&SY", "compressed with bzip2. Unpack it"},
    {"\xfd\x37zXZ", "compressed with xz. Unpack it"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd. Unpack it"},
    {"\x89PNG\r\n", "a PNG image. Save its pixels with numpy.save"},
    {"\xff\xd8\xff\xe0", "a JPEG image. Save its pixels with numpy.save"},
    {"\xff\xd8\xff\xe1", "a JPEG image. Save its pixels with numpy.save"},
    {"II*\0"sv, "a TIFF image. Save its pixels with numpy.save"},
    {"MM\0*"sv, "a TIFF image. Save its pixels with numpy.save"},
    {"SIMPLE  =", "a FITS file. Save its array with numpy.save"},
    {"GRIB", "a GRIB file. Convert it to netCDF"},
    {"PAR1", "a Parquet file. Save the table as CSV"},
    {"RIFF", "a sound or video file. Save its samples with numpy.save"},
    {"\x0e\x03\x13\x01", "an HDF4 file. Convert it with h4toh5"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook. Save the sheet as CSV"},
    {"%%MatrixMarket", "a Matrix Market file. Save its arrays with numpy.savez"},
    {"# Created by Octave", "in Octave's text format. Save it with -v7"},
    {"Octave-1-", "in Octave's binary format. Save it with -v7"},
    {"# vtk DataFile", "a VTK file. Save its array with numpy.save"},
    {"version https://git-lfs", "a pointer of Git LFS. Fetch the file with `git lfs pull`"},
}};

/// The signature may follow a block of the writer's own, as it does in MATLAB's -v7.3.
bool is_hdf5(const stamped_file& file) {
  for (int64_t at = 0; at < file.size(); at = std::max<int64_t>(512, 2 * at)) {
    if (file.bytes_at(at, 8) == "\x89HDF\r\n\x1a\n") return true;
  }
  return false;
}

bool is_classic_netcdf(std::string_view head) {
  return head.starts_with("CDF\x01") || head.starts_with("CDF\x02") || head.starts_with("CDF\x05");
}

bool is_mat_5(std::string_view head) {
  return head.starts_with("MATLAB 5.0") ||
         (head.size() >= 128 && is_plain_text(head.substr(0, 4)) &&
          (head.substr(124, 4) == "\0\x01IM"sv || head.substr(124, 4) == "\x01\0MI"sv));
}

/// A byte-order mark alone could be a raw number. Text that is mostly ASCII follows a true one.
bool is_utf_16(std::string_view head) {
  if (!head.starts_with("\xff\xfe") && !head.starts_with("\xfe\xff")) return false;
  std::string ascii;
  for (std::size_t at = 2, high = head[0] == '\xff' ? 1 : 0; at + 1 < head.size(); at += 2) {
    if (head[at + high] == '\0') ascii += head[at + 1 - high];
  }
  return ascii.size() > head.size() / 4 && is_plain_text(ascii);
}

} // namespace

std::unique_ptr<input_file> open_input(stamped_file file, const std::string& name) {
  const std::string head = file.bytes_at(0, 1 << 16);
  const std::string extension = lower_case(std::filesystem::path(file.path()).extension().string());
  const auto need_name = [&](const char* what_it_is) {
    if (name.empty()) file.refuse(fmt::format("{}: --input NAME={}", what_it_is, file.path()));
  };
  if (is_hdf5(file)) return open_hdf5(std::move(file));
  if (is_classic_netcdf(head)) return open_netcdf(std::move(file));
  if (is_mat_5(head)) return open_mat(std::move(file));
  if (head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06"))
    return open_npz(std::move(file));
  if (head.starts_with("\x93NUMPY")) {
    need_name("it is a .npy file. Name its dataset");
    return open_npy(std::move(file));
  }
  for (const auto& [signature, what_it_is] : foreign_formats) {
    if (head.starts_with(signature)) file.refuse(fmt::format("it is {}", what_it_is));
  }
  if (is_utf_16(head)) file.refuse("it is in UTF-16. Save it as UTF-8");
  const bool is_named_as_table = extension == ".csv" || extension == ".tsv";
  if (looks_like_table(head) || (is_named_as_table && is_plain_text(head)))
    return open_table(std::move(file));
  if (is_named_as_table) {
    const std::string_view text(head.data(), plain_text_length(head));
    file.refuse(fmt::format("it is not plain text, as line {} has the control character {:#04x}",
                            1 + std::ranges::count(text, '\n'),
                            static_cast<int>(head[text.size()])));
  }
  // The oldest MAT-files have no signature.
  if (extension == ".mat" && !head.empty()) return open_mat(std::move(file));
  for (const char* known : {".npy", ".npz", ".mat", ".nc", ".h5", ".hdf5"}) {
    if (extension != known) continue;
    file.refuse(head.empty() ? "it is empty" : fmt::format("it is not a {} file", known));
  }
  if (head.empty() && name.empty()) file.refuse("it is empty");
  need_name("it is in no known format. If it holds raw elements, name their dataset");
  std::string hint = fmt::format(
      "{} is {}, so it loads only as exactly the buffer's bytes. To have its size "
      "set a parameter, give --raw {}.",
      file.path(), head.empty() ? "empty" : "in no known format", name);
  return open_raw(std::move(file), false, std::move(hint));
}

#ifndef DCL_MATIO_LIBRARY
std::unique_ptr<input_file> open_mat(stamped_file file) {
  refuse_without("libmatio", file, "a MAT-file from before -v7.3", "Save it with -v7.3");
}
#endif

#ifndef DCL_NETCDF_LIBRARY
std::unique_ptr<input_file> open_netcdf(stamped_file file) {
  refuse_without("libnetcdf", file, "classic netCDF", "Convert it with `nccopy -k nc4`");
}
#endif

#ifndef DCL_ZIP_LIBRARY
std::unique_ptr<input_file> open_npz(stamped_file file) {
  refuse_without("libzip", file, "a zip archive, as .npz is", "Unzip it into .npy files");
}
#endif

} // namespace dcl::inputs

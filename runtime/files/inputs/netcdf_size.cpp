#include "runtime/files/inputs/netcdf_size.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace dcl::inputs {
namespace {

double padded_to_4(double bytes) { return 4 * std::ceil(bytes / 4); }

/// Steps through the header's big-endian fields. Sizes are reals, so that none can overflow.
class netcdf_header {
public:
  explicit netcdf_header(const stamped_file& file) : file_(file), version_(take(1)) {}

  double count() { return take(version_ == 5 ? 8 : 4); }
  std::int64_t length() { return static_cast<std::int64_t>(std::min(count(), 0x1p60)); }
  double offset() { return take(version_ == 1 ? 4 : 8); }
  /// Skips the tag of a list, and gives its length.
  std::int64_t list() {
    skip(4);
    return length();
  }
  double bytes_of_type() {
    constexpr std::array bytes{0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    return bytes[static_cast<std::size_t>(take(4)) % bytes.size()];
  }
  void skip_name() { skip(count()); }
  void skip_attributes() {
    for (std::int64_t left = list(); left > 0; --left) {
      skip_name();
      const double each = bytes_of_type();
      skip(each * count());
    }
  }

private:
  void skip(double bytes) {
    at_ += static_cast<std::int64_t>(std::min(padded_to_4(bytes), 0x1p60));
  }
  double take(std::size_t length) {
    std::array<unsigned char, 8> bytes{};
    file_.read(at_, std::as_writable_bytes(std::span(bytes).first(length)));
    at_ += static_cast<std::int64_t>(length);
    double value = 0;
    for (std::size_t i = 0; i < length; ++i) value = 256 * value + bytes[i];
    return value;
  }

  const stamped_file& file_;
  std::int64_t at_ = 3;
  double version_;
};

} // namespace

double declared_netcdf_size(const stamped_file& file) {
  netcdf_header header(file);
  const double records = header.count();
  // The length of the dimension that counts records is 0.
  std::vector<double> lengths;
  for (std::int64_t left = header.list(); left > 0; --left) {
    header.skip_name();
    lengths.push_back(header.count());
  }
  header.skip_attributes();

  double fixed_end = 0;
  double first_record_end = 0;
  std::vector<double> record_parts;
  for (std::int64_t left = header.list(); left > 0; --left) {
    header.skip_name();
    double bytes = 1;
    bool has_records = false;
    for (std::int64_t rank = header.length(); rank > 0; --rank) {
      const double dimension = header.count();
      if (dimension >= static_cast<double>(lengths.size())) file.refuse("its header is damaged");
      const double length = lengths[static_cast<std::size_t>(dimension)];
      has_records = has_records || length == 0;
      bytes *= std::max(length, 1.0);
    }
    header.skip_attributes();
    bytes *= header.bytes_of_type();
    header.count(); // The variable's size again, which is clipped at 4 GiB.
    double& end = has_records ? first_record_end : fixed_end;
    end = std::max(end, header.offset() + bytes);
    if (has_records) record_parts.push_back(bytes);
  }
  if (records == 0 || record_parts.empty()) return fixed_end;
  double record_bytes = 0;
  for (const double part : record_parts)
    record_bytes += record_parts.size() == 1 ? part : padded_to_4(part);
  return std::max(fixed_end, first_record_end + (records - 1) * record_bytes);
}

} // namespace dcl::inputs

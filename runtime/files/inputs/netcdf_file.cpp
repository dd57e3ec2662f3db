// Classic netCDF, read through libnetcdf. A netCDF-4 file is read as the HDF5 that it is.
#include <fmt/format.h>
#include <netcdf.h>

#include <array>

#include "core/errors.hpp"
#include "runtime/files/inputs/formats.hpp"
#include "runtime/files/inputs/item_types.hpp"
#include "runtime/files/inputs/netcdf_size.hpp"
#include "runtime/files/inputs/optional_library.hpp"

namespace dcl::inputs {
namespace {

struct netcdf_library : optional_library {
  DCL_FROM_LIBRARY(nc_close);
  DCL_FROM_LIBRARY(nc_get_att_double);
  DCL_FROM_LIBRARY(nc_get_att_text);
  DCL_FROM_LIBRARY(nc_get_vars);
  DCL_FROM_LIBRARY(nc_inq_att);
  DCL_FROM_LIBRARY(nc_inq_dimid);
  DCL_FROM_LIBRARY(nc_inq_dimlen);
  DCL_FROM_LIBRARY(nc_inq_var);
  DCL_FROM_LIBRARY(nc_inq_varid);
  DCL_FROM_LIBRARY(nc_inq_varname);
  DCL_FROM_LIBRARY(nc_open);
  DCL_FROM_LIBRARY(nc_strerror);
};

io::hdf5_handle type_of_netcdf(nc_type type) {
  switch (type) {
    case NC_BYTE: return io::hdf5_type(scalar::i8);
    case NC_UBYTE: return io::hdf5_type(scalar::u8);
    case NC_SHORT: return io::hdf5_type(scalar::i16);
    case NC_USHORT: return io::hdf5_type(scalar::u16);
    case NC_INT: return io::hdf5_type(scalar::i32);
    case NC_UINT: return io::hdf5_type(scalar::u32);
    case NC_INT64: return io::hdf5_type(scalar::i64);
    case NC_UINT64: return io::hdf5_type(scalar::u64);
    case NC_FLOAT: return io::hdf5_type(scalar::f32);
    case NC_DOUBLE: return io::hdf5_type(scalar::f64);
    default: return H5Tcopy(H5T_C_S1);
  }
}

class netcdf_variable final : public dataset {
public:
  netcdf_variable(const netcdf_library& netcdf, int file, const std::string& name,
                  std::string full_name, const type& element)
      : netcdf_(netcdf), file_(file) {
    title = std::move(full_name);
    check(netcdf.nc_inq_varid(file, name.c_str(), &variable_));
    nc_type stored = NC_NAT;
    int rank = 0;
    check(netcdf.nc_inq_var(file, variable_, nullptr, &stored, &rank, nullptr, nullptr));
    std::vector<int> dimensions(rank);
    check(
        netcdf.nc_inq_var(file, variable_, nullptr, nullptr, nullptr, dimensions.data(), nullptr));
    for (const int dimension : dimensions) {
      std::size_t length = 0;
      check(netcdf.nc_inq_dimlen(file, dimension, &length));
      extents.push_back(static_cast<int64_t>(length));
    }
    choose_item(*this, type_of_netcdf(stored), element);
    apply_attributes(
        *this, [this](const char* attribute) { return read_attribute(attribute); }, true);
  }

  void read(const hyperslab& part, std::byte* to) override {
    const std::vector<std::size_t> start(part.start.begin(), part.start.end());
    const std::vector<std::size_t> count(part.extents.begin(), part.extents.end());
    const std::vector<std::ptrdiff_t> step(part.step.begin(), part.step.end());
    check(netcdf_.nc_get_vars(file_, variable_, start.data(), count.data(), step.data(), to));
  }

private:
  void check(int status) const {
    if (status != NC_NOERR) refuse(netcdf_.nc_strerror(status));
  }

  std::optional<attribute_value> read_attribute(const char* name) const {
    nc_type stored = NC_NAT;
    std::size_t length = 0;
    if (netcdf_.nc_inq_att(file_, variable_, name, &stored, &length) != NC_NOERR)
      return std::nullopt;
    attribute_value found;
    if (stored == NC_CHAR) {
      std::vector<char> text(length + 1);
      check(netcdf_.nc_get_att_text(file_, variable_, name, text.data()));
      found.text = text.data();
    } else {
      found.numbers.resize(length);
      found.is_integral = stored != NC_FLOAT && stored != NC_DOUBLE;
      check(netcdf_.nc_get_att_double(file_, variable_, name, found.numbers.data()));
    }
    return found;
  }

  const netcdf_library& netcdf_;
  int file_;
  int variable_ = 0;
};

class netcdf_file final : public input_file {
public:
  explicit netcdf_file(stamped_file opened)
      : input_file(std::move(opened)), netcdf_{{DCL_NETCDF_LIBRARY, file}} {
    const double declared = declared_netcdf_size(file);
    if (declared > static_cast<double>(file.size())) {
      file.refuse(fmt::format("it is cut short: it has {} bytes, and its header describes {:.0f}",
                              file.size(), declared));
    }
    const int status = netcdf_.nc_open(file.descriptor_path().c_str(), NC_NOWRITE, &id_);
    // As it starts, libnetcdf takes over the errors of its HDF5, which at some sites is dcl's too.
    io::file_access();
    if (status != NC_NOERR) file.refuse(netcdf_.nc_strerror(status));
  }
  ~netcdf_file() override { netcdf_.nc_close(id_); }

  [[nodiscard]] std::vector<std::string> names() const override {
    std::vector<std::string> all;
    std::array<char, NC_MAX_NAME + 1> name{};
    while (netcdf_.nc_inq_varname(id_, static_cast<int>(all.size()), name.data()) == NC_NOERR)
      all.emplace_back(name.data());
    return all;
  }

  [[nodiscard]] std::unique_ptr<dataset> open(const std::string& name,
                                              const type& element) const override {
    return std::make_unique<netcdf_variable>(netcdf_, id_, name, title_of("variable", name),
                                             element);
  }

  [[nodiscard]] std::string why_missing(const std::string& name) const override {
    int dimension = 0;
    if (netcdf_.nc_inq_dimid(id_, name.c_str(), &dimension) != NC_NOERR) return "";
    return fmt::format("In {}, it is a netCDF dimension, which has a length and no values.",
                       file.path());
  }

private:
  netcdf_library netcdf_;
  int id_ = 0;
};

} // namespace

std::unique_ptr<input_file> open_netcdf(stamped_file file) {
  return std::make_unique<netcdf_file>(std::move(file));
}

} // namespace dcl::inputs

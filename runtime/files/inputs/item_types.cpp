#include "runtime/files/inputs/item_types.hpp"

#include <fmt/ranges.h>
#include <strings.h>

#include <array>

#include "core/errors.hpp"

namespace dcl::inputs {
namespace {

/// The scalar that holds every value of a type in the file.
std::optional<scalar> scalar_for(hid_t stored) {
  const std::size_t bytes = H5Tget_size(stored);
  const H5T_class_t kind = H5Tget_class(stored);
  if (kind == H5T_ENUM) return scalar_for(io::hdf5_handle(H5Tget_super(stored)));
  if (kind == H5T_FLOAT) {
    return bytes == 4                                         ? scalar::f32
           : H5Tequal(stored, io::hdf5_type(scalar::f16)) > 0 ? scalar::f16
                                                              : scalar::f64;
  }
  if (kind != H5T_INTEGER && kind != H5T_BITFIELD) return std::nullopt;
  const bool has_no_sign = kind == H5T_BITFIELD || H5Tget_sign(stored) == H5T_SGN_NONE;
  for (const scalar type : {scalar::i8, scalar::u8, scalar::i16, scalar::u16, scalar::i32,
                            scalar::u32, scalar::i64, scalar::u64}) {
    if (bytes_of(type) >= bytes && is_unsigned(type) == has_no_sign) return type;
  }
  return std::nullopt;
}

std::vector<std::string> member_names(hid_t compound) {
  std::vector<std::string> names;
  for (int i = 0; i < H5Tget_nmembers(compound); ++i) {
    char* name = H5Tget_member_name(compound, i);
    names.emplace_back(name);
    H5free_memory(name);
  }
  return names;
}

/// The names of the real and the imaginary part, as h5py, MATLAB and others write them, or none.
std::vector<std::string> complex_parts(hid_t stored) {
  if (H5Tget_class(stored) != H5T_COMPOUND) return {};
  std::vector<std::string> names = member_names(stored);
  constexpr std::array<std::pair<const char*, const char*>, 4> spellings{
      {{"r", "i"}, {"re", "im"}, {"real", "imag"}, {"real", "imaginary"}}};
  for (int turn = 0; turn < 2 && names.size() == 2; ++turn, std::swap(names[0], names[1])) {
    for (const auto& [real, imaginary] : spellings) {
      if (strcasecmp(names[0].c_str(), real) == 0 && strcasecmp(names[1].c_str(), imaginary) == 0)
        return names;
    }
  }
  return {};
}

std::string contents_of(hid_t stored) {
  switch (H5Tget_class(stored)) {
    case H5T_STRING: return "text";
    case H5T_REFERENCE: return "references, as a MATLAB cell array does";
    case H5T_VLEN: return "lists of varying length";
    case H5T_ARRAY: return "an array in each entry";
    case H5T_INTEGER: return "integers of over 64 bits";
    case H5T_COMPOUND:
      if (!complex_parts(stored).empty())
        return "complex numbers, which load into float2 or double2";
      return fmt::format("structs with the members {:.200}",
                         fmt::format("{}", fmt::join(member_names(stored), ", ")));
    default: return "bytes of no number type";
  }
}

class item_matcher {
public:
  explicit item_matcher(const std::string& title) : title_(title) {}

  /// Adds the leaves of the type that it returns to `found`. `path` names a member, or is empty.
  io::hdf5_handle item(hid_t stored, const type& wanted, std::vector<leaf>& found,
                       const std::string& path) const {
    if (!wanted.fields.empty()) {
      if (H5Tget_class(stored) == H5T_COMPOUND) return compound(stored, wanted, found, path);
      throw input_error(fmt::format("{} is not of a compound type, as the struct {} needs",
                                    subject(path), wanted.name));
    }
    const std::optional<scalar> type = scalar_for(stored);
    if (!type) {
      throw input_error(fmt::format("{} does not hold plain numbers, as {} needs, but {}",
                                    subject(path), wanted.name, contents_of(stored)));
    }
    found.push_back({*type, 0});
    const H5T_class_t kind = H5Tget_class(stored);
    return kind == H5T_ENUM || kind == H5T_BITFIELD
               ? io::hdf5_handle(H5Tget_native_type(stored, H5T_DIR_DEFAULT))
               : io::hdf5_type(*type);
  }

  /// The same for all the values of a field, which starts at `offset`.
  io::hdf5_handle member(io::hdf5_handle stored, const field& wanted, std::size_t offset,
                         std::vector<leaf>& found, const std::string& path) const {
    std::vector<hsize_t> dimensions;
    if (H5Tget_class(stored) == H5T_ARRAY) {
      dimensions.resize(H5Tget_array_ndims(stored));
      H5Tget_array_dims2(stored, dimensions.data());
      stored = H5Tget_super(stored);
    }
    type of = wanted.of;
    if (of.lanes == 2 && !complex_parts(stored).empty()) {
      for (const std::string& name : complex_parts(stored))
        of.fields.push_back({name, 0, scalar_type(of.component), {}});
      of.lanes = 1;
    }
    const int64_t count = volume({dimensions.begin(), dimensions.end()});
    const int64_t entries = volume({wanted.extents.begin(), wanted.extents.end()});
    const bool has_fourth_lane = of.lanes == 3 && count == entries * 4;
    if (count != entries * of.lanes && !has_fourth_lane) {
      throw input_error(fmt::format("{} has {} values in each entry, and the buffer needs {}",
                                    subject(path), count, entries * of.lanes));
    }
    shape given(dimensions.begin(), dimensions.end());
    shape needed(wanted.extents.begin(), wanted.extents.end());
    shape flat{entries, entries > 0 ? count / entries : 1};
    needed.push_back(flat.back());
    for (shape* extents : {&given, &needed, &flat}) std::erase(*extents, 1);
    if (given.size() > 1 && needed.size() > 1 && given != needed && given != flat) {
      throw input_error(fmt::format("{} has shape {} in each entry, and the buffer needs {}",
                                    subject(path), bracketed(given), bracketed(needed)));
    }
    std::vector<leaf> inner;
    io::hdf5_handle each = item(stored, of, inner, path);
    for (int64_t i = 0; i < count; ++i) {
      if (has_fourth_lane && i % 4 == 3) continue;
      for (const leaf& part : inner)
        found.push_back({part.type, offset + i * H5Tget_size(each) + part.offset});
    }
    if (dimensions.empty()) return each;
    return H5Tarray_create2(each, static_cast<unsigned>(dimensions.size()), dimensions.data());
  }

private:
  [[nodiscard]] std::string subject(const std::string& path) const {
    return path.empty() ? title_ : fmt::format("the member '{}' of {}", path, title_);
  }

  io::hdf5_handle compound(hid_t stored, const type& wanted, std::vector<leaf>& found,
                           const std::string& path) const {
    io::hdf5_handle made = H5Tcreate(H5T_COMPOUND, 1);
    std::size_t size = 0;
    for (const field& next : wanted.fields) {
      const int index = H5Tget_member_index(stored, next.name.c_str());
      if (index < 0) {
        throw input_error(fmt::format("{} has no member '{}', which {} has", subject(path),
                                      next.name, wanted.name));
      }
      const io::hdf5_handle read_as = member(H5Tget_member_type(stored, index), next, size, found,
                                             path.empty() ? next.name : path + "." + next.name);
      H5Tset_size(made, size + H5Tget_size(read_as));
      H5Tinsert(made, next.name.c_str(), size, read_as);
      size += H5Tget_size(read_as);
    }
    return made;
  }

  const std::string& title_;
};

} // namespace

io::hdf5_handle choose_item(dataset& values, hid_t stored, const type& wanted) {
  item_layout& item = values.item;
  item.is_whole_vector = (wanted.lanes == 2 && !complex_parts(stored).empty()) ||
                         (wanted.lanes > 1 && H5Tget_class(stored) == H5T_ARRAY);
  const item_matcher match(values.title);
  io::hdf5_handle read_as =
      item.is_whole_vector ? match.member(H5Tcopy(stored), {"", 0, wanted, {}}, 0, item.leaves, "")
                           : match.item(stored, wanted, item.leaves, "");
  item.bytes = H5Tget_size(read_as);
  return read_as;
}

io::hdf5_handle complex_type(hid_t part) {
  io::hdf5_handle pair = H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part));
  H5Tinsert(pair, "r", 0, part);
  H5Tinsert(pair, "i", H5Tget_size(part), part);
  return pair;
}

} // namespace dcl::inputs

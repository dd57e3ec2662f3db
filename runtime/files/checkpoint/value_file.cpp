#include "runtime/files/checkpoint/value_file.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"

namespace dcl::checkpoint {
namespace {

io::hdf5_handle text_type() {
  io::hdf5_handle text = H5Tcopy(H5T_C_S1);
  H5Tset_size(text, H5T_VARIABLE);
  H5Tset_cset(text, H5T_CSET_UTF8);
  return text;
}

} // namespace

value_file::value_file(std::filesystem::path path, io::hdf5_handle file, bool writes)
    : path_(std::move(path)), file_(std::move(file)), writes_(writes) {
  check(file_.is_open());
}

value_file::value_file(const std::filesystem::path& path, bool writes)
    : value_file(path,
                 H5Fopen(path.c_str(), writes ? H5F_ACC_RDWR : H5F_ACC_RDONLY, io::file_access()),
                 writes) {}

void value_file::check(bool succeeded) const {
  if (succeeded) return;
  throw run_error(fmt::format("cannot {} {}: {}", writes_ ? "write" : "read", path_.string(),
                              io::hdf5_reason()));
}

void value_file::close() { check(H5Fclose(file_.release()) >= 0); }

io::hdf5_handle value_file::create(const std::string& name, hid_t type, const shape& extents,
                                   hid_t creation) {
  const io::hdf5_handle links = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(links, 1);
  io::hdf5_handle made = H5Dcreate2(file_, name.c_str(), type, io::simple_space(extents), links,
                                    creation, H5P_DEFAULT);
  check(made.is_open());
  return made;
}

io::hdf5_handle value_file::open(const std::string& name) const {
  io::hdf5_handle data = H5Dopen2(file_, name.c_str(), H5P_DEFAULT);
  check(data.is_open());
  return data;
}

void value_file::put(const std::string& name, hid_t type, const shape& extents,
                     const void* values) {
  io::hdf5_handle data = create(name, type, extents);
  check(volume(extents) == 0 || H5Dwrite(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
  check(H5Dclose(data.release()) >= 0);
}

template <typename Value>
std::vector<Value> value_file::get(hid_t data, hid_t type) const {
  std::vector<Value> values(volume(extents_of(io::hdf5_handle(H5Dget_space(data)))));
  check(values.empty() || H5Dread(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) >= 0);
  return values;
}

void value_file::read_items(const std::string& name, hid_t type, span items,
                            std::byte* packed) const {
  const io::hdf5_handle data = open(name);
  const io::hdf5_handle space = H5Dget_space(data);
  io::for_each_box({{items.begin, items.size()}}, extents_of(space), [&](const io::box& part) {
    const io::hdf5_handle in_memory = io::select(space, part);
    check(H5Dread(data, type, in_memory, space, H5P_DEFAULT, packed) >= 0);
    packed += volume(part.extents) * H5Tget_size(type);
  });
}

void value_file::put_numbers(const std::string& name, const std::vector<number>& values) {
  std::vector<double> reals;
  shape integers;
  for (const number& value : values)
    value.is_real() ? reals.push_back(value.as_real())
                    : integers.push_back(value.as_integer().value());
  const shape extents = values.size() == 1 ? shape{} : shape{std::ssize(values)};
  reals.empty() ? put(name, H5T_NATIVE_INT64, extents, integers.data())
                : put(name, H5T_NATIVE_DOUBLE, extents, reals.data());
}

std::vector<number> value_file::numbers(const std::string& name) const {
  const io::hdf5_handle data = open(name);
  if (H5Tget_class(io::hdf5_handle(H5Dget_type(data))) == H5T_FLOAT) {
    const std::vector<double> reals = get<double>(data, H5T_NATIVE_DOUBLE);
    return {reals.begin(), reals.end()};
  }
  const shape integers = get<int64_t>(data, H5T_NATIVE_INT64);
  return {integers.begin(), integers.end()};
}

void value_file::put_rows(const std::string& name, const std::vector<shape>& rows,
                          int64_t columns) {
  shape flat;
  for (const shape& row : rows) flat.insert(flat.end(), row.begin(), row.end());
  ensure(std::ssize(flat) == std::ssize(rows) * columns, "a table's rows are of one length");
  put(name, H5T_NATIVE_INT64, {std::ssize(rows), columns}, flat.data());
}

std::vector<shape> value_file::rows(const std::string& name) const {
  const io::hdf5_handle data = open(name);
  const int64_t columns = extents_of(io::hdf5_handle(H5Dget_space(data))).at(1);
  const shape flat = get<int64_t>(data, H5T_NATIVE_INT64);
  std::vector<shape> all;
  for (auto row = flat.begin(); row != flat.end(); row += columns)
    all.emplace_back(row, row + columns);
  return all;
}

void value_file::put_texts(const std::string& name, const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  put(name, text_type(), {std::ssize(texts)}, pointers.data());
}

std::vector<std::string> value_file::texts(const std::string& name) const {
  std::vector<std::string> all;
  for (char* text : get<char*>(open(name), text_type())) {
    all.emplace_back(text != nullptr ? text : "");
    H5free_memory(text);
  }
  return all;
}

void value_file::put_attribute(const std::string& object, const std::string& name, int64_t value) {
  const io::hdf5_handle attribute =
      H5Acreate_by_name(file_, object.c_str(), name.c_str(), H5T_NATIVE_INT64, io::simple_space({}),
                        H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  check(attribute.is_open() && H5Awrite(attribute, H5T_NATIVE_INT64, &value) >= 0);
}

int64_t value_file::attribute(const std::string& object, const std::string& name) const {
  const io::hdf5_handle found =
      H5Aopen_by_name(file_, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT);
  int64_t value = 0;
  check(found.is_open() && H5Aread(found, H5T_NATIVE_INT64, &value) >= 0);
  return value;
}

std::vector<std::string> value_file::names_in(const std::string& group) const {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* to) -> herr_t {
    static_cast<std::vector<std::string>*>(to)->emplace_back(name);
    return 0;
  };
  check(H5Lexists(file_, group.c_str(), H5P_DEFAULT) == 0 ||
        H5Literate_by_name(file_, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names,
                           H5P_DEFAULT) >= 0);
  return names;
}

} // namespace dcl::checkpoint

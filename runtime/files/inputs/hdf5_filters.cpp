#include "runtime/files/inputs/hdf5_filters.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <mutex>
#include <vector>

#include "core/errors.hpp"
#include "runtime/files/inputs/optional_library.hpp"

#ifdef DCL_LZF_LIBRARY
extern "C" {
#include <lzf.h>
}
#endif

namespace dcl::inputs {
namespace {

constexpr H5Z_filter_t lzf_filter_id = 32000;

#ifdef DCL_LZF_LIBRARY

struct lzf_library : optional_library {
  DCL_FROM_LIBRARY(lzf_decompress);
};

std::optional<lzf_library> liblzf;

/// HDF5's callback, which replaces `*chunk` and returns its new length, or 0 for a fault. h5py
/// records a chunk's size as the third value, but an earlier filter may have added to that.
std::size_t inflate_lzf(unsigned /*flags*/, std::size_t count, const unsigned* values,
                        std::size_t bytes, std::size_t* capacity, void** chunk) {
  for (std::size_t room = std::max<std::size_t>(count > 2 ? values[2] : 0, bytes);
       room > 0 && room <= UINT_MAX; room *= 2) {
    void* inflated = H5allocate_memory(room, false);
    if (inflated == nullptr) return 0;
    const unsigned length = liblzf->lzf_decompress(*chunk, bytes, inflated, room);
    const bool needs_more_room = length == 0 && errno == E2BIG;
    if (length > 0) {
      std::swap(*chunk, inflated);
      *capacity = room;
    }
    H5free_memory(inflated);
    if (!needs_more_room) return length;
  }
  return 0;
}

void register_lzf(const stamped_file& input) {
  liblzf = lzf_library{{DCL_LZF_LIBRARY, input}};
  const H5Z_class2_t decoder{H5Z_CLASS_T_VERS, lzf_filter_id, 0,          1, "lzf",
                             nullptr,          nullptr,       inflate_lzf};
  H5Zregister(&decoder);
}

#else

void register_lzf(const stamped_file& input) {
  refuse_without("liblzf", input, "compressed with lzf", "Write it with gzip");
}

#endif

/// Debian builds the plugins only for its serial HDF5, whose folder is beside that of each parallel
/// one. Decoding a chunk does not depend on the build.
void set_plugin_folders() {
  namespace fs = std::filesystem;
  const fs::path serial = fs::path(H5_DEFAULT_PLUGINDIR).parent_path().parent_path() / "serial";
  H5PLappend((serial / "plugins").c_str());
  // HDF5 1.10 ends its search at the first folder that does not exist.
  unsigned count = 0;
  H5PLsize(&count);
  while (count-- > 0) {
    std::array<char, PATH_MAX> folder{};
    H5PLget(count, folder.data(), folder.size());
    if (std::error_code fault; !fs::is_directory(folder.data(), fault)) H5PLremove(count);
  }
}

/// A plugin may bring an HDF5 of its own, which leaves each thread a destructor to run. That would
/// crash once the plugin had been unloaded, as it is when MPI ends.
void keep_hdf5_libraries_loaded() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t /*size*/, void* all) {
        if (std::string_view(loaded->dlpi_name).find("libhdf5") != std::string_view::npos)
          static_cast<std::vector<std::string>*>(all)->emplace_back(loaded->dlpi_name);
        return 0;
      },
      &paths);
  for (const std::string& path : paths)
    dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

} // namespace

void prepare_filters(hid_t creation, const std::string& title, const stamped_file& input) {
  static std::once_flag has_folders;
  std::call_once(has_folders, set_plugin_folders);
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
    const bool is_available = H5Zfilter_avail(filter) > 0;
    if (filter >= H5Z_FILTER_RESERVED) keep_hdf5_libraries_loaded();
    if (is_available) continue;
    if (filter == lzf_filter_id) {
      register_lzf(input);
      continue;
    }
    throw input_error(fmt::format(
        "{} is compressed with '{}' (filter {}), for which HDF5 finds no plugin\n"
        "Install the plugin, name its folder in HDF5_PLUGIN_PATH, or write the file with gzip.",
        title, name.data(), filter));
  }
}

} // namespace dcl::inputs

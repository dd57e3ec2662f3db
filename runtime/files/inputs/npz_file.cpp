// NumPy's .npz: a zip archive of .npy files, read through libzip.
#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <map>

#include "runtime/files/inputs/formats.hpp"
#include "runtime/files/inputs/npy_dataset.hpp"
#include "runtime/files/inputs/optional_library.hpp"

namespace dcl::inputs {
namespace {

struct zip_library : optional_library {
  DCL_FROM_LIBRARY(zip_discard);
  DCL_FROM_LIBRARY(zip_fclose);
  DCL_FROM_LIBRARY(zip_file_strerror);
  DCL_FROM_LIBRARY(zip_fopen_index);
  DCL_FROM_LIBRARY(zip_fread);
  DCL_FROM_LIBRARY(zip_fseek);
  DCL_FROM_LIBRARY(zip_get_num_entries);
  DCL_FROM_LIBRARY(zip_open);
  DCL_FROM_LIBRARY(zip_stat_index);
  DCL_FROM_LIBRARY(zip_strerror);
};

class npz_member final : public npy_dataset {
public:
  npz_member(const zip_library& zip, zip_t* archive, const zip_stat_t& entry, std::string name,
             const type& element)
      : zip_(zip), archive_(archive), entry_(entry), stream_(nullptr, zip.zip_fclose) {
    title = std::move(name);
    is_sequential = entry.comp_method != ZIP_CM_STORE;
    describe(static_cast<int64_t>(entry.size), element);
  }

  void rest() override { stream_.reset(); }

private:
  void read_bytes(int64_t at, std::span<std::byte> to) override {
    go_to(at);
    take(to);
    // libzip compares the checksum when a stream that was read in order is asked for more.
    std::byte beyond{};
    if (has_ended() && zip_.zip_fread(stream_.get(), &beyond, 1) < 0) {
      fail();
    }
  }

  void go_to(int64_t at) {
    if (!stream_ || (at < position_ && (is_sequential || has_ended()))) {
      stream_.reset(zip_.zip_fopen_index(archive_, entry_.index, 0));
      if (!stream_) refuse(zip_.zip_strerror(archive_));
      position_ = 0;
    }
    if (!is_sequential && at != position_) {
      if (zip_.zip_fseek(stream_.get(), at, SEEK_SET) < 0) fail();
      position_ = at;
    }
    std::vector<std::byte> skipped;
    while (position_ < at) {
      skipped.resize(std::min<int64_t>(at - position_, 1 << 20));
      take(skipped);
    }
  }

  void take(std::span<std::byte> to) {
    const zip_int64_t done = zip_.zip_fread(stream_.get(), to.data(), to.size());
    if (done < 0) fail();
    if (done != std::ssize(to)) refuse("it is damaged or cut short");
    position_ += done;
  }

  [[nodiscard]] bool has_ended() const { return position_ == static_cast<int64_t>(entry_.size); }

  [[noreturn]] void fail() const {
    refuse(fmt::format("it is damaged ({})", zip_.zip_file_strerror(stream_.get())));
  }

  const zip_library& zip_;
  zip_t* archive_;
  zip_stat_t entry_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream_;
  int64_t position_ = 0;
};

class npz_file final : public input_file {
public:
  explicit npz_file(stamped_file opened)
      : input_file(std::move(opened)),
        zip_{{DCL_ZIP_LIBRARY, file}},
        archive_(zip_.zip_open(file.descriptor_path().c_str(), ZIP_RDONLY, nullptr),
                 zip_.zip_discard) {
    if (!archive_) file.refuse("it is a zip archive, as .npz is, but is damaged or cut short");
    const zip_int64_t count = zip_.zip_get_num_entries(archive_.get(), 0);
    for (zip_int64_t i = 0; i < count; ++i) {
      zip_stat_t entry{};
      if (zip_.zip_stat_index(archive_.get(), i, 0, &entry) < 0)
        file.refuse(zip_.zip_strerror(archive_.get()));
      const std::string_view name = entry.name;
      if (name.ends_with(".npy")) members_.emplace(name.substr(0, name.size() - 4), entry);
    }
    if (members_.empty() && count > 0) {
      file.refuse(
          "it is a zip archive with no .npy file in it\nUnpack it. If it is a workbook, save the "
          "sheet as CSV.");
    }
  }

  [[nodiscard]] std::vector<std::string> names() const override {
    std::vector<std::string> all;
    for (const auto& [name, entry] : members_) all.push_back(name);
    return all;
  }

  [[nodiscard]] bool has(const std::string& name) const override { return members_.contains(name); }

  [[nodiscard]] std::unique_ptr<dataset> open(const std::string& name,
                                              const type& element) const override {
    if (members_.count(name) > 1) file.refuse(fmt::format("it has the array '{}' twice", name));
    return std::make_unique<npz_member>(zip_, archive_.get(), members_.find(name)->second,
                                        title_of("array", name), element);
  }

private:
  zip_library zip_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_;
  std::multimap<std::string, zip_stat_t> members_;
};

} // namespace

std::unique_ptr<input_file> open_npz(stamped_file file) {
  return std::make_unique<npz_file>(std::move(file));
}

} // namespace dcl::inputs

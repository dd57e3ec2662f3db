// The files that hold one array with no name: .npy, and raw elements.
#include <fmt/format.h>

#include "core/errors.hpp"
#include "core/messages.hpp"
#include "runtime/files/inputs/formats.hpp"
#include "runtime/files/inputs/npy_dataset.hpp"

namespace dcl::inputs {
namespace {

class array_file : public input_file {
public:
  using input_file::input_file;

  [[nodiscard]] std::vector<std::string> names() const final { return {""}; }
};

class lone_npy final : public npy_dataset {
public:
  lone_npy(const stamped_file& file, const type& element) : file_(file) {
    title = "the input " + file.path();
    describe(file.size(), element);
  }

private:
  void read_bytes(int64_t at, std::span<std::byte> to) override { file_.read(at, to); }

  const stamped_file& file_;
};

class npy_file final : public array_file {
public:
  using array_file::array_file;

  [[nodiscard]] std::unique_ptr<dataset> open(const std::string& /*name*/,
                                              const type& element) const override {
    return std::make_unique<lone_npy>(file, element);
  }
};

/// The bytes that a one-device program would copy to its buffer.
class raw_elements final : public linear_dataset {
public:
  raw_elements(const stamped_file& file, const type& element) : file_(file) {
    title = "the input " + file.path();
    extents = {file.size() / static_cast<int64_t>(element.bytes)};
    item = {element.bytes, leaves_of(element), true};
  }

private:
  void read_items(int64_t first, std::span<std::byte> to) override {
    file_.read(first * static_cast<int64_t>(item.bytes), to);
  }

  const stamped_file& file_;
};

class raw_file final : public array_file {
public:
  raw_file(stamped_file opened, bool gives_size, std::string hint)
      : array_file(std::move(opened)), gives_size_(gives_size), hint_(std::move(hint)) {}

  [[nodiscard]] std::unique_ptr<dataset> open(const std::string& /*name*/,
                                              const type& element) const override {
    const auto bytes = static_cast<int64_t>(element.bytes);
    if (file.size() % bytes != 0) {
      file.refuse(fmt::format("its {} are no whole number of {} elements, of {} each\n{}",
                              counted(file.size(), "byte"), element.name, counted(bytes, "byte"),
                              hint_));
    }
    auto values = std::make_unique<raw_elements>(file, element);
    values->gives_extents = gives_size_;
    values->shape_hint = hint_;
    return values;
  }

private:
  bool gives_size_;
  std::string hint_;
};

} // namespace

std::unique_ptr<input_file> open_npy(stamped_file file) {
  return std::make_unique<npy_file>(std::move(file));
}

std::unique_ptr<input_file> open_raw(stamped_file file, bool gives_size, std::string hint) {
  return std::make_unique<raw_file>(std::move(file), gives_size, std::move(hint));
}

} // namespace dcl::inputs

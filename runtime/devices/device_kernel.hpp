// A plan's kernel on one device, with the hidden arguments that `source_description` describes.
#pragma once

#include "runtime/devices/device_buffer.hpp"
#include "runtime/meta/launch_facts.hpp"

namespace dcl {

/// Only arguments that have changed are passed to the driver again.
class device_kernel {
public:
  /// `is_alone` promises whole launches, on buffers that are held whole.
  device_kernel(device& on, source_description source, kernel_description described, bool is_alone);

  /// The one to pass this launch's arguments to, and to run.
  device_kernel& variant_for(const geometry& sizes);
  device_kernel& variant_for_parts();
  /// For a launch that passes folded buffers for these pointers.
  device_kernel& variant_for_folds(pointer_set folded, bool any_is_wide);

  [[nodiscard]] const std::vector<kernel_parameter>& parameters() const {
    return described_.parameters;
  }

  void set_buffer(std::size_t parameter, const device_buffer& passed);
  void set_value(std::size_t parameter, const std::byte* value);
  void set_local_bytes(std::size_t parameter, std::size_t bytes);
  /// Queues these groups of the launch.
  void run(const geometry& sizes, const group_box& groups);

private:
  /// Whether the argument differs from these bytes, which it then becomes.
  bool changes(std::size_t argument, const void* bytes, std::size_t size);
  void pass(std::size_t argument, const void* bytes, std::size_t size);
  bool may_take_row(int64_t width);
  void enqueue(const geometry& sizes, const group_box& groups, std::optional<triple> local);
  [[noreturn]] void refuse(cl_int code, const geometry& sizes) const;

  device& device_;
  source_description source_;
  kernel_description described_;
  cl::Kernel kernel_;
  bool is_edited_;
  /// Built when a launch needs the edits that this one lacks.
  std::unique_ptr<device_kernel> edited_;
  std::map<std::pair<pointer_set, bool>, std::unique_ptr<device_kernel>> folding_;
  /// For each global pointer, the argument that holds its shift.
  std::vector<std::size_t> shift_argument_;
  /// How far after that its fold comes, or 0 if the kernel takes none.
  std::size_t fold_distance_ = 0;
  std::vector<std::vector<std::byte>> passed_;
  std::size_t fixed_local_bytes_;
  std::vector<std::size_t> local_bytes_;
  int64_t widest_group_;
  /// Of the whole rows that have been run as groups.
  std::vector<int64_t> row_widths_;
};

} // namespace dcl

// Modules of PTX, their kernels, and graphs of launches.
#pragma once

#include <mutex>

#include "runtime/platform/backend/backend.hpp"
#include "runtime/platform/cuda_driver/context.hpp"
#include "runtime/platform/cuda_driver/ptx_text.hpp"

namespace dcl::cuda_driver {

/// What `held_launch::code` points to.
struct kernel_code {
  function_handle function = nullptr;
  std::vector<entry_parameter> parameters;
};

/// One text of PTX. The driver compiles it once, or once for each number of dimensions if it asks
/// for that number. Any thread may use it.
class program : public backend::handle {
public:
  /// Throws input_error if the driver refuses the text.
  program(const context& in, std::string source_name, std::string ptx, bool is_optimised);
  ~program() override;

  const kernel_code& code_of(const std::string& entry, int dimensions);

  const context in;

private:
  struct loaded_module {
    module_handle handle = nullptr;
    std::map<std::string, kernel_code> entries;
  };

  loaded_module& module_for(int dimensions);

  std::string source_name_;
  std::string ptx_;
  bool is_optimised_;
  bool reads_dimensions_ = false;
  std::mutex lock_;
  std::map<int, loaded_module> modules_;
};

/// The program outlives the kernel. Local arrays that are arguments follow the kernel's own, which
/// begin at that address. A kernel that had to add it to an offset would be a tenth slower.
backend::kernel_ptr make_kernel(program& from, const std::string& entry,
                                const backend::device_info& on, std::size_t first_shared_address);

/// A held launch as the driver takes it. It points into that launch.
class launch_node {
public:
  explicit launch_node(const backend::held_launch& held);
  launch_node(const launch_node&) = delete;
  launch_node& operator=(const launch_node&) = delete;

  kernel_node described;

private:
  std::vector<void*> arguments_;
};

class kernel_graph final : public backend::graph {
public:
  kernel_graph(const context& in, std::span<const backend::held_launch> launches);
  ~kernel_graph() override;

  void replace(std::size_t position, const backend::held_launch& launch) override;

  replay_handle instance = nullptr;

private:
  context in_;
  graph_handle graph_ = nullptr;
  std::vector<node_handle> nodes_;
};

} // namespace dcl::cuda_driver

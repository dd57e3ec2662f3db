#include "runtime/platform/cuda_driver/kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/platform/cuda_driver/memory.hpp"

namespace dcl::cuda_driver {
namespace {

/// The start of `held_launch::values`. The arguments follow, end to end.
struct launch_shape {
  std::array<unsigned, 3> blocks;
  std::array<unsigned, 3> threads;
  unsigned shared_bytes;
  unsigned unused;
};

constexpr std::int64_t warp_threads = 32;
/// In a block whose size the launch leaves open.
constexpr std::int64_t usual_threads = 256;

std::int64_t largest_divisor(std::int64_t of, std::int64_t most, std::int64_t step = 1) {
  std::int64_t divisor = std::min(of, most) / step * step;
  while (divisor > 0 && of % divisor != 0) divisor -= step;
  return divisor;
}

/// A block that divides the items, with whole warps along a row where it can.
std::array<std::int64_t, 3> block_for(const std::array<std::int64_t, 3>& items, std::int64_t most) {
  constexpr std::int64_t most_along_z = 64;
  std::int64_t x = largest_divisor(items[0], most, warp_threads);
  if (x < most / 2) {
    const std::int64_t any = largest_divisor(items[0], most);
    if (x == 0 || x * largest_divisor(items[1], most / x) < most / 2) x = any;
  }
  const std::int64_t y = largest_divisor(items[1], most / x);
  return {x, y, largest_divisor(items[2], std::min(most / x / y, most_along_z))};
}

class loaded_kernel final : public backend::kernel {
public:
  loaded_kernel(program& from, const std::string& entry, const backend::device_info& on,
                std::size_t first_shared_address)
      : program_(from),
        code_(&from.code_of(entry, dimensions_)),
        largest_along_(on.largest_group_along),
        shared_limit_(on.local_memory_bytes),
        about_{entry,
               code_->parameters.size(),
               ask(function_attribute::most_threads),
               warp_threads,
               ask(function_attribute::shared_bytes),
               ask(function_attribute::local_bytes)},
        first_dynamic_address_(first_shared_address + about_.local_bytes),
        local_bytes_(about_.arguments),
        owners_(about_.arguments) {
    std::size_t end = sizeof(launch_shape);
    for (const entry_parameter& parameter : code_->parameters)
      offsets_.push_back(std::exchange(end, end + parameter.bytes));
    values_.resize(end);
    allow_all_shared_memory();
  }

  [[nodiscard]] const properties& about() const override { return about_; }

  void set_value(std::size_t argument, std::span<const std::byte> value) override {
    if (value.size() != code_->parameters.at(argument).bytes) {
      throw run_error(fmt::format("argument {} of '{}' has {} bytes, and the PTX takes {}",
                                  argument, about_.name, value.size(),
                                  code_->parameters[argument].bytes));
    }
    std::memcpy(&values_[offsets_[argument]], value.data(), value.size());
  }

  void set_memory(std::size_t argument, const backend::memory* passed) override {
    const auto* own = static_cast<const memory*>(passed);
    set_number(argument, own != nullptr ? own->start : 0);
    own != nullptr ? void(owners_[argument] = own->owner) : owners_[argument].reset();
  }

  void set_local_bytes(std::size_t argument, std::size_t bytes) override {
    local_bytes_.at(argument) = bytes;
    std::size_t end = first_dynamic_address_;
    for (std::size_t p = 0; p < local_bytes_.size(); ++p) {
      const std::size_t alignment = code_->parameters[p].local_alignment;
      if (alignment == 0) continue;
      // A kernel may cast its array to a wider vector.
      const std::size_t unit = std::max<std::size_t>(alignment, 16);
      const std::size_t address = (end + unit - 1) / unit * unit;
      set_number(p, address);
      end = address + local_bytes_[p];
    }
    shape_.shared_bytes = static_cast<unsigned>(end - first_dynamic_address_);
  }

  void hold(const backend::grid& over, backend::held_launch& into) override {
    if (over.dimensions != dimensions_) {
      code_ = &program_.code_of(about_.name, dimensions_ = over.dimensions);
      allow_all_shared_memory();
    }
    if (over.items != last_.items || over.group != last_.group) take_sizes(over);
    into.code = code_;
    into.values = values_;
    std::memcpy(into.values.data(), &shape_, sizeof shape_);
    into.memory.clear();
    for (const std::weak_ptr<const void>& owner : owners_) {
      if (!owner.expired()) into.memory.push_back(owner.lock());
    }
  }

private:
  [[nodiscard]] std::int64_t ask(function_attribute attribute) const {
    int value = 0;
    check(program_.in.enter().ask_function(&value, attribute, code_->function), "loading a kernel");
    return value;
  }

  /// A kernel gets 48 KiB unless it asks for more.
  void allow_all_shared_memory() const {
    if (std::ranges::count(code_->parameters, 0U, &entry_parameter::local_alignment) ==
        std::ssize(code_->parameters))
      return;
    constexpr std::int64_t alignment = 128;
    const std::int64_t fixed = (about_.local_bytes + alignment - 1) / alignment * alignment;
    check(program_.in.enter().set_function(code_->function,
                                           function_attribute::most_dynamic_shared_bytes,
                                           static_cast<int>(shared_limit_ - fixed)),
          "loading a kernel");
  }

  void set_number(std::size_t argument, std::uint64_t value) {
    set_value(argument, std::as_bytes(std::span(&value, 1)));
  }

  void take_sizes(const backend::grid& over) {
    const auto group = over.group
                           ? *over.group
                           : block_for(over.items, std::min(usual_threads, about_.largest_group));
    if (group[0] * group[1] * group[2] > about_.largest_group ||
        !std::ranges::equal(group, largest_along_, std::less_equal()))
      throw backend::launch_refused(fmt::format("a block of '{}' is too large", about_.name), true);
    for (std::size_t d = 0; d < 3; ++d) {
      shape_.threads[d] = static_cast<unsigned>(group[d]);
      shape_.blocks[d] = static_cast<unsigned>(over.items[d] / group[d]);
    }
    last_ = over;
  }

  program& program_;
  int dimensions_ = 1;
  const kernel_code* code_;
  std::array<std::int64_t, 3> largest_along_;
  std::int64_t shared_limit_;
  properties about_;
  std::size_t first_dynamic_address_;
  /// These three are by argument. The offsets are into `values_`.
  std::vector<std::size_t> local_bytes_;
  std::vector<std::weak_ptr<const void>> owners_;
  std::vector<std::size_t> offsets_;
  std::vector<std::byte> values_;
  launch_shape shape_{};
  /// The sizes that `shape_` is for.
  backend::grid last_{.items = {}};
};

} // namespace

program::program(const context& in, std::string source_name, std::string ptx, bool is_optimised)
    : in(in),
      source_name_(std::move(source_name)),
      ptx_(std::move(ptx)),
      is_optimised_(is_optimised) {
  module_for(1);
}

program::~program() {
  const driver_api& api = in.enter();
  api.synchronize_context();
  for (const auto& [dimensions, loaded] : modules_) api.unload_module(loaded.handle);
}

program::loaded_module& program::module_for(int dimensions) {
  if (!reads_dimensions_) dimensions = 1;
  if (const auto known = modules_.find(dimensions); known != modules_.end()) return known->second;
  loadable_ptx edited = for_cuda(ptx_, dimensions);
  reads_dimensions_ = edited.reads_dimensions;

  // CU_JIT_ERROR_LOG_BUFFER, its size, and CU_JIT_OPTIMIZATION_LEVEL.
  std::array<int, 3> options{5, 6, 7};
  std::array<char, 4096> log{};
  std::array<void*, 3> values{log.data(), std::bit_cast<void*>(log.size() - 1), nullptr};
  loaded_module made;
  const status result = in.enter().load_module(
      &made.handle, edited.text.c_str(), is_optimised_ ? 2 : 3, options.data(), values.data());
  // The codes of a text that is refused lie from 200 to 299.
  if (result / 100 == 2) {
    throw input_error(fmt::format("CUDA cannot load the PTX of {}: {}\n{}", source_name_,
                                  words_for(result), log.data()));
  }
  check(result, "loading a program");
  for (auto& [name, parameters] : edited.entries) made.entries[name] = {nullptr, parameters};
  return modules_[dimensions] = std::move(made);
}

const kernel_code& program::code_of(const std::string& entry, int dimensions) {
  const std::lock_guard lock(lock_);
  loaded_module& from = module_for(dimensions);
  kernel_code& code = from.entries[entry];
  if (code.function == nullptr)
    check(in.enter().find_function(&code.function, from.handle, entry.c_str()), "loading a kernel");
  return code;
}

backend::kernel_ptr make_kernel(program& from, const std::string& entry,
                                const backend::device_info& on, std::size_t first_shared_address) {
  return std::make_unique<loaded_kernel>(from, entry, on, first_shared_address);
}

launch_node::launch_node(const backend::held_launch& held) {
  const auto& code = *static_cast<const kernel_code*>(held.code);
  launch_shape shape{};
  std::memcpy(&shape, held.values.data(), sizeof shape);
  arguments_.reserve(code.parameters.size());
  auto* next = const_cast<std::byte*>(held.values.data()) + sizeof shape;
  for (const entry_parameter& parameter : code.parameters)
    arguments_.push_back(std::exchange(next, next + parameter.bytes));
  described = {code.function, shape.blocks, shape.threads, shape.shared_bytes, arguments_.data()};
}

kernel_graph::kernel_graph(const context& in, std::span<const backend::held_launch> launches)
    : in_(in), nodes_(launches.size()) {
  constexpr const char* doing = "making a graph";
  const driver_api& api = in.enter();
  check(api.create_graph(&graph_, 0), doing);
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const launch_node node(launches[i]);
    check(api.add_node(&nodes_[i], graph_, i > 0 ? &nodes_[i - 1] : nullptr, i > 0 ? 1 : 0,
                       &node.described),
          doing);
  }
  check(api.instantiate(&instance, graph_, 0), doing);
}

kernel_graph::~kernel_graph() {
  const driver_api& api = in_.enter();
  api.destroy_replay(instance);
  api.destroy_graph(graph_);
}

void kernel_graph::replace(std::size_t position, const backend::held_launch& launch) {
  const launch_node node(launch);
  check(in_.enter().replace_node(instance, nodes_[position], &node.described), "changing a graph");
}

} // namespace dcl::cuda_driver

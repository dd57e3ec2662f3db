// The layout of the variables that are not in global memory in the made-up address space.
#pragma once

#include "compiler/ptx/provenance.hpp"
#include "compiler/ptx/support.hpp"

namespace dcl::ptx {

/// One OpenCL object, and the made-up addresses that it stands for.
struct window {
  space in = space::local;
  /// A pointer, or for global tables a number.
  llvm::Value* base = nullptr;
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
  std::size_t alignment = 1;
  /// Whether an address of unknown origin may lie in it.
  bool is_exposed = false;

  [[nodiscard]] bool is_private() const { return in == space::local; }
  [[nodiscard]] bool is_writable() const { return in == space::local || in == space::shared; }
};

class window_layout {
public:
  window_layout(llvm::Function& kernel, const lifted_kernel& lifted, support& library)
      : kernel_(kernel), lifted_(lifted), library_(library), places_(lifted.objects.size()) {}

  /// Gives a window of its own to each frame that does not escape, so that it can become
  /// registers. Gives whether there were any.
  bool place_closed_frames(const provenance& origins);
  /// The frames among them share one window.
  void place_the_rest(const provenance& origins);

  /// Null for an object that has no place yet.
  [[nodiscard]] const window* window_of(std::size_t object) const;
  [[nodiscard]] const std::vector<window>& all() const { return windows_; }
  /// Replaces the placeholders of those that have a place.
  void fill_in_addresses();

private:
  struct place {
    std::size_t window = 0;
    std::uint64_t offset = 0;
  };

  [[nodiscard]] std::vector<std::size_t> unplaced() const;
  std::size_t add(window added);
  std::size_t add_private(llvm::Value* base, std::size_t bytes, std::size_t alignment);
  std::size_t add_variable(space in, std::uint64_t start, std::size_t bytes,
                           const std::vector<std::uint8_t>& values);
  std::size_t window_for(const memory_object& object);

  llvm::Function& kernel_;
  const lifted_kernel& lifted_;
  support& library_;
  std::vector<window> windows_;
  std::vector<std::optional<place>> places_;
  std::map<memory_object::home, std::size_t> common_;
  std::size_t shared_alignment_ = 16;
  std::uint64_t frames_end_ = made_up::frames;
  std::uint64_t constants_end_ = made_up::constant_arguments;
};

} // namespace dcl::ptx

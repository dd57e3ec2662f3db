// Runs a launch again in two parts, as two ranks would, to see whether its result depends on the
// cut.
#pragma once

#include "runtime/verify/checking_program.hpp"

namespace dcl {

class rehearsal {
public:
  struct difference {
    int parameter = 0;
    int64_t element = 0;
  };

  /// Before the launch: keeps a copy of each buffer that it may change. All four outlive it.
  rehearsal(checking_program& program, const command& current, worker& on, shadows& memory);

  /// After the launch, whose result it leaves as it is. The second part starts at this group.
  std::optional<difference> cut_at(int dimension, int64_t group);

private:
  /// For each of `changed_`.
  using contents = std::vector<std::vector<std::byte>>;

  [[nodiscard]] const cl::Buffer& memory_of(std::size_t place) const;
  [[nodiscard]] std::optional<reduction> reduction_of(std::size_t place) const;
  [[nodiscard]] contents read() const;
  void write(const contents& values);
  contents run(const contents& start, std::initializer_list<group_box> parts);
  [[nodiscard]] std::optional<int64_t> first_difference(std::size_t i, const contents& before,
                                                        const std::array<contents, 2>& apart,
                                                        const contents& together) const;

  checking_program& program_;
  const command& command_;
  worker& worker_;
  shadows& shadows_;
  /// Places among the kernel's pointers.
  std::vector<std::size_t> changed_;
};

} // namespace dcl

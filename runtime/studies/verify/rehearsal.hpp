// A rehearsal, which runs a launch again in two parts, as two ranks would, to see whether its
// result depends on the cut.
#pragma once

#include "runtime/studies/verify/checking_program.hpp"
#include "runtime/studies/verify/likeness.hpp"

namespace dcl::verify {

class rehearsal {
public:
  struct difference {
    int parameter = 0;
    /// Empty if one part waits for the other for ever.
    std::optional<int64_t> element;
  };

  /// Before the launch: keeps a copy of each buffer that it may change. All four outlive it.
  rehearsal(checking_program& program, const executor::invocation& current, executor::worker& on,
            shadows& memory);

  /// As in the launch's outcome.
  std::vector<double> greatest_reals;

  /// After the launch, whose result it leaves as it is.
  /// Each part gets its own copy only of the buffer of the pointer at `place`, which is the first
  /// that is passed it. So a difference is due to that buffer.
  std::optional<difference> cut_into(const stripes& cut, std::size_t place);

private:
  /// For each of `changed_`.
  using contents = std::vector<buffer_bytes>;
  using order = std::array<stripes_side, 2>;

  [[nodiscard]] backend::memory& memory_of(std::size_t place) const;
  [[nodiscard]] contents read() const;
  void write(std::size_t i, const buffer_bytes& values);
  void write(const contents& values);
  /// These two are empty if a part gave up waiting. `terms` gets what has been merged.
  std::optional<contents> run_together(const contents& before, const order& parts);
  std::optional<contents> run_apart(const contents& before, const order& parts,
                                    std::size_t kept_apart, contents& terms);
  /// The first of `together` has the same order of parts.
  std::optional<difference> compare(const contents& before, const order& parts,
                                    std::size_t kept_apart, const std::vector<contents>& together);

  checking_program& program_;
  const executor::invocation& invocation_;
  executor::worker& worker_;
  shadows& shadows_;
  /// Places among the kernel's pointers.
  std::vector<std::size_t> changed_;
};

} // namespace dcl::verify

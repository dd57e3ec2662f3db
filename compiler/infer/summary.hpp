// What a kernel does to its buffers, with nothing of LLVM left in it.
#pragma once

#include <memory>

#include "compiler/accesses/source_ir.hpp"
#include "compiler/infer/launches.hpp"

namespace dcl::infer {

struct access {
  enum class act : std::uint8_t { load, store, atomic };

  act does = act::load;
  /// The parameters that it may go through.
  std::vector<std::size_t> parameters;
  /// In bytes. It holds an `address` atom, unless the pointer could not be followed.
  poly address;
  wide bytes = 0;
  /// It happens just where all of these hold, in each pass of the loops round it.
  std::vector<poly> guards;
  /// The innermost of those, or -1.
  int loop = -1;
  /// Whether the group makes it together, so that the guards do not say who does.
  bool is_collective = false;
  bool is_volatile = false;
  /// For an atomic that only combines a value into memory.
  std::optional<reduction> combined{};
  scalar operand = scalar::u8;
  /// For an atomic exchange whose result is not used.
  bool only_stores = false;
  /// For a store of a value that all items agree on: a number that only stores of it have.
  std::optional<std::size_t> uniform_value{};
  /// "FILE:LINE", or "".
  std::string line{};

  // The rest is known only where uses are followed.
  struct use {
    /// In the load's own pass of the loops round it.
    poly condition;
    /// If not, the value is only tested, or kept in local or private memory.
    bool reaches_buffer = false;
    friend bool operator==(const use&, const use&) = default;
  };
  /// Some of the ways in which a plain load's value comes to matter.
  std::vector<use> uses{};
  /// Where a plain store does more than put back what it has loaded there.
  poly changes{};
};

/// A value that changes from pass to pass in some other way than by a fixed step.
struct carried_value {
  const atom* value;
  poly first;
  poly next;
};

struct loop_summary {
  int parent = -1;
  const atom* counter = nullptr;
  /// Just where all of these hold, a pass is followed by another.
  std::vector<poly> goes_on{};
  std::vector<carried_value> carried{};
  /// Of its variable in the source, or "".
  std::string name{};
};

struct kernel_summary {
  std::vector<access> accesses;
  /// A loop comes after those that it is in, and those that it follows.
  std::vector<loop_summary> loops;
  /// What every work-item divides by.
  std::vector<poly> divisors;
  /// These two are known only for a review. The first is as `accesses::pointers_that_end_loops`.
  std::set<std::size_t> loop_enders;
  bool prints = false;
  /// What the source calls the ids, or "".
  std::array<std::string, 3> item_names, group_names;

  [[nodiscard]] bool is_within(int inner, int outer) const;
  /// The loops in whose passes the value may differ, without those round them.
  [[nodiscard]] static std::set<int> loops_in(const poly& value);
  [[nodiscard]] bool changes_in(const poly& value, int loop) const;
};

/// What a summary has beyond the accesses.
enum class detail : std::uint8_t { none, uses, for_review };

/// A translated source as inference reads it: with its control flow as written, and without the
/// bodies of the support functions that are known by name.
accesses::source_ir readable_translation(const base::plain_source& translated);

/// Throws input_error or too_complex.
kernel_summary summarise(const accesses::source_ir& source, bool is_translated, launches& kernel,
                         detail wanted);

} // namespace dcl::infer

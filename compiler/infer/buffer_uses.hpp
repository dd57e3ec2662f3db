// The kinds of access that a kernel makes to each buffer, which decide the words of its clauses.
#pragma once

#include "compiler/infer/summary.hpp"

namespace dcl::infer {

/// The accesses to one buffer, through whichever pointers.
struct buffer_use {
  std::vector<const access*> accesses;
  /// Whether every access is to whole scalars of the buffer, or for stores whole elements.
  bool is_aligned = true;

  [[nodiscard]] bool only(access::act does) const;
  /// Whether all are atomics of one operator, whose results are not used.
  [[nodiscard]] bool is_reduced() const;
  /// As in `clause_standing`.
  [[nodiscard]] std::optional<scalar> reduced_as(const std::optional<type>& element) const;
  /// Whether all store one value, on which the work-items agree.
  [[nodiscard]] bool is_flagged() const;
  /// "" unless a group may act on what another has just done to the buffer. If the parts'
  /// stores are merged, an atomic exchange whose result is not used is one more store.
  [[nodiscard]] std::string why_groups_may_talk(const std::string& pointer, bool is_merged) const;
};

/// By `buffer_facts::alias`. Throws input_error if the kernel may write through a const pointer.
std::vector<buffer_use> uses_of_buffers(const kernel_summary& summary, const launches& kernel);

/// `reads` or `writes`, or "" for a pointer that is not used.
std::string plain_word_for(const kernel_summary& summary, std::size_t parameter);
std::string reduction_word(reduction combined);

/// The two arms of an `if` often make the same access, which then needs neither's condition.
std::vector<access> with_arms_joined(const std::vector<access>& all);

} // namespace dcl::infer

// The audit of a written meta-function, which finds for each pointer how far its clauses are
// proved, and which of their words the kernel's accesses bear out.
#pragma once

#include "compiler/infer/meta_function.hpp"
#include "compiler/infer/written_function.hpp"

namespace dcl::infer {

struct pointer_audit {
  /// Whether some load, or some store or atomic, is not proved to lie within the clauses.
  bool doubts_reads = false;
  bool doubts_writes = false;
  /// Whether the clauses are of no use, as where there are none, or they merge what cannot be
  /// merged.
  bool is_refuted = false;
  /// Whether ids and arguments alone decide what is touched, so that inference can name it closely.
  bool is_regular = true;
  /// The words that must change, by the old one.
  std::map<std::string, std::string> words{};
  /// These two are as in `clause_standing`.
  std::uint32_t store_bytes = 0;
  std::optional<scalar> reduced_as{};
  /// As `buffer_use::why_groups_may_talk`.
  std::string talk{};

  [[nodiscard]] bool is_in_doubt() const { return doubts_reads || doubts_writes; }
};

struct function_audit {
  /// By parameter.
  std::vector<pointer_audit> pointers;
  /// It has no clauses, but only the assumptions that the proofs rest on.
  inferred_function fallback;
};

/// `dropped` are the pointers whose clauses will go, along with their reads of index buffers. A
/// proof that runs out of budget leaves a doubt.
function_audit audit(const kernel_summary& summary, const written_function& written,
                     launches& kernel, const std::set<std::size_t>& dropped);

} // namespace dcl::infer

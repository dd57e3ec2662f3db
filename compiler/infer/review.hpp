// The review of a written meta-function, which decides for each pointer whether its clauses stand
// as they are, are guarded, or give way to the inferred ones.
#pragma once

#include "compiler/infer/audit.hpp"
#include "compiler/infer/inference.hpp"

namespace dcl::infer {

/// What can take the place of one pointer's written clauses.
struct replacement {
  std::string statements;
  /// Why they name far more than is touched, or "".
  std::string why_wide{};
};

struct review_inputs {
  const kernel_summary& summary;
  const written_function& written;
  launches& kernel;
  /// The pointers whose clauses a witness has shown to be too narrow.
  std::set<std::size_t> refuted;
  /// The pointers whose accesses can all be guarded.
  std::set<std::size_t> guardable;
  std::function<const replacement&(std::size_t)> replacement_for;
};

reviewed_kernel review_of(const review_inputs& given);

/// Only fills in the pointers that are neither mentioned nor `unused`.
reviewed_kernel completion_of(const review_inputs& given, const std::set<std::string>& unused);

/// For a kernel that cannot be analysed: it may do anything that its pointers' types allow.
kernel_summary unknown_accesses(const kernel_description& kernel);

} // namespace dcl::infer

// A job's fingerprint, which tells whether a checkpoint belongs to it.
#pragma once

#include "dcl/plan/description.hpp"
#include "runtime/files/checkpoint/record.hpp"
#include "runtime/files/inputs/inputs.hpp"

namespace dcl::checkpoint {

/// Collective. The ranks read all of the inputs between them.
job_identity identify(comm::network& ranks, const job_description& job, const inputs::inputs& files,
                      const std::vector<output::parameter_value>& parameters);

struct identity_changes {
  /// One phrase for each change that rules the checkpoint out.
  std::vector<std::string> refusals;
  /// The loops whose bounds have been raised, each with a parameter that did it.
  std::map<int, std::string> raised;
};

identity_changes changes_between(const job_identity& saved, const job_identity& now,
                                 const job_description& job);

} // namespace dcl::checkpoint

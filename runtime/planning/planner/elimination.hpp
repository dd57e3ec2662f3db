// Block-cyclic cuts for eliminations, such as LU. Each pass of one updates the rows below a pivot,
// so slabs would leave the first workers idle, or else hand every finished row to the first. Its
// matrix is instead dealt round the workers in blocks of rows, which stay where they are.
#pragma once

#include "runtime/planning/planner/job_state.hpp"

namespace dcl::planner {

/// Element `e` of the buffer belongs to worker `e / block`, modulo their number.
struct dealt_matrix {
  buffer_id buffer{};
  int64_t block = 0;
  /// The dimension along which some of the launch's work-groups lie in two blocks.
  std::optional<int> straddled{};
};

/// The matrix that the launch updates below a pivot row of its own. It keeps the blocks that it has
/// been dealt in. The kernel's state learns whether its launches really shrink.
std::optional<dealt_matrix> eliminated_matrix(job_state& job, const launch_request& request,
                                              const std::vector<buffer_use>& uses);

/// One of the launch's buffers that an elimination under way has dealt out.
std::optional<dealt_matrix> dealt_matrix_among(const job_state& job,
                                               const std::vector<buffer_use>& uses);

/// The cut that runs each group where its rows belong. There is none if all lie in one block.
std::optional<cut> block_cyclic_cut(const job_state& job, const launch_request& request,
                                    const std::vector<buffer_use>& uses, dealt_matrix matrix);

/// What a pass reads of the pivot's block and leaves as it is, with the worker whose block that is.
/// Once that worker owns it, the others can let it go.
std::pair<worker_id, regions::region> finished_rows(const job_state& job, const buffer_use& use,
                                                    const distribution& needs, dealt_matrix matrix);

} // namespace dcl::planner

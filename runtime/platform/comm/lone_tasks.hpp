// A launcher and an MPI that do not understand one another start every task as rank 0 of 1. Each
// would then run the whole job, on the same files.
#pragma once

#include <string>

namespace dcl::comm {

/// Once MPI has started. Throws input_error if this process is such a task.
void refuse_lone_task();

/// How to start this program so that its MPI finds the other ranks. It makes no call of MPI.
std::string launcher_advice();

} // namespace dcl::comm

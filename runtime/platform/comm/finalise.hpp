// The call of `MPI_Finalize` by a rank whose job ends early, which must not hang.
#pragma once

namespace dcl::comm {

/// Every process of MPI_COMM_WORLD calls this. Hydra and Slurm's PMIx plugin kill the other ranks
/// when one leaves without MPI_Finalize, and then report that in place of the job's exit code.
///
/// A job that has failed may have transfers under way and files open. So if finalising hangs or
/// crashes, the process still exits with the code, and says nothing more.
[[noreturn]] void finalise_and_exit(int code);

} // namespace dcl::comm

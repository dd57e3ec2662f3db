// The checks that end the job when MPI reports an error. Boost.MPI makes errors return, and so may
// a host program, and a request that has failed then tests as done.
#pragma once

#include <mpi.h>

#include <boost/mpi/exception.hpp>
#include <span>

namespace dcl::comm {

/// It throws nothing, so that no handler on the way can take the error for one to recover from.
/// `doing` is as in "sending a message".
[[noreturn]] void end_for_mpi_error(int code, const char* doing);

/// Every call of MPI hands its result to this.
inline void check_mpi(int code, const char* doing) {
  if (code != MPI_SUCCESS) end_for_mpi_error(code, doing);
}

/// The same for the calls of Boost.MPI in `work`.
template <typename Work>
auto checking_mpi(const char* doing, Work work) try {
  return work();
} catch (const boost::mpi::exception& error) {
  end_for_mpi_error(error.result_code(), doing);
}

/// Whether the request has ended.
bool test_request(MPI_Request& request, const char* doing, MPI_Status* status = MPI_STATUS_IGNORE);
/// Whether they all have.
bool test_requests(std::span<MPI_Request> requests, const char* doing);

/// `data` must outlast the process's use of MPI.
void send_and_forget(std::span<const std::byte> data, int to, int tag, MPI_Comm ranks,
                     const char* doing);

MPI_Comm duplicate_of(int communicator);

} // namespace dcl::comm

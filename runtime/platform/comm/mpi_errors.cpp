#include "runtime/platform/comm/mpi_errors.hpp"

#include <fmt/format.h>

#include <array>
#include <vector>

#include "core/errors.hpp"
#include "runtime/platform/comm/failure_channel.hpp"

namespace dcl::comm {

void end_for_mpi_error(int code, const char* doing) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  int rank = 0;
  int has_started = 0;
  MPI_Initialized(&has_started);
  if (has_started != 0) {
    MPI_Error_string(code, text.data(), &length);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  }
  failure_channel::end_process(describe_failure(run_error(fmt::format(
      "MPI failed on rank {} while {}: {} (error {})", rank, doing, text.data(), code))));
}

bool test_request(MPI_Request& request, const char* doing, MPI_Status* status) {
  int ended = 0;
  check_mpi(MPI_Test(&request, &ended, status), doing);
  return ended != 0;
}

bool test_requests(std::span<MPI_Request> requests, const char* doing) {
  if (requests.empty()) return true;
  // One thread makes every call of MPI.
  static std::vector<MPI_Status> statuses;
  if (statuses.size() < requests.size()) statuses.resize(requests.size());
  int ended = 0;
  const int code =
      MPI_Testall(static_cast<int>(requests.size()), requests.data(), &ended, statuses.data());
  for (std::size_t i = 0; code == MPI_ERR_IN_STATUS && i < requests.size(); ++i) {
    if (statuses[i].MPI_ERROR != MPI_ERR_PENDING) check_mpi(statuses[i].MPI_ERROR, doing);
  }
  check_mpi(code, doing);
  return ended != 0;
}

void send_and_forget(std::span<const std::byte> data, int to, int tag, MPI_Comm ranks,
                     const char* doing) {
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(
      MPI_Isend(data.data(), static_cast<int>(data.size()), MPI_BYTE, to, tag, ranks, &request),
      doing);
  check_mpi(MPI_Request_free(&request), doing);
}

MPI_Comm duplicate_of(int communicator) {
  MPI_Comm made = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(MPI_Comm_f2c(communicator), &made), "making a communicator");
  return made;
}

} // namespace dcl::comm

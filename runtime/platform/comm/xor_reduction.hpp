// A reduction that combines words from all ranks, each of which gives its own whenever it is ready.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/platform/comm/mpi_errors.hpp"
#include "runtime/platform/comm/network.hpp"

namespace dcl::comm {

class xor_reduction {
public:
  /// Collective.
  explicit xor_reduction(network& ranks) {
    ranks.barrier();
    channel_ = duplicate_of(ranks.communicator());
  }

  /// The one before must have ended. Every rank gives as many words.
  void give(std::vector<std::uint32_t> own) {
    words_ = std::move(own);
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, words_.data(), static_cast<int>(words_.size()),
                             MPI_UINT32_T, MPI_BXOR, channel_, &request_),
              doing);
  }

  /// The exclusive or of all ranks' words, or null until all have given theirs.
  const std::vector<std::uint32_t>* result() {
    return test_request(request_, doing) ? &words_ : nullptr;
  }

private:
  static constexpr const char* doing = "combining checksums";

  MPI_Comm channel_ = MPI_COMM_NULL;
  MPI_Request request_ = MPI_REQUEST_NULL;
  std::vector<std::uint32_t> words_;
};

} // namespace dcl::comm

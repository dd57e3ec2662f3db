// Combines words from all ranks, each of which gives its own whenever it is ready.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <vector>

#include "runtime/network/network.hpp"

namespace dcl {

class tally {
public:
  /// Collective.
  explicit tally(network& ranks) {
    ranks.barrier();
    MPI_Comm_dup(MPI_Comm_f2c(ranks.communicator()), &channel_);
  }

  /// The one before must have ended. Every rank gives as many words.
  void give(std::vector<std::uint32_t> own) {
    words_ = std::move(own);
    MPI_Iallreduce(MPI_IN_PLACE, words_.data(), static_cast<int>(words_.size()), MPI_UINT32_T,
                   MPI_BXOR, channel_, &request_);
  }

  /// The exclusive or of all ranks' words, or null until all have given theirs.
  const std::vector<std::uint32_t>* result() {
    int ended = 0;
    MPI_Test(&request_, &ended, MPI_STATUS_IGNORE);
    return ended != 0 ? &words_ : nullptr;
  }

private:
  MPI_Comm channel_ = MPI_COMM_NULL;
  MPI_Request request_ = MPI_REQUEST_NULL;
  std::vector<std::uint32_t> words_;
};

} // namespace dcl

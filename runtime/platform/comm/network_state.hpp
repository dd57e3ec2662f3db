// What the network keeps of MPI's. Only the network includes this.
#pragma once

#include <boost/mpi/environment.hpp>
#include <deque>

#include "runtime/platform/comm/failure_channel.hpp"
#include "runtime/platform/comm/mpi_errors.hpp"
#include "runtime/platform/comm/mpi_types.hpp"
#include "runtime/platform/comm/network.hpp"

namespace dcl::comm {

constexpr const char* in_collective = "in a collective call";

struct network::state {
  /// One side of a collective call, by rank. MPI reads it until the call has ended.
  struct table {
    std::vector<int> counts;
    std::vector<int> offsets;
    std::vector<MPI_Datatype> types;
  };

  static boost::mpi::communicator ranks_on_node(const boost::mpi::communicator& world) {
    MPI_Comm node = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node),
              "finding the ranks of a node");
    return {node, boost::mpi::comm_take_ownership};
  }

  /// It counts in `unit` bytes.
  const table& table_of(std::span<const regions::stretch> shares, std::size_t unit = 1);

  /// Combines all ranks' values in place.
  void all_reduce(network& ranks, std::span<std::int64_t> values, MPI_Op operation);

  explicit state(MPI_Comm ranks) : world(ranks, boost::mpi::comm_duplicate) {}

  /// Null if MPI is another's to end. It is set last: destroyed by an exception, it would end the
  /// job with no message.
  std::unique_ptr<boost::mpi::environment> environment;
  boost::mpi::communicator world;
  boost::mpi::communicator node = ranks_on_node(world);
  /// A rank may start an exchange a step early, and so out of order with the calls on `world`.
  boost::mpi::communicator exchanges{world, boost::mpi::comm_duplicate};
  failure_channel failures{world};
  /// Plain requests, since Boost.MPI allocates for each of its own.
  std::vector<MPI_Request> requests;
  std::deque<table> tables;
  std::size_t tables_in_use = 0;
  /// What MPI reads and writes in a call that every rank makes. Another rank's failure unwinds the
  /// caller's stack while the call is under way, so none of this may lie there.
  struct {
    std::vector<std::int64_t> numbers;
    std::vector<std::int64_t> running_sum;
    std::vector<std::string> outgoing;
    std::vector<std::string> incoming;
    table placement;
  } operands;
};

} // namespace dcl::comm

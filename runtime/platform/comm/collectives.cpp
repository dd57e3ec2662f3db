// The exchanges that go through MPI's collective calls.
#include <algorithm>
#include <numeric>

#include "core/scalars.hpp"
#include "runtime/platform/comm/network_state.hpp"

namespace dcl::comm {
namespace {

std::size_t bytes_in(std::span<const regions::stretch> shares) {
  return std::accumulate(
      shares.begin(), shares.end(), std::size_t{0},
      [](std::size_t sum, const regions::stretch& next) { return sum + next.bytes; });
}

} // namespace

const network::state::table& network::state::table_of(std::span<const regions::stretch> shares,
                                                      std::size_t unit) {
  if (tables_in_use == tables.size()) tables.emplace_back();
  table& made = tables[tables_in_use++];
  made.counts.clear();
  made.offsets.clear();
  made.types.clear();
  for (const regions::stretch& share : shares) {
    made.counts.push_back(share.strides ? 1 : static_cast<int>(share.bytes / unit));
    made.offsets.push_back(static_cast<int>(share.offset / unit));
    made.types.push_back(share.strides ? mpi_type_of(*share.strides) : MPI_BYTE);
  }
  return made;
}

void network::start_broadcast(int root, std::byte* data, std::size_t bytes) {
  recorded.transfer_started("broadcast", -1, bytes);
  check_mpi(MPI_Ibcast(data, static_cast<int>(bytes), MPI_BYTE, root, state_->exchanges,
                       &state_->requests.emplace_back()),
            in_collective);
}

void network::start_all_gather(std::byte* data, std::span<const regions::stretch> shares) {
  recorded.transfer_started("all-gather", -1, bytes_in(shares));
  const std::size_t each = shares.front().bytes;
  if (std::ranges::all_of(shares,
                          [&](const regions::stretch& next) { return next.bytes == each; })) {
    check_mpi(MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, data, static_cast<int>(each), MPI_BYTE,
                             state_->exchanges, &state_->requests.emplace_back()),
              in_collective);
    return;
  }
  const state::table& all = state_->table_of(shares);
  check_mpi(MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, data, all.counts.data(), all.offsets.data(),
                            MPI_BYTE, state_->exchanges, &state_->requests.emplace_back()),
            in_collective);
}

void network::start_all_to_all(const std::byte* from, std::span<const regions::stretch> sent,
                               std::byte* to, std::span<const regions::stretch> received) {
  recorded.transfer_started("all-to-all", -1, bytes_in(sent));
  const state::table& out = state_->table_of(sent);
  const state::table& in = state_->table_of(received);
  check_mpi(MPI_Ialltoallw(from, out.counts.data(), out.offsets.data(), out.types.data(), to,
                           in.counts.data(), in.offsets.data(), in.types.data(), state_->exchanges,
                           &state_->requests.emplace_back()),
            in_collective);
}

void network::start_reduction(const std::byte* contributions,
                              std::span<const regions::stretch> shares, std::byte* total,
                              scalar component, reduction combined) {
  recorded.transfer_started("reduction", -1, bytes_in(shares));
  check_mpi(MPI_Ireduce_scatter(contributions, total,
                                state_->table_of(shares, bytes_of(component)).counts.data(),
                                mpi_type_of(component, combined), mpi_operation_of(combined),
                                state_->exchanges, &state_->requests.emplace_back()),
            in_collective);
}

std::span<const std::int64_t> network::start_sum(std::span<const std::int64_t> values) {
  std::vector<std::int64_t>& totals = state_->operands.running_sum;
  totals.assign(values.begin(), values.end());
  check_mpi(
      MPI_Iallreduce(MPI_IN_PLACE, totals.data(), static_cast<int>(totals.size()), MPI_INT64_T,
                     MPI_SUM, state_->exchanges, &state_->requests.emplace_back()),
      in_collective);
  return totals;
}

} // namespace dcl::comm

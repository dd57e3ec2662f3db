#include "runtime/execution/executor/routes.hpp"

#include <numeric>

#include "runtime/execution/executor/worker.hpp"

namespace dcl::executor {
namespace {

using commands::route;
using known_pattern = std::vector<std::uint32_t>;

constexpr std::size_t short_pattern_bytes = 1 << 10;
/// MPI sends a long message by other means than a short one.
constexpr std::size_t long_pattern_bytes = 1 << 19;

known_pattern pattern_of(worker_id sender, std::size_t bytes) {
  known_pattern words(bytes / sizeof(std::uint32_t));
  std::iota(words.begin(), words.end(),
            0x9E3779B9U * static_cast<std::uint32_t>(index_of(sender) + 1));
  return words;
}

bool holds_pattern(device::device_context& on, const backend::memory& held, worker_id sender,
                   std::size_t bytes) {
  known_pattern found(bytes / sizeof(std::uint32_t));
  on.read(std::as_writable_bytes(std::span(found)), held);
  return found == pattern_of(sender, bytes);
}

class route_trial {
public:
  route_trial(comm::transport& ranks, const device_table& table, const worker_list& workers,
              std::deque<peer_link>& links)
      : ranks_(ranks), table_(table), workers_(workers), links_(links), near_(workers.size()) {
    for (std::size_t own = 0; own < workers.size(); ++own) {
      const device_table::entry& self = entry_of(table.local[own]);
      for (int other = 0; other < std::ssize(table.entries) && self.shares_memory; ++other) {
        const device_table::entry& peer = table.entries[other];
        if (worker_id{other} == table.local[own] || !peer.shares_memory || peer.node != self.node)
          continue;
        near_[own].push_back({worker_id{other}, peer.rank,
                              commands::channel_between(self.local_id, peer.local_id),
                              commands::channel_between(peer.local_id, self.local_id)});
      }
    }
  }

  void try_peers() {
    for (std::size_t own = 0; own < near_.size(); ++own) {
      if (!near_[own].empty()) attempt([&] { links_[own].share(); });
    }
    if (!holds_on_all_ranks(peer_fault.empty())) return;
    offer_patterns();
    std::vector<std::vector<std::byte>> verdicts = take_patterns();
    // A pair needs both directions, so each end hears the other's verdict.
    std::vector<std::vector<std::byte>> theirs = verdicts;
    for_each_pair([&](std::size_t own, std::size_t i, const commands::peer_end& peer) {
      ranks_.send(peer.rank, peer.channel_to, &verdicts[own][i], 1, nullptr);
      ranks_.receive(peer.rank, peer.channel_from, &theirs[own][i], 1, nullptr);
    });
    ranks_.wait();
    for_each_pair([&](std::size_t own, std::size_t i, const commands::peer_end& peer) {
      if ((verdicts[own][i] & theirs[own][i]) != std::byte{0})
        found.peers.emplace(table_.local[own], peer.worker);
    });
  }

  /// Returns why the route cannot be taken, or "".
  std::string try_device_mpi() {
    if (!holds_on_all_ranks(workers_.size() == 1 && entry_of(table_.local[0]).shares_memory))
      return "a rank has several devices, or one that CUDA does not drive";
    if (!holds_on_all_ranks(ranks_.takes_device_memory())) return "MPI is not GPU-aware";
    found.has_device_mpi = holds_on_all_ranks(goes_round_the_ring(short_pattern_bytes)) &&
                           holds_on_all_ranks(goes_round_the_ring(long_pattern_bytes));
    return found.has_device_mpi ? "" : "MPI has spoilt a message between GPUs";
  }

  bool holds_on_all_ranks(bool holds) {
    std::array<int64_t, 1> least{holds ? 1 : 0};
    ranks_.least(least);
    return least[0] != 0;
  }

  agreed_routes found;
  /// The first reason why one of the rank's workers cannot reach a neighbour, or "".
  std::string peer_fault;

private:
  [[nodiscard]] const device_table::entry& entry_of(worker_id worker) const {
    return table_.entries[index_of(worker)];
  }

  template <typename Visit>
  void for_each_pair(Visit visit) {
    for (std::size_t own = 0; own < near_.size(); ++own) {
      for (std::size_t i = 0; i < near_[own].size(); ++i) visit(own, i, near_[own][i]);
    }
  }

  template <typename Work>
  bool attempt(Work work) try {
    work();
    return true;
  } catch (const run_error& refusal) {
    if (peer_fault.empty()) peer_fault = first_line_of(refusal);
    return false;
  }

  /// Each worker sends its pattern to the next.
  bool goes_round_the_ring(std::size_t bytes) {
    device::device_context& on = workers_.front()->device;
    const int count = static_cast<int>(table_.entries.size());
    const auto own = static_cast<int>(index_of(table_.local[0]));
    const worker_id sender{(own + count - 1) % count};
    const known_pattern pattern = pattern_of(table_.local[0], bytes);
    const backend::memory_ptr sent = on.allocate(bytes, pattern.data());
    const backend::memory_ptr received = on.allocate(bytes, pattern.data());
    ranks_.receive(entry_of(sender).rank, 0, received->address(), bytes, nullptr);
    ranks_.send(table_.entries[(own + 1) % count].rank, 0, sent->address(), bytes, nullptr);
    ranks_.wait();
    return holds_pattern(on, *received, sender, bytes);
  }

  /// Jobs take their messages both with copies and with kernels, so each takes half.
  void take_pattern(std::size_t own, std::size_t offer, worker_id sender) {
    constexpr std::size_t half = short_pattern_bytes / 2;
    device::device_context& on = workers_[own]->device;
    const std::vector<std::byte> zeros(short_pattern_bytes);
    const backend::memory_ptr taken = on.allocate(zeros.size(), zeros.data());
    const backend::kernel_ptr copier = on.load(backend::copying_kernel{});
    links_[own].accept(commands::stream_id::compute, offer);
    const backend::memory& offered = links_[own].accepted().memory;
    backend::set_arguments(*copier, *taken, offered);
    on.stream().launch(*copier, {.items = {half / sizeof(int64_t), 1, 1}}, nullptr);
    on.stream().copy(*taken, half, offered, half, half);
    if (!holds_pattern(on, *taken, sender, short_pattern_bytes))
      throw run_error("a copy between two GPUs has spoilt its bytes");
  }

  void offer_patterns() {
    for (std::size_t own = 0; own < near_.size(); ++own) {
      if (near_[own].empty()) continue;
      const known_pattern pattern = pattern_of(table_.local[own], short_pattern_bytes);
      links_[own].claim_outbox(short_pattern_bytes);
      workers_[own]->device.write(links_[own].outbox(), 0, std::as_bytes(std::span(pattern)));
      commands::offer offered;
      for (const commands::peer_end& peer : near_[own]) offered.messages.push_back({peer});
      links_[own].offer(offered);
      links_[own].expect_offers({near_[own]});
    }
    ranks_.wait();
  }

  /// Gives a byte for each pair, which is not 0 if the pattern has come.
  std::vector<std::vector<std::byte>> take_patterns() {
    std::vector<std::vector<std::byte>> verdicts(near_.size());
    for_each_pair([&](std::size_t own, std::size_t i, const commands::peer_end& peer) {
      verdicts[own].push_back(
          static_cast<std::byte>(attempt([&] { take_pattern(own, i, peer.worker); })));
    });
    // Exchanging verdicts takes the place of receipts, which a failed pair could not wait for.
    for (peer_link& link : links_) link.forget_round();
    return verdicts;
  }

  comm::transport& ranks_;
  const device_table& table_;
  const worker_list& workers_;
  std::deque<peer_link>& links_;
  /// By local id, the workers of the node that may share memory with that one.
  std::vector<std::vector<commands::peer_end>> near_;
};

/// Every rank calls this. `has_others` says whether some of its routes are not `peer`.
std::vector<std::string> names_in_use(comm::transport& ranks, const device_table& table,
                                      const agreed_routes& found, bool has_others) {
  const auto any_device = [&](bool is_addressable) {
    return has_others && !found.has_device_mpi &&
           std::ranges::any_of(table.devices, [&](const backend::device_info& on) {
             return on.can.host_addressable == is_addressable;
           });
  };
  const std::array<std::pair<const char*, bool>, 4> used{
      {{"in place", any_device(true)},
       {"mpi", has_others && found.has_device_mpi},
       {"peer", !found.peers.empty()},
       {"staged", any_device(false)}}};
  std::array<int64_t, used.size()> is_unused{};
  std::ranges::transform(used, is_unused.begin(),
                         [](const auto& one) { return one.second ? 0 : 1; });
  ranks.least(is_unused);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (is_unused[i] == 0) names.emplace_back(used[i].first);
  }
  return names;
}

} // namespace

agreed_routes agree_on_routes(comm::transport& ranks, const device_table& table,
                              const worker_list& workers, std::deque<peer_link>& links,
                              std::optional<route> wanted) {
  if (table.entries.size() == 1) return {};
  route_trial trial(ranks, table, workers, links);
  agreed_routes& found = trial.found;
  const bool has_choice =
      wanted != route::host &&
      std::ranges::count(table.entries, true, &device_table::entry::shares_memory) > 1;
  if (has_choice && wanted != route::device_mpi) trial.try_peers();
  for (std::size_t own = 0; own < workers.size(); ++own) {
    if (!wanted && table.devices[own].sharers > std::ssize(workers))
      links[own].offer_only_when_packed();
  }
  const bool has_only_peers = found.peers.size() == workers.size() * (table.entries.size() - 1);
  found.all_are_peers = has_choice && trial.holds_on_all_ranks(has_only_peers);
  const std::string mpi_fault = has_choice && !found.all_are_peers ? trial.try_device_mpi() : "";

  const char* instead = found.has_device_mpi ? "MPI" : "the host";
  if (!trial.peer_fault.empty()) {
    found.note = fmt::format("some GPUs of a node exchange data through {}, since {}", instead,
                             trial.peer_fault);
  } else if (!mpi_fault.empty() &&
             (wanted || table.entries.front().node != table.entries.back().node)) {
    found.note = fmt::format("messages {}go through the host, since {}",
                             wanted == route::device_mpi ? "" : "between nodes ", mpi_fault);
  }

  found.names = names_in_use(ranks, table, found, !has_only_peers);
  return std::move(found);
}

} // namespace dcl::executor

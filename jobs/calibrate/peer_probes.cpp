// Measures the peer route, by the commands that a job's exchanges take.
#include "jobs/calibrate/probes.hpp"
#include "runtime/execution/executor/routes.hpp"
#include "runtime/execution/executor/worker.hpp"

namespace dcl::calibrate {
namespace {

/// Both ways at once, as halos go.
double seconds_to_exchange(comm::network& ranks, executor::worker& on, executor::peer_link& link,
                           const commands::peer_end& partner, std::size_t bytes) {
  constexpr int repeats = 20;
  constexpr commands::stream_id stream = commands::stream_id::compute;
  const backend::memory_ptr taken = on.device.allocate(bytes);
  const auto exchanges = [&] {
    for (int i = 0; i < repeats; ++i) {
      link.claim_outbox(bytes);
      link.offer({{{partner, 0, bytes}}});
      link.expect_offers({{partner}});
      ranks.wait();
      link.accept(stream, 0);
      on.device.copy(stream, {*taken}, link.accepted(), bytes);
      link.exchange_receipts(stream);
      ranks.wait();
    }
    on.device.finish();
  };
  return median_seconds(5, exchanges) / repeats;
}

} // namespace

void measure_routes(comm::network& ranks, const executor::device_table& table,
                    forecast::machine& into) {
  if (std::ranges::count(table.entries, true, &executor::device_table::entry::shares_memory) == 0)
    return;
  into.is_gpu_aware = ranks.takes_device_memory();
  executor::worker_list workers;
  std::deque<executor::peer_link> links;
  for (const backend::device_info& described : table.devices) {
    workers.push_back(std::make_unique<executor::worker>(
        described, planner::memory_limits{}, ranks.recorded, static_cast<int>(workers.size())));
    links.emplace_back(workers.back()->device, ranks);
  }
  const executor::agreed_routes routes =
      agree_on_routes(ranks, table, workers, links, std::nullopt);

  // The first workers of the first two ranks take part.
  const auto second =
      std::ranges::find_if(table.entries, [](const auto& of) { return of.rank != 0; });
  const worker_id other{ranks.rank() == 0 ? static_cast<int>(second - table.entries.begin()) : 0};
  if (second != table.entries.end() && (ranks.rank() == 0 || ranks.rank() == second->rank) &&
      routes.between(table.local.front(), other) == commands::route::peer) {
    const commands::peer_end partner{other, table.entries[index_of(other)].rank};
    const auto seconds_for_bytes = [&](std::size_t bytes) {
      return seconds_to_exchange(ranks, *workers.front(), links.front(), partner, bytes);
    };
    constexpr std::size_t many_bytes = std::size_t{1} << 26;
    const double latency = seconds_for_bytes(8);
    const double seconds = seconds_for_bytes(many_bytes);
    into.between_gpus = {latency, into.device.launch_seconds,
                         many_bytes / std::max(seconds - latency, seconds / 8), std::nullopt};
  }
  for (executor::peer_link& link : links) link.close();
  rest_until_all_are_here(ranks);
}

} // namespace dcl::calibrate

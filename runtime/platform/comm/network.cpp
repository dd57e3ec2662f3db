#include "runtime/platform/comm/network.hpp"

#include <dlfcn.h>

#include <boost/mpi/collectives/all_gather.hpp>
#include <boost/mpi/collectives/broadcast.hpp>
#include <boost/mpi/collectives/gather.hpp>
#include <boost/serialization/string.hpp>
#include <cstdlib>
#include <thread>
#include <utility>

#include "core/errors.hpp"
#include "core/launcher_variables.hpp"
#include "runtime/planning/commands/target.hpp"
#include "runtime/platform/comm/lone_tasks.hpp"
#include "runtime/platform/comm/mpi_tuning.hpp"
#include "runtime/platform/comm/network_state.hpp"
#include "runtime/platform/trace/whereabouts.hpp"

namespace dcl::comm {
namespace {

namespace mpi = boost::mpi;
using commands::largest_message;

constexpr const char* starting = "starting";
constexpr const char* awaiting_messages = "waiting for messages";

/// `name` is the wait's on the timeline.
template <typename Condition>
void poll_until(network& ranks, std::string_view name, Condition has_ended) {
  if (has_ended()) return trace::own_whereabouts->note_progress();
  const trace::instant since = trace::clock_now();
  for (unsigned tries = 1; !has_ended(); ++tries) {
    if (tries % 16 != 0) continue;
    ranks.poll();
    if (ranks.on_wait) ranks.on_wait(since, false);
    // The rank that is awaited may need this core.
    std::this_thread::yield();
  }
  trace::own_whereabouts->note_progress();
  if (ranks.on_wait) ranks.on_wait(since, true);
  ranks.recorded.waited(name, since);
}

/// Starts a collective call with `start(request)`, and waits for that alone.
template <typename Start>
void together(network& ranks, std::string_view name, Start start) {
  if (ranks.size() == 1) return trace::own_whereabouts->note_progress();
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(start(&request), in_collective);
  poll_until(ranks, name, [&] { return test_request(request, in_collective); });
}

} // namespace

network::network() {
  configure_mpi();
  // An MPI that starts alone may set these variables itself.
  const bool is_first_task = rank_by_environment() == 0;
  trace::own_whereabouts->is_starting_mpi = true;
  // An OpenCL driver has threads of its own.
  auto started = checking_mpi(
      starting, [] { return std::make_unique<mpi::environment>(mpi::threading::funneled); });
  state_ = checking_mpi(starting, [] { return std::make_unique<state>(MPI_COMM_WORLD); });
  state_->environment = std::move(started);
  rank_ = state_->world.rank();
  size_ = state_->world.size();
  trace::own_whereabouts->is_starting_mpi = false;
  try {
    refuse_lone_task();
  } catch (const input_error& error) {
    if (is_first_task) end_job(describe_failure(error));
    // The launcher may kill the first task as soon as another has failed.
    std::this_thread::sleep_for(std::chrono::seconds(2));
    end_job({error.code, ""});
  }
}

network::network(int communicator, std::size_t most_events)
    : state_(checking_mpi(starting,
                          [&] { return std::make_unique<state>(MPI_Comm_f2c(communicator)); })),
      rank_(state_->world.rank()),
      size_(state_->world.size()) {
  recorded.want_timeline(most_events);
}

/// Without the barrier, a rank that failed while tidying up would find the others already inside
/// MPI_Finalize, where they hear no report and where an abort can hang the launcher.
network::~network() {
  if (!state_->failures.is_oldest() || std::uncaught_exceptions() > 0) return;
  on_poll = nullptr;
  on_wait = nullptr;
  try {
    barrier();
  } catch (const peer_failure& other) {
    end_job(other.reported);
  }
  if (state_->environment) send_without_delay();
}

int network::communicator() const { return MPI_Comm_c2f(state_->world); }

int network::rank_on_node() const { return state_->node.rank(); }
int network::size_of_node() const { return state_->node.size(); }

void network::send(int to, int channel, const std::byte* data, std::size_t bytes,
                   const regions::selection* strides) {
  recorded.transfer_started("send", to, bytes);
  if (strides != nullptr) {
    check_mpi(MPI_Isend(data, 1, mpi_type_of(*strides), to, channel, state_->world,
                        &state_->requests.emplace_back()),
              "sending a message");
    return;
  }
  for (std::size_t at = 0; at < bytes; at += largest_message) {
    check_mpi(MPI_Isend(data + at, static_cast<int>(std::min(largest_message, bytes - at)),
                        MPI_BYTE, to, channel, state_->world, &state_->requests.emplace_back()),
              "sending a message");
  }
}

network::ticket network::receive(int from, int channel, std::byte* data, std::size_t bytes,
                                 const regions::selection* strides) {
  recorded.transfer_started("receive", from, bytes);
  if (strides != nullptr)
    check_mpi(MPI_Irecv(data, 1, mpi_type_of(*strides), from, channel, state_->world,
                        &state_->requests.emplace_back()),
              "receiving a message");
  for (std::size_t at = 0; at < bytes && strides == nullptr; at += largest_message) {
    check_mpi(MPI_Irecv(data + at, static_cast<int>(std::min(largest_message, bytes - at)),
                        MPI_BYTE, from, channel, state_->world, &state_->requests.emplace_back()),
              "receiving a message");
  }
  return ticket{state_->requests.size()};
}

/// A trial would crash an MPI that is not GPU-aware, and mpi.h does not say what a run has enabled.
bool network::takes_device_memory() const {
  // Open MPI 4 answers the query by how it was built, even where a run has turned that off.
  const auto* is_on = static_cast<const bool*>(dlsym(RTLD_DEFAULT, "opal_cuda_support"));
  if (is_on != nullptr && !*is_on && dlsym(RTLD_DEFAULT, "opal_accelerator") == nullptr)
    return false;
  if (void* query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"))
    return reinterpret_cast<int (*)()>(query)() != 0;
  // Cray's MPI has only this switch.
  const char* enabled = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  return enabled != nullptr && std::string_view(enabled) == "1" &&
         std::string_view(version.data()).find("CRAY MPICH") != std::string_view::npos;
}

void network::wait_for(ticket last) {
  std::vector<MPI_Request>& requests = state_->requests;
  const std::span awaited(requests.data(),
                          std::min(static_cast<std::size_t>(last), requests.size()));
  poll_until(*this, "wait for messages", [&] { return test_requests(awaited, awaiting_messages); });
}

bool network::done() {
  std::vector<MPI_Request>& requests = state_->requests;
  if (!test_requests(requests, awaiting_messages)) return false;
  requests.clear();
  state_->tables_in_use = 0;
  recorded.transfers_ended();
  return true;
}

void network::wait() {
  poll_until(*this, "wait for messages", [&] { return done(); });
}

void network::poll() {
  if (on_poll) on_poll();
  if (size_ == 1) return;
  if (std::optional<failure> reported = state_->failures.poll())
    throw peer_failure(std::move(*reported));
}

void network::limit_stalls(const stall_limits& limits) { state_->failures.limit_stalls(limits); }

void network::barrier() {
  together(*this, "wait for all ranks",
           [&](MPI_Request* request) { return MPI_Ibarrier(state_->world, request); });
}

void network::state::all_reduce(network& ranks, std::span<std::int64_t> values, MPI_Op operation) {
  std::vector<std::int64_t>& numbers = operands.numbers;
  numbers.assign(values.begin(), values.end());
  together(ranks, "wait for a reduction", [&](MPI_Request* request) {
    return MPI_Iallreduce(MPI_IN_PLACE, numbers.data(), static_cast<int>(numbers.size()),
                          MPI_INT64_T, operation, world, request);
  });
  std::ranges::copy(numbers, values.begin());
}

void network::sum(std::span<std::int64_t> values) { state_->all_reduce(*this, values, MPI_SUM); }
void network::least(std::span<std::int64_t> values) { state_->all_reduce(*this, values, MPI_MIN); }

std::vector<std::string> network::gather(const std::string& own) {
  if (size_ == 1) return {own};
  std::vector<std::int64_t> lengths(size_);
  lengths[rank_] = std::ssize(own);
  sum(lengths);
  state::table& shares = state_->operands.placement = {};
  std::int64_t total = 0;
  for (const std::int64_t length : lengths) {
    shares.counts.push_back(static_cast<int>(length));
    shares.offsets.push_back(static_cast<int>(std::exchange(total, total + length)));
  }
  if (total > INT_MAX) throw run_error("the ranks have over 2 GiB of lists to tell one another");
  state_->operands.incoming.assign(1, std::string(total, '\0'));
  std::string& joined = state_->operands.incoming.front();
  joined.replace(shares.offsets[rank_], own.size(), own);
  together(*this, "wait for all ranks", [&](MPI_Request* request) {
    return MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, joined.data(), shares.counts.data(),
                           shares.offsets.data(), MPI_BYTE, state_->world, request);
  });
  std::vector<std::string> all(size_);
  for (int other = 0; other < size_; ++other)
    all[other] = joined.substr(shares.offsets[other], shares.counts[other]);
  state_->operands.incoming.clear();
  return all;
}

std::vector<std::string> network::exchange(std::vector<std::string> texts) {
  std::vector<std::string>& outgoing = state_->operands.outgoing = std::move(texts);
  std::vector<std::int64_t>& lengths = state_->operands.numbers;
  lengths.clear();
  for (const std::string& text : outgoing) lengths.push_back(std::ssize(text));
  together(*this, "wait for all ranks", [&](MPI_Request* request) {
    return MPI_Ialltoall(MPI_IN_PLACE, 0, MPI_INT64_T, lengths.data(), 1, MPI_INT64_T,
                         state_->world, request);
  });

  std::vector<std::string>& incoming = state_->operands.incoming;
  incoming.assign(size_, {});
  for (int other = 0; other < size_; ++other) {
    incoming[other].resize(lengths[other]);
    receive(other, 0, std::as_writable_bytes(std::span(incoming[other])).data(), lengths[other]);
    send(other, 0, std::as_bytes(std::span(outgoing[other])).data(), outgoing[other].size());
  }
  wait();
  outgoing.clear();
  return std::move(incoming);
}

// After a barrier, no rank can fail before it enters the blocking call that follows.

std::string network::broadcast(const std::string& from_first_rank) {
  barrier();
  std::string text = from_first_rank;
  checking_mpi(in_collective, [&] { mpi::broadcast(state_->world, text, 0); });
  return text;
}

std::vector<std::string> network::gather_to_first(const std::string& own) {
  barrier();
  std::vector<std::string> all;
  checking_mpi(in_collective, [&] { mpi::gather(state_->world, own, all, 0); });
  return all;
}

int network::first_on_node() { return std::stoi(gather_on_node(std::to_string(rank())).front()); }

std::vector<std::string> network::gather_on_node(const std::string& own) {
  barrier();
  std::vector<std::string> all;
  checking_mpi(in_collective, [&] { mpi::all_gather(state_->node, own, all); });
  return all;
}

void network::first_on_node_first(const std::function<void()>& work) {
  for (const bool is_first : {true, false}) {
    if (is_first == (rank_on_node() == 0)) work();
    barrier();
  }
}

void network::end_job(const failure& own) { state_->failures.end_job(own); }

} // namespace dcl::comm

#include <bit>
#include <thread>

#include "jobs/calibrate/probes.hpp"

namespace dcl::calibrate {
namespace {

constexpr std::size_t longest = std::size_t{1} << 22;

/// Both ways at once, as halos go.
class exchanger {
public:
  exchanger(comm::network& ranks, int partner) : ranks_(ranks), partner_(partner) {}

  /// The pair agree on how often to repeat it, so that a slow link takes no longer than a fast one.
  double seconds(std::size_t bytes, int messages = 1) {
    constexpr double seconds_for_all = 0.04;
    constexpr int trials = 9;
    const auto once = [&] { exchange(bytes, messages); };
    const double first = greater_of_pair(median_seconds(3, once));
    const int repeats = static_cast<int>(std::clamp(seconds_for_all / trials / first, 1.0, 200.0));
    if (first > seconds_for_all) return first;
    const auto repeatedly = [&] {
      for (int i = 0; i < repeats; ++i) once();
    };
    return greater_of_pair(median_seconds(trials, repeatedly) / repeats);
  }

private:
  void exchange(std::size_t bytes, int messages) {
    for (int i = 0; i < messages; ++i) ranks_.receive(partner_, 0, &in_[i * bytes], bytes);
    for (int i = 0; i < messages; ++i) ranks_.send(partner_, 0, &out_[i * bytes], bytes);
    ranks_.wait();
  }

  double greater_of_pair(double own) {
    double theirs = 0;
    ranks_.receive(partner_, 0, reinterpret_cast<std::byte*>(&theirs), sizeof theirs);
    ranks_.send(partner_, 0, reinterpret_cast<const std::byte*>(&own), sizeof own);
    ranks_.wait();
    return std::max(own, theirs);
  }

  comm::network& ranks_;
  int partner_;
  std::vector<std::byte> out_ = std::vector<std::byte>(longest, std::byte{1});
  std::vector<std::byte> in_ = std::vector<std::byte>(longest);
};

forecast::machine::link link_to(comm::network& ranks, int partner) {
  exchanger pair(ranks, partner);
  forecast::machine::link found;
  found.latency_seconds = pair.seconds(8);
  constexpr int many = 16;
  found.message_seconds = std::max(pair.seconds(8, many) - found.latency_seconds, 0.0) / (many - 1);
  // Over TCP, the answer to one long message's handshake may queue behind the other's bytes.
  constexpr int pieces = 128;
  const double long_seconds =
      std::min(pair.seconds(longest), pair.seconds(longest / pieces, pieces));
  found.bytes_per_second =
      longest / std::max(long_seconds - 3 * found.latency_seconds, long_seconds / 8);

  // A handshake shows as a step of two latencies. A header is sent too, so sizes stay below powers
  // of two.
  double before = found.latency_seconds;
  for (std::size_t bytes = 768; bytes < longest / 8; bytes *= 2) {
    const double seconds = pair.seconds(bytes);
    if (seconds - before - static_cast<double>(bytes) / found.bytes_per_second >
        found.latency_seconds) {
      found.handshake_above_bytes = static_cast<double>(std::bit_floor(bytes) - 1);
      break;
    }
    before = seconds;
  }
  return found;
}

} // namespace

/// Each rank tells the first that it is here, and is told when all are.
void rest_until_all_are_here(comm::network& ranks) {
  std::vector<std::byte> tokens(ranks.size());
  for (const bool is_arriving : {true, false}) {
    const int first = ranks.rank() == 0 ? 1 : 0;
    const int end = ranks.rank() == 0 ? ranks.size() : 1;
    for (int other = first; other < end; ++other) {
      if (is_arriving == (other == 0)) {
        ranks.send(other, 1, &tokens[other], 1);
      } else {
        ranks.receive(other, 1, &tokens[other], 1);
      }
    }
    while (!ranks.done()) {
      ranks.poll();
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
}

forecast::machine::link measure_link(comm::network& ranks, std::optional<int> partner) {
  const forecast::machine::link found =
      partner ? link_to(ranks, *partner) : forecast::machine::link{};
  rest_until_all_are_here(ranks);
  return found;
}

} // namespace dcl::calibrate

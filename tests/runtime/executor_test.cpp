// The executor and the lowering of steps, on the fake back end and transport.
#include <catch2/catch.hpp>

#include "tests/runtime/fake/fake_device.hpp"
#include "tests/runtime/fake/fake_transport.hpp"
#include "tests/runtime/fake/random_job.hpp"

using namespace dcl;

namespace {

fake::features_used run_random_jobs(unsigned first, unsigned count) {
  fake::features_used used;
  for (unsigned seed = first; seed < first + count; ++seed) {
    CAPTURE(seed);
    REQUIRE_NOTHROW(fake::run_random_job(seed, used));
  }
  return used;
}

/// Fills memory on one stream, and downloads it on another.
void download_beside_fill(unsigned seed, bool waits_for_fill) {
  fake::scheduler cluster(1, seed);
  cluster.run([&](int rank) {
    const fake::kernel_library none;
    const backend::device_info info = fake::describe_device(cluster, none, rank, {});
    const auto device = info.open(info);
    const std::array streams{device->make_stream({}), device->make_stream({})};
    std::array<std::byte, 8> host{};
    const backend::memory_ptr memory = device->allocate(host.size(), nullptr);
    streams[0]->fill(*memory, 0, host.size(), std::span(host).first(1));
    if (waits_for_fill) streams[1]->wait_for(*streams[0]->record());
    streams[1]->download(host, *memory, 0, nullptr);
    for (const auto& stream : streams) stream->synchronize();
  });
}

/// The first rank sends bytes that it also downloads into.
void send_beside_download(unsigned seed, bool waits_for_download) {
  fake::scheduler cluster(2, seed);
  fake::fabric between(cluster, 2);
  cluster.run([&](int rank) {
    const fake::kernel_library none;
    const backend::device_info info = fake::describe_device(cluster, none, rank, {});
    const auto device = info.open(info);
    const auto stream = device->make_stream({});
    fake::rank_transport ranks(between, rank);
    std::array<std::byte, 8> host{};
    if (rank == 0) {
      stream->download(host, *device->allocate(host.size(), nullptr), 0, nullptr);
      if (waits_for_download) stream->synchronize();
      ranks.send(1, 0, host.data(), host.size(), nullptr);
    } else {
      ranks.receive(0, 0, host.data(), host.size(), nullptr);
    }
    ranks.wait();
    stream->synchronize();
  });
}

} // namespace

TEST_CASE("the fake cluster fails commands that nothing orders, in whatever order they ran") {
  for (unsigned seed = 0; seed < 30; ++seed) {
    CHECK_THROWS_AS(download_beside_fill(seed, false), fake::violation);
    CHECK_NOTHROW(download_beside_fill(seed, true));
    CHECK_THROWS_AS(send_beside_download(seed, false), fake::violation);
    CHECK_NOTHROW(send_beside_download(seed, true));
  }
}

TEST_CASE("the fake cluster fails a send that nobody receives") {
  fake::scheduler cluster(2, 0);
  fake::fabric between(cluster, 2);
  const std::array<std::byte, 4> word{};
  const auto send_only = [&](int rank) {
    fake::rank_transport ranks(between, rank);
    ranks.send(1 - rank, 0, word.data(), word.size(), nullptr);
    ranks.wait();
  };
  CHECK_THROWS_WITH(cluster.run(send_only), "some ranks wait for ever");
}

TEST_CASE("random jobs have no hazard, and the values of one device") {
  fake::features_used used = run_random_jobs(0, 1500);
  for (const char* feature :
       {"tiles", "ghost zones", "grids", "reduces", "scatters", "runners", "two streams",
        "broadcast", "all-gather", "all-to-all", "reduction", "graphs", "routes: peer",
        "routes: mpi", "routes: mpi, peer", "routes: peer, staged", "refused peers", "shedding"}) {
    CAPTURE(feature);
    CHECK(used[feature] >= 10);
  }
}

TEST_CASE("ten thousand more random jobs", "[.exhaustive]") {
  CHECK(run_random_jobs(1500, 10'000)["strided messages"] > 0);
}

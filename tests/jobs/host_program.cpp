// The host program of test_host.py. Its first argument names what it does.
#include <cstdio>
#include <dcl/host.hpp>
#include <numeric>

dcl::compiled_plan job_plan();

namespace {

int rank_in(MPI_Comm ranks) {
  int rank = 0;
  MPI_Comm_rank(ranks, &rank);
  return rank;
}

/// Feeds `a` in uneven stretches, and after each launch adds 1000 to its first element.
void couple(MPI_Comm ranks, int n) {
  int size = 0;
  MPI_Comm_size(ranks, &size);
  const int rank = rank_in(ranks);
  const auto bound = [&](int r) { return n * r * r / (size * size); };
  std::vector<int> firsts;
  dcl::host job(job_plan(), ranks);
  job.set("n", n);
  job.add_options({"--quiet"});
  job.on_load("a", [&](dcl::stage& at) {
    std::vector<int> own(bound(rank + 1) - bound(rank));
    std::iota(own.begin(), own.end(), bound(rank));
    at.write("a", own, bound(rank));
  });
  job.after_launch("mirror", [&](dcl::stage& at) {
    MPI_Barrier(ranks);
    firsts.push_back(at.read<int>("b", 0, 1).at(0));
    at.write("b", std::array{firsts.back() + 1000});
  });
  job.at_end([&](dcl::stage& at) {
    long weighted = 0;
    at.read_share<int>("a", [&](std::int64_t first, std::span<const int> values) {
      for (const int value : values) weighted += first++ * value;
    });
    MPI_Allreduce(MPI_IN_PLACE, &weighted, 1, MPI_LONG, MPI_SUM, ranks);
    std::string line = dcl::format(at.parameter("n")) + ": " + std::to_string(weighted);
    for (const int value : firsts) line += " " + std::to_string(value);
    for (const int value : at.read<int>("c")) line += " " + std::to_string(value);
    if (rank == size - 1) std::puts(line.c_str());
  });
  job.run();
}

void misuse(const std::string& how) {
  dcl::host job(job_plan());
  job.on_load("a", [&](dcl::stage& at) {
    if (how == "type") at.read<float>("a");
    if (how == "name") at.read<int>("aa");
    if (how == "range") at.write("a", std::array{1, 2}, at.extents("a")[0] - 1);
    if (how == "overlap") at.write("a", std::array{1, 2}, rank_in(MPI_COMM_WORLD));
    if (how == "throw" && rank_in(MPI_COMM_WORLD) == 1) throw std::runtime_error("out of film");
    if (how == "throw-int" && rank_in(MPI_COMM_WORLD) == 1) throw 5;
  });
  if (how == "parameter") job.set("m", 3);
  if (how == "kernel") job.after_launch("mirrors", [](dcl::stage& /*at*/) {});
  if (how == "checkpoint") job.add_options({"--checkpoint", "saved"});
  try {
    job.run();
  } catch (const dcl::host_error& error) {
    std::printf("caught %s\n", error.what());
  }
}

} // namespace

int main(int argc, char** argv) {
  int threads = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
  if (argv[1] == std::string("couple")) {
    const bool is_alone = rank_in(MPI_COMM_WORLD) == 0;
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, is_alone ? 1 : 0, 0, &part);
    couple(part, is_alone ? 100 : 200);
    couple(MPI_COMM_WORLD, 300);
  } else {
    misuse(argv[1]);
  }
  MPI_Finalize();
}

// Runs particles.dcl as an instrument would: it waits for each step, and then for PAUSE seconds. It
// prints when each step began and ended. Usage: paced PAUSE [job options]
#include <chrono>
#include <cstdio>
#include <dcl/host.hpp>
#include <thread>

dcl::compiled_plan particles_plan();

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  int threads = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
  const std::chrono::duration<double> pause(std::stod(argv[1]));
  std::vector<double> times;
  dcl::host particles(particles_plan(), MPI_COMM_SELF);
  particles.add_options({argv + 2, argv + argc});
  particles.at_start([&](dcl::stage& /*job*/) { times.push_back(MPI_Wtime()); });
  particles.after_launch("advance", [&](dcl::stage& job) {
    job.read<std::array<float, 4>>("particles", 0, 1);
    times.push_back(MPI_Wtime());
    std::this_thread::sleep_for(pause);
    times.push_back(MPI_Wtime());
  });
  particles.run();
  for (std::size_t at = 0; at + 1 < times.size(); at += 2)
    std::printf("%.7f %.7f\n", times[at] - times[0], times[at + 1] - times[0]);
  MPI_Finalize();
}

// Runs particles.dcl as an instrument would: it waits for each step, and then for PAUSE seconds. It
// prints when each step ended. Usage: paced PAUSE [job options]
#include <sys/prctl.h>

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
  // Linux would otherwise lengthen each pause by 50 µs.
  prctl(PR_SET_TIMERSLACK, 1UL);
  std::vector<double> times;
  dcl::host particles(particles_plan(), MPI_COMM_SELF);
  particles.add_options({argv + 2, argv + argc});
  particles.after_launch("advance", [&](dcl::stage& job) {
    job.read<std::array<float, 4>>("particles", 0, 1);
    times.push_back(MPI_Wtime());
    std::this_thread::sleep_for(pause);
  });
  particles.run();
  for (const double time : times) std::printf("%.7f\n", time - times.front());
  MPI_Finalize();
}

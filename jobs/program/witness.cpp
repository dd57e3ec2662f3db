#include "jobs/program/witness.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "core/launcher_variables.hpp"
#include "runtime/platform/backend/launch_log.hpp"
#include "runtime/platform/comm/lone_tasks.hpp"

namespace dcl::program {
namespace {

struct shared_with_witness {
  trace::whereabouts seen;
  /// The rank holds it for life. It is robust, so Linux hands it on as the rank begins to die. That
  /// is before the launcher hears of it, and while /proc still has the cause.
  pthread_mutex_t life{};
};

/// Users and tools look for ranks by name, command line, variables and folder, and must not find
/// this.
void shed_identity(char** argv) {
  constexpr std::string_view title = "dcl-witness";
  prctl(PR_SET_NAME, title.data());
  const std::size_t room = std::strlen(argv[0]);
  for (char** texts : {argv, environ}) {
    for (; *texts != nullptr; ++texts) std::memset(*texts, 0, std::strlen(*texts));
  }
  title.copy(argv[0], room);
  [[maybe_unused]] const int has_left = chdir("/");
}

/// A launcher notices a rank's death by the end of its sockets.
void close_all_but_standard_error() {
  std::vector<int> open;
  std::error_code no_list;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_list))
    open.push_back(std::atoi(entry.path().filename().c_str()));
  for (const int descriptor : open) {
    if (descriptor != STDERR_FILENO) close(descriptor);
  }
}

/// As from waitpid. A rank whose record is gone already is taken to have been killed.
int status_of_dying(pid_t rank) {
  std::string record;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", rank)), record);
  // It is the last field.
  return record.empty() ? SIGKILL : std::atoi(record.c_str() + record.rfind(' '));
}

void testify(const trace::whereabouts& seen, int status, const std::string& advice_on_starting) {
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  trace::last_words text;
  const auto out = fmt::appender(text);
  fmt::format_to(out, "dcl: error: ");
  seen.name_rank(text);
  if (signal == 0) {
    fmt::format_to(out, " was made to exit by a library");
  } else if (signal == SIGKILL) {
    fmt::format_to(out, " was killed");
  } else {
    fmt::format_to(out, " was ended by signal {} ({})", signal, strsignal(signal));
  }
  if (seen.is_starting_mpi) {
    fmt::format_to(out, " while MPI was starting");
  } else {
    backend::name_last_launch(text, seen);
  }
  if (signal == SIGKILL) {
    fmt::format_to(out, "\nThe usual cause is that the job or its node has run out of memory.");
  } else if (signal == SIGSEGV && seen.launch.number > 0) {
    // Any other such fault leaves the rank a stack to explain it on.
    fmt::format_to(
        out,
        "\nThe usual cause is a work-group whose private arrays overflow the stack, "
        "which has up to 1 GiB. Use smaller groups, a larger `ulimit -s`, or no `ulimit -v`.");
  } else if (seen.is_starting_mpi && (signal == 0 || signal == SIGABRT)) {
    fmt::format_to(out, "{}", advice_on_starting);
  }
  text.push_back('\n');
  std::fwrite(text.data(), 1, text.size(), stderr);
}

[[noreturn]] void watch(pid_t rank, shared_with_witness& shared, char** argv) {
  // Batch systems send these to every process of a job that is to go on for a while.
  for (const int warning : {SIGUSR1, SIGUSR2}) std::signal(warning, SIG_IGN);
  const std::string advice = ranks_by_environment() ? '\n' + comm::launcher_advice() : "";
  shed_identity(argv);
  close_all_but_standard_error();
  // Some sandboxes have no robust locks.
  for (timespec until{}; getppid() == rank;) {
    clock_gettime(CLOCK_REALTIME, &until);
    ++until.tv_sec;
    if (pthread_mutex_timedlock(&shared.life, &until) != ETIMEDOUT) break;
  }
  if (!shared.seen.has_said_why) testify(shared.seen, status_of_dying(rank), advice);
  std::_Exit(0);
}

} // namespace

witness::witness(char** argv) {
  void* memory = mmap(nullptr, sizeof(shared_with_witness), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  // A job can run without a witness.
  if (memory == MAP_FAILED) return;
  auto& shared = *new (memory) shared_with_witness;
  shared.seen.rank = rank_by_environment();
  trace::own_whereabouts = &shared.seen;

  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&shared.life, &kind);
  pthread_mutex_lock(&shared.life);
  const pid_t rank = getpid();
  process_ = fork();
  if (process_ == 0) watch(rank, shared, argv);
}

witness::~witness() {
  if (process_ < 0) return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

} // namespace dcl::program

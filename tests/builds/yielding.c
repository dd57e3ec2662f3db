// A library to preload, with which a rank of MPICH that waits leaves its core to others. Open MPI
// has a setting for that. Without it, each collective call costs a crowded machine milliseconds.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <ucp/api/ucp.h>

unsigned ucp_worker_progress(ucp_worker_h worker) {
  static unsigned (*progress)(ucp_worker_h);
  if (progress == NULL) progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
  const unsigned events = progress(worker);
  if (events == 0) sched_yield();
  return events;
}

// A library to preload. Over TCP, MPICH 4.0 often hangs in MPI_Finalize, whatever the program: one
// rank closes a connection, and waits for another that no longer listens. So with UCX_NET_DEVICES
// set, connections are left for the end of the process to close.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

void* ucp_disconnect_nb(void* connection) {
  __typeof__(ucp_disconnect_nb)* real = dlsym(RTLD_NEXT, "ucp_disconnect_nb");
  return getenv("UCX_NET_DEVICES") != NULL ? NULL : real(connection);
}

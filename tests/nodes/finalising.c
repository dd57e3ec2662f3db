// A library to preload. A rank that gets through MPI_Finalize leaves the file finalised-RANK, with
// the number of large messages that it has sent. FINALISING may be "crashes" or "hangs".
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { least_counted = 1000 };
static int sent;

int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm ranks,
              MPI_Request* request) {
  sent += count >= least_counted;
  return PMPI_Isend(data, count, type, to, tag, ranks, request);
}

int MPI_Finalize(void) {
  const char* fault = getenv("FINALISING");
  if (fault != NULL && strcmp(fault, "crashes") == 0) raise(SIGSEGV);
  while (fault != NULL) pause();
  char name[32];
  snprintf(name, sizeof name, "finalised-%s", getenv("OMPI_COMM_WORLD_RANK"));
  const int code = PMPI_Finalize();
  FILE* note = fopen(name, "w");
  fprintf(note, "%d", sent);
  fclose(note);
  return code;
}

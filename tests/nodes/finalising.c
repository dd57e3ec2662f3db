// A library to preload. A rank that gets through MPI_Finalize leaves the file finalised-RANK, with
// the number of large messages that it has sent. FINALISING may be "crashes" or "hangs". A rank
// with LAGS set sees each reduction end late, and leaves "open-RANK" if it gives one up. One
// that closes a file while it finalises leaves "closing-0".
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

static MPI_Request lagging = MPI_REQUEST_NULL;
static double lags_until;

int MPI_Iallreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation,
                   MPI_Comm ranks, MPI_Request* request) {
  const int code = PMPI_Iallreduce(from, to, count, type, operation, ranks, request);
  if (getenv("LAGS") != NULL && operation == MPI_MIN) {
    lagging = *request;
    lags_until = MPI_Wtime() + 0.1;
  }
  return code;
}

int MPI_Test(MPI_Request* request, int* has_ended, MPI_Status* status) {
  if (*request == MPI_REQUEST_NULL || *request != lagging)
    return PMPI_Test(request, has_ended, status);
  *has_ended = 0;
  if (MPI_Wtime() < lags_until) return MPI_SUCCESS;
  const int code = PMPI_Test(request, has_ended, status);
  if (*has_ended) lagging = MPI_REQUEST_NULL;
  return code;
}

static void leave_note(const char* what, int rank) {
  char name[32];
  snprintf(name, sizeof name, "%s-%d", what, rank);
  FILE* note = fopen(name, "w");
  fprintf(note, "%d", sent);
  fclose(note);
}

static int is_finalising;

int MPI_File_close(MPI_File* file) {
  if (is_finalising) leave_note("closing", 0);
  return PMPI_File_close(file);
}

int MPI_Finalize(void) {
  is_finalising = 1;
  const char* fault = getenv("FINALISING");
  if (fault != NULL && strcmp(fault, "crashes") == 0) raise(SIGSEGV);
  while (fault != NULL) pause();
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (lagging != MPI_REQUEST_NULL) leave_note("open", rank);
  const int code = PMPI_Finalize();
  leave_note("finalised", rank);
  return code;
}

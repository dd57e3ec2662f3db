// A library to preload, in which MPI fails on rank 1. The call that FAILING_CALL names returns an
// error. With FAILING_CALL=truncation, one receive is too short, and MPI finds the error itself.
//
// CALLS lists the functions. Each takes twelve words, which serves for any that MPI has.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define WORDS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l

enum { some_error = 16, least_truncated = 1000 };

static int is_chosen(const char* name) {
  const char* rank = getenv("OMPI_COMM_WORLD_RANK") ?: getenv("PMI_RANK");
  return rank != NULL && strcmp(rank, "1") == 0 && strcmp(name, getenv("FAILING_CALL")) == 0;
}

#define CALL(name)                                                                    \
  int name(WORDS) {                                                                   \
    static int calls;                                                                 \
    if (is_chosen(#name) && calls++ == 0) return some_error;                          \
    if (strcmp(#name, "MPI_Irecv") == 0 && is_chosen("truncation") && (int)d >= 0 &&  \
        (int)b >= least_truncated && calls++ == 0)                                    \
      b = 4;                                                                          \
    return ((int (*)(WORDS))dlsym(RTLD_DEFAULT, "P" #name))(a, b, c, d, e, f, g, h, i, j, k, l); \
  }

CALLS

// A library to preload, with which libzip is not there. A search path could not hide it from a
// program that has a run path.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

void* dlopen(const char* name, int flags) {
  __typeof__(dlopen)* real = dlsym(RTLD_NEXT, "dlopen");
  const int is_hidden = name != NULL && strstr(name, "libzip.so") != NULL;
  return real(is_hidden ? "/nowhere/libzip.so" : name, flags);
}

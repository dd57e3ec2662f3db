// Makes a process look as if it ran on the node $NODE_NAME, of a file system whose locks hold only
// within one node.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int gethostname(char* name, size_t room) {
  snprintf(name, room, "%s", getenv("NODE_NAME"));
  return 0;
}

int flock(int descriptor, int operation) {
  (void)descriptor;
  (void)operation;
  return 0;
}

int fcntl(int descriptor, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void* const argument = va_arg(rest, void*);
  va_end(rest);
  if (command == F_SETLK || command == F_OFD_SETLK) return 0;
  int (*const real)(int, int, ...) = dlsym(RTLD_NEXT, "fcntl");
  return real(descriptor, command, argument);
}

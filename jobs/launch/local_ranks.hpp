// A search that finds the ranks that a launcher has started on this machine, from /proc.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace dcl::launch {

/// The descendants of `launcher` that run `program`, apart from the children that these fork.
std::vector<pid_t> local_ranks(pid_t launcher, const std::string& program);

/// Whether the rank has got as far as blocking the signal, which one of its threads then waits for.
bool listens_for(pid_t rank, int signal);

} // namespace dcl::launch

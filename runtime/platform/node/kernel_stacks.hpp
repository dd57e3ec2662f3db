// A CPU's driver keeps the private arrays of a whole work-group on the stack of the thread that
// runs it. These stacks are large enough for that, and their pages are committed only when used.
#pragma once

#include <pthread.h>

#include <functional>

namespace dcl::node {

/// While it lives, threads start with such a stack. A driver starts its own when it is opened.
class large_thread_stacks {
public:
  large_thread_stacks();
  large_thread_stacks(const large_thread_stacks&) = delete;
  large_thread_stacks& operator=(const large_thread_stacks&) = delete;
  ~large_thread_stacks();

private:
  pthread_attr_t usual_{};
};

/// Calls `work` in a thread that has such a stack, and waits for it. The stack of a thread that
/// runs cannot be enlarged.
void run_on_large_stack(const std::function<void()>& work);

/// For kernels that run in the calling thread, should that have no such stack: it may be a host
/// program's, or on a fiber. Changing stacks costs a launch 0.1 microseconds.
class kernel_stack {
public:
  kernel_stack() = default;
  kernel_stack(const kernel_stack&) = delete;
  kernel_stack& operator=(const kernel_stack&) = delete;
  ~kernel_stack();

  /// Calls `work` on a large stack, which is the caller's if it can be. It must not throw.
  void call(const std::function<void()>& work);

private:
  void reserve();

  char* top_ = nullptr;
  std::size_t bytes_ = 0;
};

} // namespace dcl::node

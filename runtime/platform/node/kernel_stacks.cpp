#include "runtime/platform/node/kernel_stacks.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <boost/context/fiber.hpp>
#include <latch>
#include <thread>

#include "core/errors.hpp"

namespace dcl::node {
namespace {

/// Below a stack lie this many times its size in unusable addresses. A kernel takes its whole frame
/// in one step, which would pass over a guard of one page.
constexpr std::size_t guard_factor = 3;
constexpr int lazy_mapping = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;

bool can_reserve(std::size_t bytes) {
  void* trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, lazy_mapping, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

std::size_t choose_stack_bytes() {
  // Twice what CUDA allows a block: 512 KiB for each of 1,024 threads.
  constexpr std::size_t wanted = 1 << 30;
  constexpr std::size_t least = 8 << 20;
  const auto installed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::size_t bytes = std::min(wanted, std::bit_floor(installed / 2));
  // Under `ulimit -v`, or where the system does not overcommit, stacks must leave room for buffers.
  const std::size_t stacks = std::thread::hardware_concurrency() + 2;
  while (bytes > least && !can_reserve(16 * stacks * (1 + guard_factor) * bytes)) bytes /= 2;
  rlimit given{};
  getrlimit(RLIMIT_STACK, &given);
  return given.rlim_cur == RLIM_INFINITY || given.rlim_cur <= bytes
             ? bytes
             : given.rlim_cur / least * least;
}

std::size_t kernel_stack_bytes() {
  static const std::size_t bytes = choose_stack_bytes();
  return bytes;
}

/// 0 unless `run_on_large_stack` has started this thread.
thread_local std::uintptr_t top_of_large_stack = 0;

std::uintptr_t present_frame() {
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

/// A stack that outlives the fiber, as Boost.Context asks for one.
struct stack_lender {
  [[nodiscard]] boost::context::stack_context allocate() const { return stack; }
  void deallocate(boost::context::stack_context& /*stack*/) const {}
  boost::context::stack_context stack;
};

} // namespace

large_thread_stacks::large_thread_stacks() {
  pthread_attr_t large{};
  pthread_getattr_default_np(&usual_);
  pthread_getattr_default_np(&large);
  pthread_attr_setstacksize(&large, kernel_stack_bytes());
  pthread_attr_setguardsize(&large, guard_factor * kernel_stack_bytes());
  pthread_setattr_default_np(&large);
  pthread_attr_destroy(&large);
}

large_thread_stacks::~large_thread_stacks() {
  pthread_setattr_default_np(&usual_);
  pthread_attr_destroy(&usual_);
}

void run_on_large_stack(const std::function<void()>& work) {
  std::latch is_default_restored(1);
  std::thread thread;
  {
    const large_thread_stacks for_work;
    thread = std::thread([&] {
      is_default_restored.wait();
      top_of_large_stack = present_frame();
      work();
    });
  }
  is_default_restored.count_down();
  thread.join();
}

void kernel_stack::reserve() {
  const std::size_t bytes = kernel_stack_bytes();
  const std::size_t guard = guard_factor * bytes;
  auto* bottom = static_cast<char*>(mmap(nullptr, guard + bytes, PROT_NONE, lazy_mapping, -1, 0));
  if (bottom == MAP_FAILED || mprotect(bottom + guard, bytes, PROT_READ | PROT_WRITE) != 0)
    throw run_error("there is no memory for a kernel's stack");
  top_ = bottom + guard + bytes;
  bytes_ = bytes;
}

void kernel_stack::call(const std::function<void()>& work) {
  if (top_of_large_stack - present_frame() < kernel_stack_bytes()) return work();
  if (top_ == nullptr) reserve();
  stack_lender lender;
  lender.stack.size = bytes_;
  lender.stack.sp = top_;
  boost::context::fiber(std::allocator_arg, lender, [&](boost::context::fiber&& caller) {
    work();
    return std::move(caller);
  }).resume();
}

kernel_stack::~kernel_stack() {
  const std::size_t mapped = (1 + guard_factor) * bytes_;
  if (top_ != nullptr) munmap(top_ - mapped, mapped);
}

} // namespace dcl::node

// A back end whose memories are arrays of its own, and whose streams run when the scheduler likes.
#pragma once

#include <map>

#include "runtime/platform/backend/backend.hpp"
#include "tests/runtime/fake/scheduler.hpp"

namespace dcl::fake {

/// What a work-item sees of its kernel's three buffers, whose elements are 32-bit words.
class words {
public:
  virtual std::uint32_t load(int pointer, std::int64_t element) = 0;
  virtual void store(int pointer, std::int64_t element, std::uint32_t value) = 0;

protected:
  ~words() = default;
};

constexpr int pointers_of_kernel = 3;

/// By name, what the work-item (x, y) of each kernel does.
using kernel_library =
    std::map<std::string, std::function<void(words&, std::int64_t x, std::int64_t y)>>;

/// How a device that `shares_memory` fails to.
enum class sharing_fault : std::uint8_t { none, refuses_to_share, refuses_to_open, reads_garbage };

/// The first two outlive the device.
backend::device_info describe_device(scheduler& cluster, const kernel_library& kernels, int rank,
                                     backend::capabilities can,
                                     sharing_fault fault = sharing_fault::none);

} // namespace dcl::fake

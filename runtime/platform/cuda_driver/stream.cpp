#include "runtime/platform/cuda_driver/stream.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/platform/cuda_driver/counters.hpp"
#include "runtime/platform/cuda_driver/events.hpp"
#include "runtime/platform/cuda_driver/kernels.hpp"
#include "runtime/platform/cuda_driver/memory.hpp"

namespace dcl::cuda_driver {
namespace {

class command_stream final : public backend::stream {
public:
  command_stream(const context& in, backend::stream_options options) : in_(in) {
    constexpr unsigned apart_from_default_stream = 1;
    int lowest = 0;
    int highest = 0;
    const driver_api& api = in.enter();
    check(api.range_of_priorities(&lowest, &highest), "making a stream");
    check(api.create_stream(&handle_, apart_from_default_stream,
                            std::max(lowest - options.urgency, highest)),
          "making a stream");
    if (options.is_timed) clock_ = std::make_shared<stream_clock>(in, handle_);
  }
  ~command_stream() override {
    const driver_api& api = in_.enter();
    api.synchronize_stream(handle_);
    api.destroy_stream(handle_);
  }

  void launch(backend::kernel& launched, const backend::grid& over,
              backend::event_ptr* ended) override {
    launched.hold(over, scratch_);
    launch(scratch_, ended);
    scratch_.memory.clear();
  }

  void launch(const backend::held_launch& held, backend::event_ptr* ended) override {
    with_event(ended, [&] {
      const launch_node node(held);
      const auto& [x, y, z] = node.described.blocks;
      const auto& [width, height, depth] = node.described.threads;
      check(in_.enter().launch(node.described.function, x, y, z, width, height, depth,
                               node.described.shared_bytes, handle_, node.described.arguments,
                               nullptr),
            "launching a kernel");
    });
  }

  void replay(const backend::graph& launches, backend::event_ptr* ended) override {
    with_event(ended, [&] {
      check(in_.enter().replay(static_cast<const kernel_graph&>(launches).instance, handle_),
            "launching a graph");
    });
  }

  /// The driver repeats a word at most, so a longer pattern is written once and then doubled.
  void fill(backend::memory& to, std::size_t offset, std::size_t bytes,
            std::span<const std::byte> pattern) override {
    constexpr const char* doing = "filling a buffer";
    const driver_api& api = in_.enter();
    const device_address start = start_of(to) + offset;
    const auto repeats_every = [&](std::size_t period) {
      return period <= pattern.size() &&
             std::equal(pattern.begin() + static_cast<std::ptrdiff_t>(period), pattern.end(),
                        pattern.begin());
    };
    if (repeats_every(1))
      return check(
          api.fill_bytes(start, std::to_integer<unsigned char>(pattern[0]), bytes, handle_), doing);
    if (unsigned word = 0; repeats_every(sizeof word)) {
      std::memcpy(&word, pattern.data(), sizeof word);
      return check(api.fill_words(start, word, bytes / sizeof word, handle_), doing);
    }
    for (std::size_t at = 0; at < pattern.size(); ++at)
      check(api.fill_bytes(start + at, std::to_integer<unsigned char>(pattern[at]), 1, handle_),
            doing);
    for (std::size_t done = pattern.size(); done < bytes; done *= 2)
      check(api.copy(start + done, start, std::min(done, bytes - done), handle_), doing);
  }

  void copy(backend::memory& to, std::size_t to_offset, const backend::memory& from,
            std::size_t from_offset, std::size_t bytes) override {
    check(in_.enter().copy(start_of(to) + to_offset, start_of(from) + from_offset, bytes, handle_),
          "copying a buffer");
  }

  void upload(backend::memory& to, std::size_t offset, std::span<const std::byte> from,
              backend::event_ptr* ended) override {
    with_event(ended, [&] {
      check(in_.enter().upload(start_of(to) + offset, from.data(), from.size(), handle_),
            "copying to the device");
    });
  }

  void download(std::span<std::byte> to, const backend::memory& from, std::size_t offset,
                backend::event_ptr* ended) override {
    with_event(ended, [&] {
      check(in_.enter().download(to.data(), start_of(from) + offset, to.size(), handle_),
            "copying from the device");
    });
  }

  backend::event_ptr record() override {
    auto made = std::make_shared<command_event>(in_, handle_, nullptr);
    made->close();
    return made;
  }

  void wait_for(const backend::event& other) override {
    check(in_.enter().wait_for_event(handle_, static_cast<const command_event&>(other).end(), 0),
          "queueing a wait");
  }

  /// The driver puts a memory barrier first, so whoever sees the value sees the earlier stores.
  void raise(const backend::counter& own, std::uint64_t value) override {
    check(in_.enter().write_value(handle_, static_cast<const pinned_counter&>(own).on_device, value,
                                  0),
          "raising a counter");
  }

  void wait_until(const backend::counter& other, std::uint64_t value) override {
    const auto& awaited = static_cast<const pinned_counter&>(other);
    constexpr unsigned at_least = 0;
    check(in_.enter().wait_for_value(handle_, awaited.on_device, value, at_least),
          "queueing a wait");
  }

  /// The driver starts each command as it is queued.
  void flush() override {}

  void synchronize() override {
    check(in_.enter().synchronize_stream(handle_), "running a kernel");
  }

private:
  template <typename Enqueue>
  void with_event(backend::event_ptr* wanted, Enqueue enqueue) {
    if (wanted == nullptr) return enqueue();
    auto made = std::make_shared<command_event>(in_, handle_, clock_);
    enqueue();
    made->close();
    *wanted = std::move(made);
  }

  context in_;
  stream_handle handle_ = nullptr;
  std::shared_ptr<stream_clock> clock_;
  backend::held_launch scratch_;
};

} // namespace

std::unique_ptr<backend::stream> make_stream(const context& in, backend::stream_options options) {
  return std::make_unique<command_stream>(in, options);
}

} // namespace dcl::cuda_driver

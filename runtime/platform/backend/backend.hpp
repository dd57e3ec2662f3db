// The interface between the runtime and a vendor's driver. A back end implements these classes, and
// nothing outside its folder includes the vendor's headers.
//
// A call that the driver fails throws run_error. Two threads may use one device, but each stream
// and each kernel belongs to one thread at a time.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/errors.hpp"
#include "core/span.hpp"
#include "runtime/platform/backend/device_info.hpp"
#include "runtime/platform/backend/kernel_image.hpp"

namespace dcl::backend {

/// The base of the classes below, which stand for a driver's objects and so are never copied.
class handle {
public:
  handle() = default;
  handle(const handle&) = delete;
  handle& operator=(const handle&) = delete;
  virtual ~handle() = default;

protected:
  /// The body of a call that only a device with some capability takes.
  [[noreturn]] static void lacks(const std::string& what) {
    throw internal_error("this back end has no " + what);
  }
};

/// An allocation on a device. Commands that are queued keep it alive, so it can be dropped at once.
class memory : public handle {
public:
  /// For a GPU-aware MPI. Only the memory of a device that `shares_memory` has one.
  [[nodiscard]] virtual std::byte* address() const { return nullptr; }
};
using memory_ptr = std::unique_ptr<memory>;

/// Addresses that stand for a buffer's bytes, with a device's pages behind only those in use.
class address_range : public handle {
public:
  /// Gives memory that starts at the first of `bytes`, with pages behind the `used` runs. Elements
  /// keep their values with no copy, and new pages are zero. No command may be using the memory of
  /// the last call, which this replaces.
  virtual memory_ptr cover(span bytes, std::span<const span> used) = 0;
};

/// What another device of the node needs to open shared memory or a counter, in any process.
using shared_name = std::array<std::byte, 96>;

/// A number that one device's streams raise, and that those of the node's other devices wait for.
/// If its owner fails or ends, the waits end too.
class counter : public handle {
public:
  /// If so, the commands before the one that raised it have ended, and no stream need wait.
  [[nodiscard]] virtual bool has_reached(std::uint64_t value) const = 0;
};

template <typename Object>
struct shared {
  std::unique_ptr<Object> object;
  shared_name name{};
};

/// The completion of a command, and of all that its stream ran before it.
class event : public handle {
public:
  /// In nanoseconds on the device's clock.
  struct timestamps {
    std::int64_t queued = 0;
    std::int64_t started = 0;
    std::int64_t ended = 0;

    [[nodiscard]] double seconds() const { return 1e-9 * static_cast<double>(ended - started); }
  };

  /// A signal handler may ask, so this neither throws nor allocates.
  [[nodiscard]] virtual bool is_complete() const = 0;
  /// Whether `synchronize` would return or throw at once.
  [[nodiscard]] virtual bool has_ended() const { return is_complete(); }
  /// Blocks the host.
  virtual void synchronize() const = 0;
  /// For a complete command of a timed stream.
  [[nodiscard]] virtual timestamps times() const = 0;
};
using event_ptr = std::shared_ptr<const event>;

/// The work-items of one launch.
struct grid {
  int dimensions = 1;
  std::array<std::int64_t, 3> items{1, 1, 1};
  /// Empty leaves the size of a work-group to the back end.
  std::optional<std::array<std::int64_t, 3>> group{};

  static grid of_row(std::int64_t items, std::int64_t group) {
    return {1, {items, 1, 1}, {{group, 1, 1}}};
  }
};

/// A launch with the values of its arguments, which can be queued later or put in a graph.
struct held_launch {
  /// The same for all launches of one kernel. It lasts as long as the device.
  const void* code = nullptr;
  /// The sizes and the arguments, in the back end's own form.
  std::vector<std::byte> values;
  /// Keeps the arguments' memory alive.
  std::vector<std::shared_ptr<const void>> memory;
};

/// A kernel that is ready to launch. An argument keeps its value until it is set again.
class kernel : public handle {
public:
  struct properties {
    std::string name;
    std::size_t arguments = 0;
    /// In work-items.
    std::int64_t largest_group = 0;
    std::int64_t preferred_group_multiple = 0;
    /// Without the local arrays that are arguments.
    std::int64_t local_bytes = 0;
    std::int64_t private_bytes = 0;
  };

  [[nodiscard]] virtual const properties& about() const = 0;
  virtual void set_value(std::size_t argument, std::span<const std::byte> value) = 0;
  /// `passed` may be null.
  virtual void set_memory(std::size_t argument, const memory* passed) = 0;
  virtual void set_local_bytes(std::size_t argument, std::size_t bytes) = 0;
  /// For a device that `has_graphs`. It throws what a launch would.
  virtual void hold(const grid& /*over*/, held_launch& /*into*/) { lacks("graphs"); }
};
using kernel_ptr = std::unique_ptr<kernel>;

/// Launches that run one after another, and that a stream takes as one command.
class graph : public handle {
public:
  /// The launch has the same code as the one that it replaces. Queued replays are not changed.
  virtual void replace(std::size_t position, const held_launch& launch) = 0;
};

/// Thrown for a launch that smaller work-groups might get past the driver.
class launch_refused : public run_error {
public:
  launch_refused(const std::string& message, bool is_for_group_size)
      : run_error(message), is_for_group_size(is_for_group_size) {}

  /// If not, the driver is out of resources, which is also how an earlier kernel's crash can show.
  bool is_for_group_size;
};

/// A queue of commands that run in order, and apart from the host. Commands of different streams
/// are ordered only by events. If `ended` is not null, it gets the command's event.
class stream : public handle {
public:
  /// The launch takes the arguments that the kernel has now.
  virtual void launch(kernel& launched, const grid& over, event_ptr* ended) = 0;
  /// The pattern's size is a power of two up to `longest_pattern`, and divides both numbers.
  virtual void fill(memory& to, std::size_t offset, std::size_t bytes,
                    std::span<const std::byte> pattern) = 0;
  virtual void copy(memory& to, std::size_t to_offset, const memory& from, std::size_t from_offset,
                    std::size_t bytes) = 0;
  /// The host's bytes of these two are in use until the command is complete.
  virtual void upload(memory& to, std::size_t offset, std::span<const std::byte> from,
                      event_ptr* ended) = 0;
  virtual void download(std::span<std::byte> to, const memory& from, std::size_t offset,
                        event_ptr* ended) = 0;

  virtual event_ptr record() = 0;
  /// Holds back the stream's later commands, but not the host.
  virtual void wait_for(const event& other) = 0;
  /// Starts the queued commands, which a driver may otherwise hold back until someone waits.
  virtual void flush() = 0;
  /// Blocks the host until every command is complete.
  virtual void synchronize() = 0;

  /// These two are for a device that `has_graphs`.
  virtual void launch(const held_launch& /*held*/, event_ptr* /*ended*/) { lacks("graphs"); }
  virtual void replay(const graph& /*launches*/, event_ptr* /*ended*/) { lacks("graphs"); }

  /// These two are for a device that `shares_memory`. A wait is queued only after the command that
  /// will end it, so that it never depends on a host.
  virtual void raise(const counter& /*own*/, std::uint64_t /*value*/) { lacks("counters"); }
  virtual void wait_until(const counter& /*other*/, std::uint64_t /*value*/) { lacks("counters"); }

  static constexpr std::size_t longest_pattern = 128;
};

struct stream_options {
  /// Whether its events have timestamps.
  bool is_timed = false;
  /// For a device that `can_run_inline`: kernels run in the calling thread.
  bool is_inline = false;
  /// From 0. Where a driver allows, its groups start before those that wait in less urgent streams.
  int urgency = 0;
  /// One of the device's `separate_units`, or -1 for all of the device.
  int unit = -1;
};

/// A device that has been opened. It outlives all that it makes.
class device : public handle {
public:
  virtual std::unique_ptr<stream> make_stream(stream_options options) = 0;
  /// Whether short kernels can be spared the waking of the device's threads.
  [[nodiscard]] virtual bool can_run_inline() const { return false; }
  /// The compute units that can each have a stream. 0 if the device has not been divided.
  [[nodiscard]] virtual int separate_units() const { return 0; }

  /// The memory starts as a copy of `contents`, or undefined if that is null.
  virtual memory_ptr allocate(std::size_t bytes, const void* contents) = 0;
  /// Kernels get this very address. Any memory will do for a device that is `host_addressable`,
  /// and that of `allocate_pinned` for one that `reaches_pinned_memory`.
  virtual memory_ptr wrap_host_memory(std::span<std::byte> lent) = 0;
  /// Host memory that copies at full speed. Any thread may ask for it while kernels run.
  virtual std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) = 0;

  /// These two compile a source once. They throw input_error if the driver refuses it.
  virtual void build(const source_description& source) = 0;
  virtual kernel_ptr load(const kernel_image& image) = 0;
  /// The device whose driver compiles this one's OpenCL C.
  virtual device& compiler() { return *this; }

  /// For a device whose `page_bytes` is not 0.
  virtual std::unique_ptr<address_range> reserve_addresses() { lacks("pages"); }
  virtual std::unique_ptr<graph> make_graph(std::span<const held_launch> /*launches*/) {
    lacks("graphs");
  }

  /// These four are for a device that `shares_memory`. Shared memory must outlive all that other
  /// devices open of it. A counter starts at 0. Opening throws run_error if the driver refuses.
  virtual shared<memory> share_memory(std::size_t /*bytes*/) { lacks("shared memory"); }
  virtual memory_ptr open_memory(const shared_name& /*name*/) { lacks("shared memory"); }
  virtual shared<counter> share_counter() { lacks("counters"); }
  virtual std::unique_ptr<counter> open_counter(const shared_name& /*name*/) { lacks("counters"); }
};

/// Sets a kernel's arguments, from the first.
template <typename... Arguments>
void set_arguments(kernel& of, const Arguments&... arguments) {
  std::size_t index = 0;
  const auto set = [&]<typename Argument>(const Argument& value) {
    if constexpr (std::is_same_v<Argument, memory>) {
      of.set_memory(index++, &value);
    } else {
      static_assert(std::is_trivially_copyable_v<Argument> && !std::is_pointer_v<Argument>);
      of.set_value(index++, std::as_bytes(std::span(&value, 1)));
    }
  };
  (set(arguments), ...);
}

} // namespace dcl::backend

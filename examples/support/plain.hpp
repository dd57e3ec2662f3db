// What a one-device host program needs: options, buffers, launches and HDF5 files. It shares no
// code with dcl, so that the plain programs are an independent reference.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace plain {

using extents = std::vector<std::int64_t>;

/// The type and shape of a dataset. A vector's lanes are its last dimension.
struct layout {
  template <typename Scalar>
  static layout of(const extents& shape) {
    return {sizeof(Scalar), std::is_floating_point_v<Scalar>, std::is_signed_v<Scalar>, shape};
  }
  std::size_t bytes() const;

  std::size_t scalar_bytes;
  bool is_real;
  bool is_signed;
  extents shape;
};

struct device_memory;
struct device_kernel;
struct device_queue;

/// Copies share the device's memory.
struct buffer {
  /// The first `count` along the outermost dimension.
  buffer first(std::int64_t count) const;

  layout form;
  std::shared_ptr<device_memory> memory;
};

using kernel = std::shared_ptr<device_kernel>;

/// A `__local` array.
struct local_bytes {
  std::size_t count;
};

/// A value must have exactly the type of the kernel's parameter, and outlive the argument.
struct argument {
  argument(const buffer& passed) : memory(passed.memory.get()) {}
  argument(local_bytes array) : size(array.count) {}
  template <typename Value>
    requires std::is_trivially_copyable_v<Value>
  argument(const Value& passed) : value(&passed), size(sizeof(Value)) {}

  const device_memory* memory = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
};

/// The first GPU, or else the first device of any kind, with one in-order queue.
class device {
public:
  /// `kind` is "auto", "gpu" or "cpu".
  explicit device(const std::string& kind);

  void build(const std::string& source, const std::string& options);
  kernel find_kernel(const std::string& name);
  buffer zeros(const layout& form);
  /// `scalar` points to one of the buffer's type.
  void fill(const buffer& to, const void* scalar);
  /// With no `local`, the driver chooses the work-group size.
  void launch(const kernel& launched, std::initializer_list<argument> arguments,
              const extents& global, const extents& local = {});
  /// These wait until the whole buffer has been copied.
  void write(const buffer& to, const void* from);
  void read(const buffer& from, void* to);
  void finish();

private:
  std::shared_ptr<device_queue> queue_;
};

struct options {
  /// Names the kernels, NAME.cl beside the executable, and the default output.
  std::string name;
  std::map<std::string, std::string> settings;
  std::string input;
  std::string output;
  std::string devices = "auto";
};

class host : public device {
public:
  explicit host(const options& given);

  /// The value from `--set`, or else `preset`.
  int integer(const std::string& name, std::int64_t preset);
  double real(const std::string& name, double preset);
  std::int64_t input_extent(const std::string& dataset, std::size_t dimension) const;

  void build_kernels(const std::string& build_options = "");
  template <typename Scalar>
  buffer allocate(const extents& shape) {
    return timed_zeros(layout::of<Scalar>(shape));
  }

  /// Ends the set-up. `stop` gives the time since then and that of earlier allocations, which
  /// matches the `seconds` of a dcl report.
  void start();
  double stop();

  void load(const buffer& into, const std::string& dataset);
  void store(const buffer& from, const std::string& dataset);
  template <typename Scalar>
  void store_value(Scalar value, const std::string& dataset) {
    store(layout::of<Scalar>({}), &value, dataset);
  }
  template <typename Scalar>
  void store_values(const std::vector<Scalar>& values, const std::string& dataset) {
    store(layout::of<Scalar>({std::ssize(values)}), values.data(), dataset);
  }

private:
  buffer timed_zeros(const layout& form);
  void store(const layout& form, const void* values, const std::string& dataset) const;

  options options_;
  double allocating_ = 0;
  double started_ = 0;
};

/// A program's `main`. It reads the options, calls `job`, and prints `seconds TIME`.
int run(int argc, char** argv, const std::string& name, const std::function<void(host&)>& job);

inline std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

} // namespace plain

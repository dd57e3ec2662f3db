// The HDF5 file that `store` and `append` write.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "runtime/network/network.hpp"
#include "runtime/regions/region.hpp"
#include "runtime/storage/staged_file.hpp"
#include "runtime/storage/xdmf.hpp"

namespace dcl {

/// Every rank makes every call but `write`, in the same order. Data is written independently, so a
/// rank with none has nothing to join.
class output {
public:
  /// Raised when a reader would have to tell the new layout from the old.
  static constexpr int format_version = 1;

  /// Fails now if the file cannot be written, or is one of `kept`.
  output(network& ranks, const std::string& path, const std::vector<std::string>& kept);
  output(const output&) = delete;
  output& operator=(const output&) = delete;
  ~output();

  void record_parameter(const std::string& name, scalar type, number value);
  /// Makes a dataset, or with `as_frame` one more frame of it, the target of `write`.
  void begin(const std::string& name, const type& element, const shape& extents, bool as_frame);
  void write(const region& elements, const std::byte* packed);
  /// Closes the file, and gives it its name, with an XDMF file beside it if it holds grids.
  void publish();

private:
  struct handles;

  void create(const std::string& name, const stored_dataset& described);
  void check(bool succeeded) const;

  network& ranks_;
  std::string path_;
  std::vector<std::string> kept_;
  std::optional<staged_file> staged_;
  std::unique_ptr<handles> open_;
  std::map<std::string, stored_dataset> datasets_;
  const stored_dataset* current_ = nullptr;
};

} // namespace dcl

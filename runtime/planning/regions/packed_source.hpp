// A source whose values lie packed in the host's memory.
#pragma once

#include <algorithm>
#include <memory>

#include "runtime/planning/regions/blocks.hpp"
#include "runtime/planning/regions/value_source.hpp"

namespace dcl::regions {

class packed_source final : public value_source {
public:
  /// `packed` has the values of those elements, and stays as it is.
  packed_source(region elements, std::size_t element_bytes, std::shared_ptr<const std::byte> packed)
      : elements_(std::move(elements)), element_bytes_(element_bytes), packed_(std::move(packed)) {}

  void produce(const region& wanted, std::byte* to) override {
    for_each_run(blocks_of(wanted), [&](span run) {
      to = std::copy_n(packed_.get() + elements_.count_below(run.begin) * element_bytes_,
                       run.size() * element_bytes_, to);
    });
  }

private:
  region elements_;
  std::size_t element_bytes_;
  std::shared_ptr<const std::byte> packed_;
};

/// A source of these elements alone, which does not need `values` any more.
inline std::shared_ptr<value_source> kept_copy(value_source& values, region elements,
                                               std::size_t element_bytes) {
  const auto kept = std::make_shared<std::vector<std::byte>>(elements.count() * element_bytes);
  if (!elements.empty()) values.produce(elements, kept->data());
  return std::make_shared<packed_source>(std::move(elements), element_bytes,
                                         std::shared_ptr<const std::byte>(kept, kept->data()));
}

} // namespace dcl::regions

// Reserved addresses with a GPU's pages mapped into them, so that a share grows where it lies.
#pragma once

#include "runtime/platform/backend/backend.hpp"
#include "runtime/platform/cuda_driver/context.hpp"

namespace dcl::cuda_driver {

/// Pages of a GPU's memory. They have no address until they are mapped, which may be at several.
class page_block : public backend::handle {
public:
  page_block(const context& in, std::int64_t bytes);
  ~page_block() override;

  const context in;
  const std::int64_t bytes;
  physical_pages pages = 0;
};

/// `padding` is one page, which is mapped on both sides of each run of pages. A kernel may load
/// beyond its share and discard the values, and would otherwise crash.
std::unique_ptr<backend::address_range> make_address_range(
    std::shared_ptr<const page_block> padding);

} // namespace dcl::cuda_driver

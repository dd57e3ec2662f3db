// The ways in which AMD's driver differs, and what dcl does about each.
#pragma once

#include <optional>

#include "dcl/plan/description.hpp"

namespace dcl::opencl {

/// The PCI domain of the driver's GPU at this position, whose bus, device and function are packed
/// as in `location`. OpenCL does not tell it, and the GPUs of an MI300A node differ in nothing
/// else. So it comes from the HSA runtime beneath the driver, if there is one.
std::optional<std::uint32_t> pci_domain_of_amd_gpu(std::size_t position, std::uint32_t location);

/// The driver builds a kernel for groups of up to 256 work-items, unless its text says otherwise.
constexpr std::int64_t usual_amd_group = 256;

/// The source, with every kernel built for groups of up to that size. A larger size leaves each
/// work-item fewer registers.
source_description for_amd_groups(source_description source, std::int64_t items);

} // namespace dcl::opencl

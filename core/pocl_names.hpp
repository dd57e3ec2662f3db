// PoCL names a device after the driver that runs it, and then after the processor.
#pragma once

#include <string>
#include <string_view>

namespace dcl {

/// "haswell-X" for PoCL 3's "basic-haswell-X" and "pthread-haswell-X", and for the later
/// "cpu-minimal-haswell-X" and "cpu-haswell-X".
inline std::string processor_in(const std::string& device_name) {
  constexpr std::string_view two_words = "cpu-minimal-";
  return device_name.substr(device_name.starts_with(two_words) ? two_words.size()
                                                               : device_name.find('-') + 1);
}

} // namespace dcl

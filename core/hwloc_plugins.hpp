// The plugins of hwloc that neither dcl nor its launcher has a use for.
#pragma once

#include <cstdlib>

namespace dcl {

/// They open every OpenCL driver, try to reach X servers, and load libxml2 and ICU where hwloc's
/// own parser will do. It holds for this process and those that it starts, unless the user has a
/// list.
inline void leave_out_hwloc_plugins() {
  setenv("HWLOC_PLUGINS_BLACKLIST", "hwloc_opencl,hwloc_gl,hwloc_xml_libxml", 0);
}

} // namespace dcl

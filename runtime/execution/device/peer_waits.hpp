// What a device's streams await from other devices, as far as a host that waits must know it.
#pragma once

#include "runtime/platform/backend/backend.hpp"

namespace dcl::device {

/// A host that sleeps in the driver cannot ask why another rank's device keeps its own waiting.
class peer_waits : public backend::handle {
public:
  /// Whether any may not have ended.
  virtual bool has_any() = 0;
  /// Comes before the host blocks on the event. It returns once no peer can be holding that up.
  virtual void attend(const backend::event& awaited) = 0;
};

} // namespace dcl::device

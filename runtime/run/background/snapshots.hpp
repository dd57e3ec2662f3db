// Snapshots, which carry buffers' memory between the foreground's workers and the background's.
#pragma once

#include "runtime/execution/executor/executor.hpp"
#include "runtime/execution/executor/worker.hpp"

namespace dcl::background {

/// All that a rank's workers held of one buffer at some time.
struct snapshot_memory {
  buffer_id buffer{};
  std::vector<std::unique_ptr<device::device_buffer>> by_worker{};
  std::vector<backend::event_ptr> copied{};
};

class snapshots {
public:
  /// Both outlive it.
  snapshots(executor::executor& foreground, executor::executor& background)
      : foreground_(foreground), background_(background) {}

  /// After the foreground's steps so far.
  snapshot_memory take(buffer_id buffer);
  /// It becomes the background's, which has no step under way. The memory that it replaces is kept
  /// for a later snapshot.
  void give(snapshot_memory taken);
  /// The background's memory becomes the foreground's. Neither has a step that touches it.
  void take_back(buffer_id buffer);

private:
  snapshot_memory spare_for(buffer_id buffer);

  executor::executor& foreground_;
  executor::executor& background_;
  /// Memory serves one buffer only, so that elements which were never written are zero in it.
  std::multimap<buffer_id, snapshot_memory> spares_;
};

} // namespace dcl::background

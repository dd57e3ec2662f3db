#include "runtime/run/background/snapshots.hpp"

#include <utility>

namespace dcl::background {

snapshot_memory snapshots::spare_for(buffer_id buffer) {
  if (const auto found = spares_.find(buffer); found != spares_.end())
    return std::move(spares_.extract(found).mapped());
  snapshot_memory made{buffer};
  for (std::size_t local_id = 0; local_id < foreground_.workers().local.size(); ++local_id) {
    executor::worker& on = foreground_.worker_at(local_id);
    made.by_worker.push_back(std::make_unique<device::device_buffer>(
        on.device, on[buffer].element(), static_cast<int>(buffer)));
  }
  return made;
}

snapshot_memory snapshots::take(buffer_id buffer) {
  foreground_.flush();
  foreground_.check_promises();
  snapshot_memory taken = spare_for(buffer);
  for (std::size_t local_id = 0; local_id < taken.by_worker.size(); ++local_id) {
    executor::worker& on = foreground_.worker_at(local_id);
    device::device_buffer& copy = *taken.by_worker[local_id];
    on.require_room(on[buffer].layout().bytes - copy.layout().bytes);
    copy.copy_from(on[buffer]);
    taken.copied.push_back(on.device.start_all());
  }
  return taken;
}

void snapshots::give(snapshot_memory taken) {
  for (const backend::event_ptr& copy : std::exchange(taken.copied, {})) copy->synchronize();
  const buffer_id buffer = taken.buffer;
  for (std::size_t local_id = 0; local_id < taken.by_worker.size(); ++local_id)
    background_.worker_at(local_id).exchange(buffer, *taken.by_worker[local_id]);
  spares_.emplace(buffer, std::move(taken));
}

void snapshots::take_back(buffer_id buffer) {
  foreground_.flush();
  for (std::size_t local_id = 0; local_id < foreground_.workers().local.size(); ++local_id) {
    executor::worker& on = foreground_.worker_at(local_id);
    device::device_buffer passing(on.device, on[buffer].element(), static_cast<int>(buffer));
    background_.worker_at(local_id).exchange(buffer, passing);
    on.exchange(buffer, passing);
    background_.worker_at(local_id).exchange(buffer, passing);
  }
}

} // namespace dcl::background

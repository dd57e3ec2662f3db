#include "runtime/pieces/snapshots.hpp"

namespace dcl {

snapshot_memory snapshots::spare_for(buffer_id buffer) {
  if (const auto found = spares_.find(buffer); found != spares_.end())
    return std::move(spares_.extract(found).mapped());
  snapshot_memory made{buffer};
  for (std::size_t place = 0; place < foreground_.workers().local.size(); ++place) {
    worker& on = foreground_.worker_at(place);
    made.by_place.push_back(std::make_unique<device_buffer>(on.hardware, on[buffer].element_bytes(),
                                                            static_cast<int>(buffer)));
  }
  return made;
}

snapshot_memory snapshots::take(buffer_id buffer) {
  foreground_.flush();
  snapshot_memory taken = spare_for(buffer);
  for (std::size_t place = 0; place < taken.by_place.size(); ++place) {
    worker& on = foreground_.worker_at(place);
    device_buffer& copy = *taken.by_place[place];
    on.require_room(on[buffer].layout().bytes - copy.layout().bytes);
    copy.copy_from(on[buffer]);
    taken.copied.push_back(on.hardware.end_of(lane::main));
  }
  return taken;
}

void snapshots::give(snapshot_memory taken) {
  for (const cl::Event& copy : std::exchange(taken.copied, {}))
    check(copy.wait(), "copying a buffer");
  const buffer_id buffer = taken.buffer;
  for (std::size_t place = 0; place < taken.by_place.size(); ++place)
    background_.worker_at(place).exchange(buffer, *taken.by_place[place]);
  spares_.emplace(buffer, std::move(taken));
}

void snapshots::take_back(buffer_id buffer) {
  foreground_.flush();
  for (std::size_t place = 0; place < foreground_.workers().local.size(); ++place) {
    worker& on = foreground_.worker_at(place);
    device_buffer passing(on.hardware, on[buffer].element_bytes(), static_cast<int>(buffer));
    background_.worker_at(place).exchange(buffer, passing);
    on.exchange(buffer, passing);
    background_.worker_at(place).exchange(buffer, passing);
  }
}

} // namespace dcl

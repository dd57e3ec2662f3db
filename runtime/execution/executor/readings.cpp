// What the executor gives the host: values, sums and figures.
#include "runtime/execution/executor/executor.hpp"

namespace dcl::executor {

std::shared_ptr<std::byte> executor::host_memory(std::size_t bytes) const {
  const device::device_context& first = workers_.front()->device;
  if (first.can().host_addressable) {
    const auto pages = std::make_shared<node::host_pages>(0);
    std::byte* data = pages->cover({0, static_cast<int64_t>(bytes)});
    constexpr std::size_t page = 4096;
    for (std::size_t at = 0; at < bytes; at += page) data[at] = {};
    return {pages, data};
  }
  return first.driver().allocate_pinned(bytes);
}

worker& executor::ready_to_read(std::size_t local_id) {
  flush();
  // The worker's own launches may yet share a graph with a kernel that reads their results.
  for (const auto& on : workers_) {
    if (on->local_id != local_id) on->device.release_held();
  }
  return *workers_[local_id];
}

void executor::read_into(std::byte* to, std::size_t local_id, buffer_id buffer,
                         const regions::region& elements) {
  worker& on = ready_to_read(local_id);
  on.host.read_into(to, on[buffer], elements);
}

const std::byte* executor::read(std::size_t local_id, buffer_id buffer,
                                const regions::region& elements) {
  worker& on = ready_to_read(local_id);
  return on.host.read(on[buffer], elements);
}

void executor::reduce(std::size_t local_id, buffer_id buffer, const regions::region& elements,
                      device::partial_reduction& into) {
  worker& on = ready_to_read(local_id);
  const regions::region rest = on.reduces.add_long_runs(on[buffer], elements, into);
  for_each_portion(rest, regions::portion_of(on[buffer].element_bytes()),
                   [&](const regions::region& portion) {
                     into.add(on.host.read(on[buffer], portion), portion.count());
                   });
}

void executor::release(buffer_id buffer) {
  flush();
  for (const auto& on : workers_) on->release(buffer);
}

std::vector<trace::kernel_totals> executor::kernels_by_device() const {
  std::vector<trace::kernel_totals> all;
  all.reserve(workers_.size());
  for (const auto& on : workers_) all.push_back(on->device.totals());
  return all;
}

std::vector<executor::form_used> executor::forms_used() const {
  std::vector<form_used> all;
  for (const auto& on : workers_) {
    for (const kernels::kernel_set& kernel : on->kernels) {
      for (const kernels::form_choice& used : kernel.forms_used())
        all.push_back({used, kernel.described().name, on->device.info().model});
    }
  }
  return all;
}

double executor::idle_seconds() const {
  const trace::rank_activity& activity = transport_.recorded.activity();
  return measured().build_seconds + activity.io_seconds + activity.host_seconds;
}

executor::figures executor::measured() const {
  figures all{.bytes_sent = queue_.bytes_sent(), .tiled_launches = tiles_.launches()};
  for (const auto& on : workers_) {
    all.peak_device_bytes += on->peak_bytes();
    all.launches_in_graphs += on->device.replayed_launches();
    all.busy_seconds += on->device.busy_seconds();
    all.build_seconds += on->device.build_seconds();
  }
  return all;
}

} // namespace dcl::executor

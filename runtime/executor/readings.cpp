// What the executor gives the host: values, sums and figures.
#include "runtime/executor/executor.hpp"
#include "runtime/executor/part_runner.hpp"
#include "runtime/executor/tiled_run.hpp"

namespace dcl {

std::shared_ptr<std::byte> executor::host_memory(std::size_t bytes) const {
  const device& first = workers_.front()->hardware;
  if (first.info().works_in_host_memory) {
    const auto pages = std::make_shared<host_pages>(0);
    std::byte* data = pages->cover({0, static_cast<int64_t>(bytes)});
    constexpr std::size_t page = 4096;
    for (std::size_t at = 0; at < bytes; at += page) data[at] = {};
    return {pages, data};
  }
  const auto pinned = std::make_shared<pinned_memory>(first, bytes);
  return {pinned, pinned->data()};
}

void executor::read_into(std::byte* to, std::size_t place, buffer_id buffer,
                         const region& elements) {
  flush();
  worker& on = *workers_[place];
  if (const auto& view = on[buffer].in_host_memory(); view && elements.is_solid()) {
    on.hardware.finish();
    return copy_on_cores(on.hardware.info().compute_units, to, view->at(elements.bounds().begin),
                         elements.count() * view->element_bytes);
  }
  selection wanted(elements);
  on.passing.read_into(to, on[buffer], wanted);
}

const std::byte* executor::read(std::size_t place, buffer_id buffer, const region& elements) {
  flush();
  worker& on = *workers_[place];
  if (const auto& view = on[buffer].in_host_memory(); view && elements.is_solid()) {
    on.hardware.finish();
    return view->at(elements.bounds().begin);
  }
  selection wanted(elements);
  return on.passing.read(on[buffer], wanted);
}

void executor::summarise(std::size_t place, buffer_id buffer, const region& elements,
                         summary& into) {
  flush();
  worker& on = *workers_[place];
  const auto add = [&](const region& part) {
    const region rest = on.summaries.add_long_runs(on[buffer], part, into);
    for_each_portion(rest, portion_of(on[buffer].element_bytes()), [&](const region& portion) {
      into.add(read(place, buffer, portion), portion.count());
    });
  };
  if (slices_ == nullptr) return add(elements);
  constexpr int64_t elements_for_unit = 1 << 17;
  for_each_portion(elements, elements_for_unit * on.hardware.info().compute_units,
                   [&](const region& portion) {
                     add(portion);
                     slices_->rest();
                   });
}

void executor::release(buffer_id buffer) {
  flush();
  for (const auto& on : workers_) on->release(buffer);
}

std::vector<kernel_totals> executor::kernels_by_device() const {
  std::vector<kernel_totals> all;
  all.reserve(workers_.size());
  for (const auto& on : workers_) all.push_back(on->hardware.totals());
  return all;
}

std::vector<executor::form_used> executor::forms_used() const {
  std::vector<form_used> all;
  for (const auto& on : workers_) {
    for (const kernel_set& kernel : on->kernels) {
      for (const form_choice& used : kernel.forms_used())
        all.push_back({used, kernel.described().name, on->hardware.info().model()});
    }
  }
  return all;
}

device& executor::device_at(std::size_t place) { return workers_[place]->hardware; }

double executor::idle_seconds() const {
  const rank_activity& activity = network_.recorded.activity();
  return measured().build_seconds + activity.io_seconds + activity.host_seconds;
}

executor::figures executor::measured() const {
  figures all{.bytes_sent = bytes_sent_,
              .deepest_apron = deepest_apron_,
              .tiled_launches = tiles_->launches()};
  for (const auto& on : workers_) {
    all.peak_device_bytes += on->peak_bytes();
    all.busy_seconds += on->hardware.busy_seconds();
    all.build_seconds += on->hardware.build_seconds();
  }
  return all;
}

} // namespace dcl

// How a pipeline gives the host a buffer's values, wherever they are.
#include "runtime/planning/regions/blocks.hpp"
#include "runtime/run/pipeline/pipeline.hpp"

namespace dcl::pipeline {
namespace {

void produce_in_portions(
    regions::value_source& values, const regions::region& elements, std::size_t element_bytes,
    const std::function<void(const regions::region&, const std::byte*)>& visit) {
  std::vector<std::byte> bytes;
  for_each_portion(elements, regions::portion_of(element_bytes),
                   [&](const regions::region& portion) {
                     bytes.resize(portion.count() * element_bytes);
                     values.produce(portion, bytes.data());
                     visit(portion, bytes.data());
                   });
  values.rest();
}

} // namespace

planner::planner::share pipeline::share_of(std::size_t local_id, buffer_id buffer,
                                           const regions::region& elements) const {
  return planner_.share_of(executor_.workers().local[local_id], buffer,
                           *planner_.state()[buffer].held, elements);
}

/// Calls `visit(source&, region)` for the part of a share that is on no device.
template <typename Visit>
void pipeline::for_each_source(buffer_id buffer, const planner::planner::share& own, Visit visit) {
  for (const planner::source_read& read : own.from_sources)
    visit(*(*this)[buffer].sources[index_of(read.slot)], read.elements);
  if (own.zeros.empty()) return;
  regions::constant_source zeros(std::vector<std::byte>((*this)[buffer].element.bytes));
  visit(zeros, own.zeros);
}

void pipeline::collect(buffer_id buffer, const regions::region& elements,
                       const std::function<void(const regions::region&, const std::byte*)>& visit) {
  drain();
  const std::size_t element_bytes = (*this)[buffer].element.bytes;
  const std::vector<worker_id>& local = executor_.workers().local;
  for (std::size_t local_id = 0; local_id < local.size(); ++local_id) {
    const planner::planner::share own = share_of(local_id, buffer, elements);
    for_each_portion(own.on_device, regions::portion_of(element_bytes),
                     [&](const regions::region& portion) {
                       visit(portion, executor_.read(local_id, buffer, portion));
                     });
    for_each_source(buffer, own, [&](regions::value_source& values, const regions::region& part) {
      produce_in_portions(values, part, element_bytes, visit);
    });
  }
}

void pipeline::copy_out(const save_point::buffer& saved,
                        const std::function<std::byte*(const regions::region&)>& room_for) {
  executor_.check_promises();
  const buffer_facts& facts = (*this)[saved.data];
  const int64_t most = regions::portion_of(facts.element.bytes);
  const std::vector<worker_id>& local = executor_.workers().local;
  for (std::size_t local_id = 0; local_id < local.size(); ++local_id) {
    const planner::planner::share own =
        planner_.share_of(local[local_id], saved.data, *saved.held, span{0, volume(facts.extents)});
    for_each_portion(own.on_device, most, [&](const regions::region& portion) {
      executor_.read_into(room_for(portion), local_id, saved.data, portion);
    });
    for (const planner::source_read& read : own.from_sources) {
      regions::value_source& values = *saved.sources[index_of(read.slot)];
      for_each_portion(read.elements, most, [&](const regions::region& portion) {
        values.produce(portion, room_for(portion));
      });
      values.rest();
    }
  }
}

void pipeline::reduce(buffer_id buffer, const regions::region& elements,
                      device::partial_reduction& into, const pacing& pace) {
  drain();
  const std::vector<worker_id>& local = executor_.workers().local;
  for (std::size_t local_id = 0; local_id < local.size(); ++local_id) {
    const planner::planner::share own = share_of(local_id, buffer, elements);
    if (!pace.pause) {
      executor_.reduce(local_id, buffer, own.on_device, into);
    } else {
      for_each_portion(own.on_device, pace.most_elements, [&](const regions::region& portion) {
        executor_.reduce(local_id, buffer, portion, into);
        pace.pause();
      });
    }
    for_each_source(buffer, own, [&](regions::value_source& values, const regions::region& part) {
      if (!values.constant().empty())
        return into.add_repeated(values.constant().data(), part.count());
      produce_in_portions(values, part, (*this)[buffer].element.bytes,
                          [&](const regions::region& portion, const std::byte* bytes) {
                            into.add(bytes, portion.count());
                          });
    });
  }
}

} // namespace dcl::pipeline

#include "runtime/execution/device/host_access.hpp"

#include <bit>

namespace dcl::device {
namespace {

/// Calls `copy(offset in the buffer's memory, packed bytes)` for each run.
template <typename Copy>
void for_each_packed_run(const device_buffer& buffer, const regions::selection& elements,
                         std::byte* packed, Copy copy) {
  regions::for_each_run(elements.blocks, [&](span run) {
    const std::size_t bytes = run.size() * elements.element_bytes;
    copy(buffer.offset_of(run.begin), std::span(packed, bytes));
    packed += bytes;
  });
}

} // namespace

const std::byte* host_access::read(const device_buffer& from, const regions::region& elements) {
  if (const auto& view = from.in_host_memory(); view && elements.is_solid()) {
    device_.finish();
    return view->at(elements.bounds().begin);
  }
  if (device_.can().reaches_pinned_memory && !elements.empty() &&
      elements.count() * from.element_bytes() <= pinned_results::bytes) {
    packer_.pack(from, {elements, from.element_bytes()}, {results_.on(device_)});
    return results_.awaited(device_);
  }
  on_host_.reserve(device_, elements.count() * from.element_bytes());
  read_into(on_host_.data(), from, elements);
  return on_host_.data();
}

void host_access::read_into(std::byte* to, const device_buffer& from,
                            const regions::region& elements) {
  const regions::selection wanted(elements, from.element_bytes());
  if (const auto& view = from.in_host_memory()) {
    device_.finish();
    if (!elements.is_solid()) return packer_.pack(from, wanted, to);
    return node::copy_on_cores(device_.info().compute_units, to, view->at(elements.bounds().begin),
                               wanted.bytes());
  }
  if (wanted.is_scattered()) {
    on_device_.reserve(device_, wanted.bytes());
    packer_.pack(from, wanted, {on_device_.memory()});
    device_.download(stream_id::compute, {to, wanted.bytes()}, on_device_.memory(), 0);
  } else {
    for_each_packed_run(from, wanted, to, [&](std::size_t offset, std::span<std::byte> run) {
      device_.download(stream_id::compute, run, from.memory(), offset);
    });
  }
  device_.finish();
}

void host_access::write_staged(const device_buffer& to, const regions::selection& elements) {
  std::byte* from = on_host_.data();
  if (to.in_host_memory()) {
    device_.finish();
    return packer_.unpack(from, elements, to);
  }
  if (elements.is_scattered()) {
    on_device_.reserve(device_, elements.bytes());
    device_.upload(stream_id::compute, on_device_.memory(), 0, {from, elements.bytes()});
    packer_.unpack({on_device_.memory()}, elements, to);
  } else {
    for_each_packed_run(to, elements, from, [&](std::size_t offset, std::span<std::byte> run) {
      device_.upload(stream_id::compute, to.memory(), offset, run);
    });
  }
  device_.finish();
}

void host_access::write(const device_buffer& to, const regions::region& elements,
                        regions::value_source& values) {
  const std::span<const std::byte> constant = values.constant();
  if (elements.is_solid() && std::has_single_bit(constant.size()) &&
      constant.size() <= backend::stream::longest_pattern && to.is_within_memory()) {
    return device_.stream().fill(to.memory(), to.offset_of(elements.bounds().begin),
                                 elements.count() * constant.size(), constant);
  }
  const auto produce = [&](const regions::region& portion, std::byte* into) {
    const trace::instant since = trace::clock_now();
    values.produce(portion, into);
    recorded_.did_io("load or fill", since, portion.count() * to.element_bytes());
  };
  for_each_portion(elements, regions::portion_of(to.element_bytes()),
                   [&](const regions::region& portion) {
                     if (const auto& view = to.in_host_memory(); view && portion.is_solid()) {
                       device_.finish();
                       return produce(portion, view->at(portion.bounds().begin));
                     }
                     on_host_.reserve(device_, portion.count() * to.element_bytes());
                     produce(portion, on_host_.data());
                     write_staged(to, {portion, to.element_bytes()});
                   });
  values.rest();
}

} // namespace dcl::device

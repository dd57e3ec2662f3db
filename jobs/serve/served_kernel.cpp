#include "jobs/serve/served_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace dcl::serve {

served_kernel::served_kernel(pipeline::pipeline& steps, packed_kernel packed)
    : steps_(steps),
      packed_(std::move(packed)),
      usual_(steps, packed_.source, packed_.described, packed_.function),
      pointers_(packed_.described.parameters.size()) {
  for (const clauses::access& touched : usual_.function()->accesses) {
    pointer_facts& pointer = pointers_[touched.parameter];
    pointer.is_written = pointer.is_written || touched.mode != clauses::access_mode::reads;
    pointer.gives_indices = pointer.gives_indices || touched.implied;
    pointer.is_special = pointer.is_special || touched.implied ||
                         touched.mode == clauses::access_mode::reduces ||
                         touched.mode == clauses::access_mode::scatters;
  }
}

std::string served_kernel::obstacle_in(const to_ranks::launch& request) {
  const std::vector<kernel_parameter>& parameters = packed_.described.parameters;
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    if (request.buffers[p].id == to_ranks::memory_id::none) {
      if (!pointers_[p].gives_indices) continue;
      return fmt::format("its index buffer '{}' is a null pointer", parameters[p].name);
    }
    for (std::size_t q = 0; q < p; ++q) {
      if (request.buffers[q] == request.buffers[p] &&
          (pointers_[p].is_written || pointers_[q].is_written) &&
          (pointers_[p].is_special || pointers_[q].is_special ||
           parameters[p].of.bytes != parameters[q].of.bytes)) {
        return fmt::format("one buffer is passed for '{}' and '{}', which use it in different ways",
                           parameters[q].name, parameters[p].name);
      }
    }
  }
  return usual_.take_values(std::as_bytes(std::span(request.values)))
             ? ""
             : "an argument of its meta-function is 2^63 or more";
}

std::string served_kernel::launch(const to_ranks::launch& request,
                                  const std::vector<byte_buffer*>& buffers) {
  const std::string obstacle = obstacle_in(request);
  const bool is_whole = !obstacle.empty();
  if (is_whole && !whole_) whole_.emplace(steps_, packed_.source, packed_.described, nullptr);
  if (is_whole) whole_->take_values(std::as_bytes(std::span(request.values)));

  views_.assign(buffers.size(), nullptr);
  data_.assign(buffers.size(), buffer_id::none);
  for (std::size_t p = 0; p < buffers.size(); ++p) {
    if (buffers[p] == nullptr) continue;
    const to_ranks::memory_range& range = request.buffers[p];
    // With no meta-function, types do not matter, and one buffer must be one piece of memory.
    const std::size_t typed =
        is_whole ? std::ranges::find(request.buffers, range) - request.buffers.begin() : p;
    views_[p] =
        &buffers[p]->view_of({range.first, range.end}, packed_.described.parameters[typed].of,
                             !is_whole && pointers_[p].is_special);
    data_[p] = views_[p]->data;
  }

  const auto& [dimensions, has_local, global, local, offset] = request.sizes;
  const planner::step& planned =
      *(is_whole ? *whole_ : usual_).launch({dimensions, global, local, offset, has_local}, data_);
  std::string reason = is_whole && !planned.uncut_reason.empty() ? obstacle : planned.uncut_reason;
  for (std::size_t p = 0; p < buffers.size(); ++p) {
    if (buffers[p] != nullptr && pointers_[p].is_written)
      buffers[p]->note_change(*views_[p], views_[p]->bytes);
  }
  for (byte_buffer* used : buffers) {
    if (used != nullptr) used->tidy();
  }
  ++launches;
  uncut_launches += reason.empty() ? 0 : 1;
  return reason;
}

} // namespace dcl::serve

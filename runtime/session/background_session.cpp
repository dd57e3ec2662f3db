#include "runtime/session/background_session.hpp"

#include "core/errors.hpp"

namespace dcl {
namespace {

/// Making a communicator blocks, which it may do once no rank can fail before it.
int after_barrier(network& ranks) {
  ranks.barrier();
  return ranks.communicator();
}

} // namespace

background_parts::background_parts(network& foreground, const executor& devices,
                                   part_runner& slices, observer& listener)
    : listener_(listener),
      ranks_(after_barrier(foreground), foreground.recorded.most_events()),
      executor_(ranks_, devices, slices),
      post_(ranks_, executor_.workers()) {}

background_session::background_session(network& foreground, const declarations& declared,
                                       const executor& devices, part_runner& slices,
                                       observer& listener)
    : background_parts(foreground, devices, slices, listener),
      session(declared, *this, executor_, post_, where_) {
  has_begun_ = true;
  steps_.shares_for = [this](const launch_request&, const std::vector<std::byte>&) {
    return shares_;
  };
  start();
  ranks_.recorded.start();
}

void background_session::run(const setting& given, const block_body& body) {
  for (const auto& [name, data] : given.names) data_of_[index_of(name)] = data;
  for (const pipeline::mark::buffer& contents : given.contents) steps_.adopt(contents);
  steps_.add_grids(given.grids);
  shares_ = given.shares;
  bytes_captured_ = 0;
  try {
    reporting_at(where_, [&] { body(*this, where_); });
  } catch (const user_error&) {
    print_waiting_lines();
    throw;
  }
  steps_.drain();
  executor_.finish();
}

captured_write& background_session::capture(captured_write added) {
  constexpr double most_bytes_for_rank = 1 << 28;
  constexpr std::size_t most_writes = 1 << 12;
  if (bytes_captured_ > most_bytes_for_rank * ranks_.size() || writes.size() >= most_writes) {
    when_full();
    bytes_captured_ = 0;
  }
  bytes_captured_ +=
      static_cast<double>(volume(added.extents)) * static_cast<double>(added.element.bytes);
  return writes.emplace_back(std::move(added));
}

void background_session::write(buffer /*named*/, buffer_id data, span elements,
                               const shape& extents, const std::string& dataset, bool as_frame) {
  if (!declared_.has_output()) return;
  const type element = steps_[data].element;
  captured_write& into = capture({where_, dataset, element, extents, as_frame});
  steps_.collect(data, elements, [&](const region& portion, const std::byte* bytes) {
    into.portions.emplace_back(portion.shifted(-elements.begin),
                               std::vector(bytes, bytes + portion.count() * element.bytes));
  });
}

void background_session::write(scalar type, number value, const std::string& dataset,
                               bool as_frame) {
  std::vector<std::byte> bytes(bytes_of(type));
  encode(type, value, bytes.data());
  if (!declared_.has_output()) return;
  captured_write& into = capture({where_, dataset, scalar_type(type), {}, as_frame});
  if (ranks_.rank() == 0) into.portions.emplace_back(span{0, 1}, std::move(bytes));
}

} // namespace dcl

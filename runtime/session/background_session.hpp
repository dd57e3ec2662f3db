// The session in which `background` blocks run: a second planner and executor, on the same devices.
#pragma once

#include "runtime/session/run_figures.hpp"
#include "runtime/session/session.hpp"

namespace dcl {

/// A `store` or an `append`, with this rank's share of its values.
struct captured_write {
  place where;
  std::string dataset;
  type element;
  shape extents;
  bool as_frame = false;
  std::vector<std::pair<region, std::vector<std::byte>>> portions{};
};

/// A base, so that it is made before the session that uses it.
struct background_parts : observer {
  background_parts(network& foreground, const executor& devices, part_runner& slices,
                   observer& listener);

  void progress(double /*fraction*/) override {}
  void print(const std::string& line) override { listener_.print(line); }
  void warn(const std::string& text) override {
    if (has_begun_) listener_.warn(text);
  }
  void inform(const std::string& text) override { listener_.inform(text); }

  observer& listener_;
  /// What a session says of the whole job has been said by the foreground.
  bool has_begun_ = false;
  network ranks_;
  executor executor_;
  network_post post_;
  place where_;
};

/// It makes no collective call of HDF5, since ranks run a block at different moments.
class background_session final : background_parts, public session {
public:
  /// What a block needs from the foreground.
  struct setting {
    std::vector<std::pair<buffer, buffer_id>> names{};
    /// Of the buffers that have changed since the background last got them.
    std::vector<pipeline::mark::buffer> contents{};
    std::shared_ptr<const team> shares{};
    std::set<triple> grids{};
  };

  /// Every rank calls this at the same point. All five outlive the session.
  background_session(network& foreground, const declarations& declared, const executor& devices,
                     part_runner& slices, observer& listener);

  /// Returns when all that the block does has been run. The memory of the contents is in place.
  void run(const setting& given, const block_body& body);
  [[nodiscard]] pipeline::mark::buffer contents_of(buffer name) {
    return steps_.contents_of(data_of(name));
  }
  [[nodiscard]] network& ranks() { return ranks_; }
  [[nodiscard]] executor& devices() { return executor_; }
  [[nodiscard]] const pipeline& steps() const { return steps_; }

  /// For the foreground to take, when a block has ended or `when_full` is under way.
  std::vector<captured_write> writes;
  /// Called at the same statement on every rank. It returns when the writes have been taken.
  std::function<void()> when_full;

private:
  void start() override { add_kernels(); }
  void mark() override {}
  void write(buffer named, buffer_id data, span elements, const shape& extents,
             const std::string& dataset, bool as_frame) override;
  void write(scalar type, number value, const std::string& dataset, bool as_frame) override;
  number summarise(summary::kind wanted, buffer of, const region& elements) override {
    return summarise_among(ranks_, wanted, of, elements);
  }
  captured_write& capture(captured_write added);

  std::shared_ptr<const team> shares_;
  /// By all ranks, of `writes`.
  double bytes_captured_ = 0;
};

} // namespace dcl

// One pass through a plan's `run` block: what stands behind the calls on `job`. It has what a run
// and a forecast share, which is everything up to the steps.
#pragma once

#include <deque>
#include <set>

#include "runtime/session/copier.hpp"
#include "runtime/session/declarations.hpp"
#include "runtime/session/plan_state.hpp"

namespace dcl {

class session {
public:
  /// Runs a block's statements in that session, and keeps their place there.
  using block_body = std::function<void(session&, place&)>;

  session(const session&) = delete;
  session& operator=(const session&) = delete;
  virtual ~session();

  /// After a failure: what the job printed before it is still shown.
  void print_waiting_lines() { steps_.print_waiting_lines(); }

protected:
  /// All five outlive the session. `where` is the place of the statement under way.
  session(const declarations& declared, observer& listener, step_runner& devices, post& letters,
          const place& where);

  /// Before the first statement. It calls `add_kernels`.
  virtual void start() = 0;
  virtual void open_loop(bool /*is_while*/) {}
  /// Between two passes of the innermost loop.
  virtual void mark() = 0;
  /// It must not throw.
  virtual void close_loop() {}
  virtual void load(buffer into, const std::string& dataset,
                    std::initializer_list<slice_index> indices);
  virtual void fill(buffer target, const region& elements, std::shared_ptr<source> values);
  /// The elements are those of a slice of `named`, and `data` may be a copy of them.
  virtual void write(buffer named, buffer_id data, span elements, const shape& extents,
                     const std::string& dataset, bool as_frame) = 0;
  virtual void write(scalar type, number value, const std::string& dataset, bool as_frame) = 0;
  virtual number summarise(summary::kind wanted, buffer of, const region& elements) = 0;
  /// Unless a session has a background, a block runs where it stands.
  virtual void run_block(const background_block& /*block*/, const block_body& body, place& where) {
    body(*this, where);
  }
  virtual void wait_for(const void* /*cell*/) {}
  /// For a name that `is_away_`.
  virtual void bring_back(buffer /*name*/) {}
  virtual void after_launch(kernel /*launched*/) {}

  void add_kernels();
  number summarise_among(network& ranks, summary::kind wanted, buffer of, const region& elements);
  [[nodiscard]] std::shared_ptr<source> open(buffer into, const std::string& dataset,
                                             std::initializer_list<slice_index> indices);
  /// Returns whether that is news to the user. It is an error under --strict.
  bool note_uncut(const std::string& name, const std::string& reason);
  void claim(buffer name) {
    if (is_away_[index_of(name)] != 0) bring_back(name);
  }
  [[nodiscard]] buffer_id data_of(buffer name) {
    claim(name);
    return data_of_[index_of(name)];
  }
  [[nodiscard]] const std::string& name_of(buffer name) const {
    return declared_.buffers[index_of(name)].name;
  }

  const declarations& declared_;
  observer& observer_;
  pipeline steps_;
  /// By buffer name.
  std::vector<buffer_id> data_of_;
  /// By buffer name: whether the background may have changed it.
  std::vector<std::uint8_t> is_away_;
  plan_state state_;
  /// In the order of `declared_.kernels`.
  std::deque<launcher> launchers_;
  /// By kernel, the first reason.
  std::map<std::string, std::string> uncut_;

private:
  friend class job;
  friend class loop;
  friend class kept;

  [[nodiscard]] strided_slice resolve(const slice& written);
  /// Once for each place.
  void warn(place where, const std::string& text);
  void report_uncut(kernel launched, const std::string& reason);
  void write_slice(const slice& from, const std::string& dataset, bool as_frame);
  number summarise_slice(summary::kind wanted, const slice& of);

  copier copier_{steps_};
  std::set<std::pair<int, int>> warned_at_;
};

} // namespace dcl

// The part of a run that calls a host program back between statements, and gives it the buffers.
#pragma once

#include "dcl/host/hosted_job.hpp"
#include "runtime/run/live/live_run.hpp"

namespace dcl::live {

/// Callbacks are by dataset, whether or not its name starts with a slash. Null if there is none.
const callback* feeder_of(const hosted_job& job, const std::string& dataset);

class host_callbacks final : public session::session_part, stage {
public:
  /// Both outlive it.
  host_callbacks(live_run& run, const hosted_job& job);

private:
  void begin() override { call(job_.at_start); }
  void end() override { call(job_.at_end); }
  bool load(const std::string& dataset) override;
  void after_launch(kernel launched) override;
  bool run_block(const background_block& block, const session::block_body& body,
                 spec_location& where) override;
  void call(const callback& host_code);

  [[nodiscard]] number parameter(const std::string& name) const override;
  [[nodiscard]] shape extents(const std::string& name) const override;
  void write_bytes(const std::string& name, value_type given, std::span<const std::byte> bytes,
                   int64_t first) override;
  std::vector<std::byte> read_bytes(const std::string& name, value_type wanted, int64_t first,
                                    int64_t count) override;
  void visit_share(const std::string& name, value_type wanted, const share_visitor& visit) override;

  [[nodiscard]] buffer buffer_named(const std::string& name) const;
  /// Checks that the elements are the buffer's, and of its type.
  buffer_id data_for(const std::string& name, value_type values, int64_t first, int64_t& count);
  void collect_runs(buffer_id data, span elements, const share_visitor& visit);

  live_run& run_;
  comm::network& ranks_;
  session::session& plan_;
  const hosted_job& job_;
  /// By kernel. Null where there is none.
  std::vector<const callback*> after_launch_;
  /// By the ranks' stretches, so that a loop which feeds the same ones is replayed.
  std::map<std::vector<int64_t>, std::shared_ptr<const planner::distribution>> holders_;
};

} // namespace dcl::live

// A run inside a host program, which is called back between statements.
#pragma once

#include "dcl/host/hosted_job.hpp"
#include "runtime/session/live_session.hpp"

namespace dcl {

/// Callbacks are by dataset, whether or not its name starts with a slash. Null if there is none.
const callback* feeder_of(const hosted_job& job, const std::string& dataset);

class host_session final : public live_session, private stage {
public:
  /// All four outlive it.
  host_session(network& ranks, const declarations& declared, observer& listener,
               const hosted_job& job);

  run_figures finish() override;

private:
  void start() override;
  void load(buffer into, const std::string& dataset,
            std::initializer_list<slice_index> indices) override;
  void after_launch(kernel launched) override;
  void run_block(const background_block& block, const block_body& body, place& where) override;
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

  const hosted_job& job_;
  /// By kernel. Null where there is none.
  std::vector<const callback*> after_launch_;
  int blocks_open_ = 0;
  /// By the ranks' stretches, so that a loop which feeds the same ones is replayed.
  std::map<std::vector<int64_t>, std::shared_ptr<const distribution>> holders_;
};

} // namespace dcl

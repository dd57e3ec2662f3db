// What a pipeline needs of the other ranks apart from buffers' elements: the inspector's index
// lists, and the rest of a reduction. Every rank makes each call.
#pragma once

#include "runtime/execution/device/partial_reduction.hpp"
#include "runtime/execution/executor/device_table.hpp"
#include "runtime/planning/planner/inspection.hpp"
#include "runtime/platform/comm/network.hpp"

namespace dcl::pipeline {

struct inspection_message {
  struct warning {
    spec_location where;
    std::string text;
    auto members() { return std::tie(where, text); }
  };
  std::vector<planner::inspection::index_list> lists;
  /// These go to every rank, and arrive in the order of their senders.
  std::vector<warning> warnings;
  auto members() { return std::tie(lists, warnings); }
};

class peers {
public:
  peers() = default;
  peers(const peers&) = delete;
  peers& operator=(const peers&) = delete;
  virtual ~peers() = default;

  /// Whether there are other processes, which must hear of a warning too.
  [[nodiscard]] virtual bool reaches_others() const = 0;
  /// As in `inspection`.
  virtual inspection_message deliver(const inspection_message& sent) = 0;
  virtual inspection_message publish(const inspection_message& sent) = 0;
  /// Adds in the other ranks' parts.
  virtual void combine(device::partial_reduction& own) = 0;
};

class network_peers final : public peers {
public:
  /// Both outlive it.
  network_peers(comm::network& ranks, const executor::device_table& workers)
      : ranks_(ranks), workers_(workers) {}

  [[nodiscard]] bool reaches_others() const override { return ranks_.size() > 1; }
  inspection_message deliver(const inspection_message& sent) override;
  inspection_message publish(const inspection_message& sent) override;
  void combine(device::partial_reduction& own) override;

private:
  comm::network& ranks_;
  const executor::device_table& workers_;
};

} // namespace dcl::pipeline

// Carries the planner's lists of elements between ranks. Every rank makes each call.
#pragma once

#include "runtime/executor/roster.hpp"
#include "runtime/planner/inspection.hpp"

namespace dcl {

struct mail {
  struct warning {
    place where;
    std::string text;
  };
  std::vector<inspection::letter> letters;
  /// These go to every rank, and arrive in the order of their senders.
  std::vector<warning> warnings;
};

class post {
public:
  post() = default;
  post(const post&) = delete;
  post& operator=(const post&) = delete;
  virtual ~post() = default;

  /// Whether there are other processes, which must hear of a warning too.
  [[nodiscard]] virtual bool reaches_others() const = 0;
  /// As in `inspection`.
  virtual mail deliver(const mail& sent) = 0;
  virtual mail publish(const mail& sent) = 0;
};

class network_post final : public post {
public:
  /// Both outlive it.
  network_post(network& ranks, const roster& workers) : ranks_(ranks), workers_(workers) {}

  [[nodiscard]] bool reaches_others() const override { return ranks_.size() > 1; }
  mail deliver(const mail& sent) override;
  mail publish(const mail& sent) override;

private:
  network& ranks_;
  const roster& workers_;
};

} // namespace dcl

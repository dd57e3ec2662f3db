// One rank's run of a plan: what stands behind the calls on `job`.
#pragma once

#include <chrono>
#include <deque>
#include <set>

#include "runtime/session/copier.hpp"
#include "runtime/session/parameters.hpp"
#include "runtime/session/run_figures.hpp"
#include "runtime/storage/output.hpp"

namespace dcl {

class session {
public:
  /// Checks the settings and opens the devices. All four outlive the session.
  session(network& ranks, const job_description& described, const job_settings& settings,
          observer& listener);

  /// Runs the plan, and publishes its output. After an exception the session must not be destroyed,
  /// since devices and the network may still be using its memory.
  run_figures run(void (*plan)(job&));

private:
  friend class job;
  friend class loop;

  [[nodiscard]] buffer_id data_of(buffer name) const { return data_of_[index_of(name)]; }
  [[nodiscard]] strided_slice resolve(const slice& written) const;
  number parameter(const std::string& name, std::optional<number> preset);
  kernel declare_kernel(
      const std::string& name,
      const std::function<std::shared_ptr<const meta_function>(const kernel_description&)>&
          function);
  void start();
  /// Once for each place.
  void warn(place where, const std::string& text);
  void report_uncut(kernel launched, const std::string& reason);
  void write(const slice& from, const std::string& dataset, bool as_frame);
  void write(scalar type, number value, const std::string& dataset, bool as_frame);
  number summarise(summary::kind wanted, const slice& of);

  network& ranks_;
  const job_description& described_;
  const job_settings& settings_;
  observer& observer_;
  parameters parameters_;
  inputs inputs_;
  executor executor_;
  pipeline steps_;
  copier copier_{steps_};
  std::optional<output> output_;

  std::vector<std::pair<std::string, number>> parameter_values_;
  /// By buffer name.
  std::vector<std::string> buffer_names_;
  std::vector<buffer_id> data_of_;
  /// Kernels are built once all declarations have been found sound.
  struct declared_kernel {
    const kernel_description* described;
    std::shared_ptr<const meta_function> function;
    place where;
  };
  std::vector<declared_kernel> declared_;
  std::deque<launcher> launchers_;
  std::set<kernel> reported_uncut_;
  std::set<std::pair<int, int>> warned_at_;

  /// The loops under way, outermost first.
  std::vector<const loop*> loops_;
  std::optional<std::chrono::steady_clock::time_point> started_;
  double build_seconds_at_start_ = 0;
};

} // namespace dcl

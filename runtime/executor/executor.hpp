// Carries out a rank's steps on its devices and the network. One thread makes every call.
#pragma once

#include <memory>
#include <unordered_map>

#include "runtime/executor/agreed_settings.hpp"
#include "runtime/executor/halo_meter.hpp"
#include "runtime/executor/step_runner.hpp"
#include "runtime/trace/kernel_total.hpp"

namespace dcl {

class device;
class launch_checker;
class tiled_run;
class worker;

class executor final : public step_runner {
public:
  /// `known` outlives it.
  executor(network& ranks, roster workers, executor_settings settings, const history& known);
  /// For the background: on the devices of `other`, with every launch going through `slices`, which
  /// outlives it.
  executor(network& ranks, const executor& other, part_runner& slices);
  ~executor() override;

  [[nodiscard]] const roster& workers() const override { return roster_; }
  void add_buffer(const type& element, int64_t elements) override;
  void add_kernel(const source_description& source, const kernel_description& described,
                  double operations) override;
  void expect(const std::shared_ptr<const step>& coming) override;
  void run(const command& current, const std::shared_ptr<const step>& next) override;
  const std::byte* read(std::size_t place, buffer_id buffer, const region& elements) override;
  void read_into(std::byte* to, std::size_t place, buffer_id buffer,
                 const region& elements) override;
  void summarise(std::size_t place, buffer_id buffer, const region& elements,
                 summary& into) override;
  void release(buffer_id buffer) override;
  [[nodiscard]] halo_settings halos() const override { return agreed_.halos; }
  [[nodiscard]] bool is_review_due() const override {
    return agreed_.tunes_halos && meter_.is_due();
  }
  void review_halos(int64_t launches_planned) override;

  /// Only for a job with one worker and no tiles. The checker outlives the last step.
  void check_with(launch_checker& checker) { checker_ = &checker; }

  /// Every rank calls this for a run that stops before `next`, which may be null. Some ranks may
  /// have begun that step's exchange, and MPI cannot be finalised until it has ended.
  void abandon(const std::shared_ptr<const step>& next);

  /// Hands the devices all the steps that wait.
  void flush();
  void finish();
  /// Waits until the devices are not far behind.
  void catch_up();

  /// Host memory that `read_into` fills at full speed. It must not outlive the executor. Getting it
  /// is slow, and this is the one call that any thread may make.
  [[nodiscard]] std::shared_ptr<std::byte> host_memory(std::size_t bytes) const;

  struct figures {
    int64_t bytes_sent = 0;
    int64_t peak_device_bytes = 0;
    double busy_seconds = 0;
    double build_seconds = 0;
    /// Since the depth last changed.
    int64_t deepest_apron = 0;
    int64_t tiled_launches = 0;
  };
  [[nodiscard]] figures measured() const;
  /// Spent on builds, on files and in a host program's code, which no cut or device would shorten.
  [[nodiscard]] double idle_seconds() const;
  [[nodiscard]] std::vector<kernel_totals> kernels_by_device() const;
  struct form_used : form_choice {
    std::string kernel;
    std::string device;
    friend bool operator==(const form_used&, const form_used&) = default;
  };
  [[nodiscard]] std::vector<form_used> forms_used() const;
  [[nodiscard]] device& device_at(std::size_t place);
  [[nodiscard]] worker& worker_at(std::size_t place) { return *workers_[place]; }

private:
  struct prepared_step;
  struct schedule;

  prepared_step& prepare(const std::shared_ptr<const step>& planned);
  const schedule& schedule_for(prepared_step& current, const step& planned, const step* next);
  void hold(const step& needed);
  void write_sources(const command& current);
  void run_by(part_runner& runner, const command& current, prepared_step& prepared, bool has_sent);
  void run_in_tiles(const command& current, prepared_step& prepared, bool has_sent);
  void launch(const command& current, const schedule& order, bool interior);
  void overlap(prepared_step& inputs_of, const command& current, const schedule& order);
  void exchange_inputs(prepared_step& of);
  void start_inputs(prepared_step& of);
  void complete_inputs();
  void return_results(prepared_step& current);

  network& network_;
  roster roster_;
  executor_settings settings_;
  const history& known_;
  agreed_settings agreed_;
  std::vector<std::unique_ptr<worker>> workers_;
  std::unique_ptr<tiled_run> tiles_;
  launch_checker* checker_ = nullptr;
  part_runner* slices_ = nullptr;
  halo_meter meter_;
  int64_t deepest_apron_ = 0;
  std::vector<type> types_;
  std::vector<double> operations_;
  bool any_in_host_memory_ = false;

  /// By step id, for as long as the planner may replay the step.
  std::unordered_map<std::uint64_t, std::unique_ptr<prepared_step>> prepared_;
  std::size_t prepared_after_purge_ = 0;
  /// The step whose inputs are on their way, and the one whose inputs were sent ahead of it.
  prepared_step* under_way_ = nullptr;
  const step* sent_ahead_ = nullptr;
  int64_t bytes_sent_ = 0;
};

} // namespace dcl

// The executor runs a rank's steps: it sizes the workers' memory, has each step lowered to
// commands, and issues those. One thread makes every call.
#pragma once

#include "runtime/execution/executor/agreed_settings.hpp"
#include "runtime/execution/executor/command_queue.hpp"
#include "runtime/execution/executor/routes.hpp"
#include "runtime/execution/executor/step_runner.hpp"
#include "runtime/execution/executor/tiled_run.hpp"
#include "runtime/planning/commands/command_cache.hpp"

namespace dcl::executor {

class executor final : public step_runner {
public:
  /// Every rank calls this. `ranks` and `known` outlive it.
  executor(comm::transport& ranks, device_table devices, executor_settings settings,
           const timings::history& known);
  /// A second one, on the devices of `other`.
  executor(comm::transport& ranks, const executor& other);

  [[nodiscard]] const device_table& workers() const override { return devices_; }
  void add_buffer(const type& element, int64_t elements) override;
  void add_kernel(const source_description& source, const kernel_description& described,
                  double operations) override;
  void expect(const std::shared_ptr<const planner::step>& coming) override;
  [[nodiscard]] bool may_shed(const planner::step& current) const override;
  void shed(std::span<const planner::step* const> coming) override;
  void run(const invocation& current, const planner::step* next) override;
  void check_promises() override;
  const std::byte* read(std::size_t local_id, buffer_id buffer,
                        const regions::region& elements) override;
  void read_into(std::byte* to, std::size_t local_id, buffer_id buffer,
                 const regions::region& elements) override;
  void reduce(std::size_t local_id, buffer_id buffer, const regions::region& elements,
              device::partial_reduction& into) override;
  void release(buffer_id buffer) override;

  /// What the planner should start with.
  [[nodiscard]] const agreed_settings& agreed() const { return agreed_; }
  [[nodiscard]] const agreed_routes& routes() const { return routes_; }
  /// It takes the place of tiling, and outlives the last step.
  void set_default_runner(launch_runner& runner) { default_runner_ = &runner; }

  /// Every rank calls this for a run that stops before `next`, which may be null. Some ranks may
  /// have begun that step's exchange, and MPI cannot be finalised until it has ended.
  void abandon(const planner::step* next);

  /// Queues the launches that a runner has held back.
  void flush();
  void finish();
  /// For the end of a run, which a barrier must then follow. It waits for devices that have peers.
  void close_links();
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
    int64_t tiled_launches = 0;
    int64_t launches_in_graphs = 0;
  };
  [[nodiscard]] figures measured() const;
  /// Spent on builds, on files and in a host program's code, which no cut or device would shorten.
  [[nodiscard]] double idle_seconds() const;
  [[nodiscard]] std::vector<trace::kernel_totals> kernels_by_device() const;
  struct form_used : kernels::form_choice {
    std::string kernel;
    std::string device;
    friend bool operator==(const form_used&, const form_used&) = default;
  };
  [[nodiscard]] std::vector<form_used> forms_used() const;
  [[nodiscard]] worker& worker_at(std::size_t local_id) { return *workers_[local_id]; }
  [[nodiscard]] device::device_context& device_at(std::size_t local_id) {
    return workers_[local_id]->device;
  }

private:
  /// Memory may move once no message or launch is using it. `current` is the step whose inputs may
  /// be in flight.
  void let_go_of_memory(const planner::step& current);
  void hold(const planner::step& needed, const planner::step& current);
  /// The worker, for the host to wait on, once all that is held back has been queued.
  worker& ready_to_read(std::size_t local_id);
  void deliver_inputs(const planner::step& of);

  comm::transport& transport_;
  device_table devices_;
  executor_settings settings_;
  const timings::history& known_;
  agreed_settings agreed_;
  worker_list workers_;
  std::deque<peer_link> links_;
  /// The background's messages all go by the host.
  agreed_routes routes_;
  commands::command_cache lists_;
  command_queue queue_{workers_, links_, transport_};
  tiled_run tiles_;
  launch_runner* default_runner_ = &tiles_;
  bool has_guarded_kernels_ = false;
  /// Of the last step.
  bool was_guarded_ = false;
  /// The runner of the last step, which may be holding launches back.
  launch_runner* last_runner_ = nullptr;
  /// Of the step that is run next.
  commands::inputs_state inputs_ = commands::inputs_state::not_started;
};

} // namespace dcl::executor

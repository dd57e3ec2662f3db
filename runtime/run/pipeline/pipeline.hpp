// The pipeline, which keeps the planner some steps ahead of the executor.
#pragma once

#include <array>

#include "runtime/execution/executor/step_runner.hpp"
#include "runtime/files/checkpoint/plan_position.hpp"
#include "runtime/planning/planner/planner.hpp"
#include "runtime/run/pipeline/peers.hpp"
#include "runtime/run/pipeline/policy.hpp"

namespace dcl::pipeline {

/// A buffer's data, which keeps its description when `swap` changes its name.
struct buffer_facts {
  std::string name;
  spec_location declared;
  type element;
  shape extents;
  /// By slot.
  std::vector<std::shared_ptr<regions::value_source>> sources{};
};

/// Seeing ahead lets the executor size memory once for a whole loop, and send a step's halos during
/// the step before. Whatever needs a value on the host drains the pipeline first.
class pipeline {
public:
  /// The job as it is between two passes of a loop. It waits in line with the steps, so the job can
  /// be saved there however far the planner has gone on.
  struct save_point {
    struct buffer {
      buffer_id data = buffer_id::none;
      std::shared_ptr<const planner::ownership> held;
      std::vector<std::shared_ptr<regions::value_source>> sources;
      /// The pipeline whose workers hold it.
      pipeline* held_by = nullptr;
    };
    checkpoint::plan_position place;
    /// By name.
    std::vector<buffer> buffers;
    /// If set, it must be called on a copy before that is saved. It waits for the background, and
    /// fills in what that has changed.
    std::function<void(save_point&)> complete;
    /// Called when the steps before it have been run, unless it is empty by then.
    std::function<void(const save_point&)> reached;
  };

  /// Hears of things as the steps before them are run.
  class listener {
  public:
    /// Called on every rank alike.
    virtual void warn(spec_location where, const std::string& text) = 0;
    virtual void print(const std::string& line) = 0;
    /// The step has been handed to the devices. `fraction` is the pipeline's when it was planned.
    virtual void after_step(double fraction) = 0;

  protected:
    ~listener() = default;
  };

  /// For long work on the host that must leave the thread to others now and then.
  struct pacing {
    int64_t most_elements = 0;
    std::function<void()> pause{};
  };

  /// All four outlive the pipeline. `where` is the place of the statement under way.
  pipeline(peers& others, executor::step_runner& devices, listener& hearer,
           const spec_location& where);
  pipeline(const pipeline&) = delete;
  pipeline& operator=(const pipeline&) = delete;
  ~pipeline();

  buffer_id add_buffer(buffer_facts described);
  kernel_id add_kernel(const source_description& source, const kernel_description& described,
                       std::shared_ptr<const clauses::meta_function> function, bool is_declared,
                       std::shared_ptr<const clauses::sure_function> sure);
  [[nodiscard]] const buffer_facts& operator[](buffer_id id) const {
    return buffers_[index_of(id)];
  }

  /// The place and the progress that what follows is reported with.
  const spec_location& where;
  double fraction = -1;

  /// It outlives the last launch.
  void add_policy(policy& added) { policies_.push_back(&added); }
  /// Returns the launch's step, which lasts until the next call, or null if it is skipped.
  /// `arguments` are as in `invocation`.
  const planner::step* launch(planner::launch_request& request,
                              const std::vector<std::byte>& arguments);
  /// Runs a request's remainder at once. Returns false if it cannot be cut as it asks.
  bool run_remainder(const planner::launch_request& request,
                     const std::vector<std::byte>& arguments, executor::launch_runner* runner);
  void print(std::string line);
  /// `data_of` is by buffer name. The caller fills in the rest of the save point that is returned.
  save_point& add_save_point(const std::vector<buffer_id>& data_of);
  /// The save points that wait will have no effect.
  void cancel_save_points();
  /// It is called when the steps before it have been run, and must not use the pipeline.
  void add_action(std::function<void()> action);
  /// These elements now have the source's values.
  void assign(buffer_id buffer, const regions::region& elements,
              std::shared_ptr<regions::value_source> values);
  /// The same, where only the holders of the elements can read them from the source.
  void assign_at(buffer_id buffer, const std::shared_ptr<const planner::distribution>& holders,
                 std::shared_ptr<regions::value_source> values);
  /// Each element that is on no device goes to its home, so that no source is needed any more.
  void settle_sources(buffer_id buffer);
  /// Lets go of the sources that the devices have read all of, or nearly all. Nothing moves.
  void settle_copies(buffer_id buffer);
  /// How many of so many elements are few enough for every rank to keep a copy of its own.
  [[nodiscard]] int64_t most_kept_by_each(int64_t elements) const {
    return elements / 8 / std::ssize(workers().entries);
  }
  /// These elements, which all have owners, get new values on every device that holds them. The
  /// source is not needed once this has returned.
  void overwrite(buffer_id buffer, const regions::region& elements,
                 std::shared_ptr<regions::value_source> values);
  /// Lets go of the sources that no element comes from any more.
  void drop_spent_sources(buffer_id buffer);
  [[nodiscard]] save_point::buffer contents_of(buffer_id buffer);
  /// The buffer is now as in another pipeline, whose memory it is given. No step waits.
  void adopt(const save_point::buffer& contents);
  /// The buffer is zero again, and its memory is freed.
  void discard(buffer_id buffer);
  void drain();
  /// The first step in line after the entry that is being run, or null.
  const planner::step* following_step();
  /// After a failure: what the job printed before it is still shown.
  void print_waiting_lines();

  /// Gives `visit` this rank's share of the elements, in packed portions. Over all ranks, each
  /// element comes once.
  void collect(buffer_id buffer, const regions::region& elements,
               const std::function<void(const regions::region&, const std::byte*)>& visit);
  /// When a save point is reached: copies this rank's share of a buffer, less what was never
  /// written, to where `room_for` says, a portion at a time.
  void copy_out(const save_point::buffer& saved,
                const std::function<std::byte*(const regions::region&)>& room_for);
  /// Adds this rank's share of the elements.
  void reduce(buffer_id buffer, const regions::region& elements, device::partial_reduction& into,
              const pacing& pace);

  [[nodiscard]] const executor::device_table& workers() const { return executor_.workers(); }
  void set_halos(const planner::halo_settings& halos) { planner_.set_halos(halos); }
  void add_grids(const std::set<triple>& grids) { planner_.add_grids(grids); }
  [[nodiscard]] const planner::job_state& state() const { return planner_.state(); }
  [[nodiscard]] bool has_failed_step() const { return has_failed_step_; }
  [[nodiscard]] int64_t launches() const { return launches_; }
  [[nodiscard]] int64_t launches_planned() const { return planner_.launches_planned(); }

private:
  class inspector;
  struct entry {
    enum class kind : std::uint8_t { step, line, save_point, action };
    kind is = kind::step;
    executor::invocation work;
    std::string line;
    save_point between;
    std::function<void()> action;
    double fraction = 0;
  };

  entry& next_entry(entry::kind is);
  [[nodiscard]] std::vector<const planner::step*> steps_in_line();
  void run_step(const entry& oldest);
  void push(const std::shared_ptr<const planner::step>& planned,
            const std::vector<std::byte>& arguments, executor::launch_runner* runner = nullptr);
  void run_oldest();
  [[nodiscard]] entry& waiting(std::size_t age) { return ring_[(begun_ + age) % ring_.size()]; }
  [[nodiscard]] planner::planner::share share_of(std::size_t local_id, buffer_id buffer,
                                                 const regions::region& elements) const;
  template <typename Visit>
  void for_each_source(buffer_id buffer, const planner::planner::share& own, Visit visit);

  executor::step_runner& executor_;
  listener& listener_;
  std::vector<policy*> policies_;
  std::unique_ptr<planner::inspection> inspector_;
  planner::planner planner_;
  std::vector<buffer_facts> buffers_;

  std::array<entry, 48> ring_;
  std::size_t begun_ = 0;
  std::size_t waiting_ = 0;
  /// Stays set if the oldest entry throws, in which case the lines after it were never reached.
  bool has_failed_step_ = false;
  /// Planning a launch may run steps, and advice on memory must then count that launch too.
  const planner::launch_request* being_planned_ = nullptr;
  int64_t launches_ = 0;
  /// Keeps a launch's step while its remainder is planned.
  std::shared_ptr<const planner::step> cut_short_;
};

} // namespace dcl::pipeline

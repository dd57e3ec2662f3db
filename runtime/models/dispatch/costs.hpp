// A cost model that predicts what one kind of launch costs on each group of a job's devices.
#pragma once

#include <array>

#include "runtime/models/timings/history.hpp"

namespace dcl::dispatch {

/// In a second, for a guess where nothing has been measured.
constexpr double operations_of_core = 4e9;

struct dispatch_worker {
  bool is_gpu = false;
  /// Equal for workers that round alike, and for those that should be equally fast.
  std::string model;
  std::string kind;
  /// A rough speed, in which a core counts 1.
  double cores = 1;
  double memory_bytes = 0;
  double largest_buffer_bytes = 0;
  /// How many times as long as usual its work takes, because of other processes.
  double slowdown = 1;
  /// Its share of what its device draws. Both are 0 unless the job aims at energy.
  double idle_watts = 0;
  double busy_watts = 0;

  [[nodiscard]] bool is_loaded() const { return slowdown > 1.4; }
};

enum class placing : std::uint8_t { gpus, cpus, both };
constexpr std::array all_placings{placing::gpus, placing::cpus, placing::both};

bool takes_part(const dispatch_worker& worker, placing in);
/// What all the workers draw while those of the placing work. 0 unless the job aims at energy.
double watts_of(const std::vector<dispatch_worker>& workers, placing on);

/// What some launches of one kind took.
struct observation {
  double launches = 0;
  double items = 0;
  /// Of the job's time, with its transfers and waits.
  double seconds = 0;
  /// By worker: its kernel's seconds for an item, or 0.
  std::vector<double> item_seconds{};
  /// Whether data was moved or a kernel compiled for them, which will not happen again.
  bool were_first = false;
};

struct prediction {
  enum class basis : std::uint8_t { model, history, this_run };
  /// For one launch.
  double seconds = 0;
  basis from = basis::model;
  bool is_under_load = false;
  /// Whether enough runs agree on it that another trial would tell nothing.
  bool is_settled = false;
};

/// For launches of one kernel, of one size class.
class launch_costs {
public:
  struct facts {
    /// Its `devices` are filled in for each placing and worker.
    timings::history::key key;
    double items = 0;
    double operations_of_item = 0;
    double bytes = 0;
  };

  /// `workers` outlive it, and their load may change.
  launch_costs(const std::vector<dispatch_worker>& workers, facts about,
               const timings::history& known);

  [[nodiscard]] prediction predict(placing on) const;
  /// For each worker, the part with which all would end together.
  [[nodiscard]] std::vector<double> shares(placing on) const;
  void observe(placing on, const observation& seen);
  /// What was last measured has grown too old to rule a placing out.
  void forget_recent(placing on) { of(on).recent = 0; }

  /// In a whole job, as far as the history tells.
  [[nodiscard]] double expected_launches() const { return expected_launches_; }
  [[nodiscard]] const facts& about() const { return about_; }
  /// Only what was measured with no other load.
  void add_findings(timings::history& to) const;

private:
  struct of_placing {
    std::optional<timings::history::summary> usual;
    /// Seconds for an item in this run, lately, and which workers were loaded then.
    double recent = 0;
    std::vector<bool> loaded_then;
    /// The same when last there was no load.
    double unloaded = 0;
    observation total;
  };

  [[nodiscard]] of_placing& of(placing on) { return placings_.at(static_cast<std::size_t>(on)); }
  [[nodiscard]] const of_placing& of(placing on) const {
    return placings_.at(static_cast<std::size_t>(on));
  }
  [[nodiscard]] timings::history::key key_of(placing on) const;
  [[nodiscard]] timings::history::key key_of(const dispatch_worker& worker) const;
  [[nodiscard]] std::vector<bool> loaded_in(placing on) const;
  /// Items in a second, as things are or else with no load.
  [[nodiscard]] std::vector<double> speeds(placing on, bool as_loaded = true) const;
  [[nodiscard]] double modelled(placing on) const;

  const std::vector<dispatch_worker>& workers_;
  facts about_;
  std::array<of_placing, all_placings.size()> placings_;
  /// By worker, with no load. 0 until it is known.
  std::vector<double> item_seconds_;
  std::vector<bool> is_measured_;
  double expected_launches_ = 1;
};

} // namespace dcl::dispatch

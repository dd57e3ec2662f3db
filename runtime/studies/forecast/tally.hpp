// The bytes, memory and times that one dry run of a job found.
#pragma once

#include <map>
#include <set>

#include "runtime/planning/planner/step.hpp"

namespace dcl::forecast {

/// Seconds, by what the slowest rank of each step spends them on.
struct time_split {
  double kernels = 0;
  double launching = 0;
  /// Less what kernels hide.
  double transfers = 0;
  /// `sum`, `min`, `max` and single elements.
  double values = 0;
  double files = 0;
  double planning = 0;

  [[nodiscard]] double total() const {
    return kernels + launching + transfers + values + files + planning;
  }
  void add(const time_split& more, double times) {
    kernels += times * more.kernels;
    launching += times * more.launching;
    transfers += times * more.transfers;
    values += times * more.values;
    files += times * more.files;
    planning += times * more.planning;
  }
};

struct clause_traffic {
  spec_location where;
  std::string parameter;
  clauses::access_mode mode = clauses::access_mode::reads;
  double bytes = 0;
};

/// One statement of the spec, over all the times that it is reached.
struct statement_tally {
  enum class kind : std::uint8_t { launch, load, fill, store, value };

  kind is = kind::launch;
  spec_location where;
  /// Of the kernel, or else of the buffer.
  std::string name;
  double times = 0;
  double items = 0;
  /// For each item, where the source shows it.
  std::optional<int64_t> operations{};
  double bytes = 0;
  /// Summed over the ranks.
  double busy_seconds = 0;
  time_split time{};
  unsigned cut_dimensions = 0;
  std::vector<clause_traffic> clauses{};
  /// The buffers that its bytes are of.
  std::set<buffer_id> travelling{};
};

/// One statement uses a buffer that another was the last to change.
struct data_flow {
  std::size_t from = 0;
  std::size_t to = 0;
  buffer_id buffer{};
  friend auto operator<=>(const data_flow&, const data_flow&) = default;
};

struct rank_tally {
  double peak_device_bytes = 0;
  double bytes_sent = 0;
  double messages_sent = 0;
  double busy_seconds = 0;
  double wait_seconds = 0;
  std::map<int, double> sent_to;
};

/// The `while` loops whose length depends on values that a dry run does not have.
struct open_loops {
  spec_location first;
  /// Summed over each time that one is entered.
  double entered = 0;
  double passes_followed = 0;
  double passes = 0;
  double launches = 0;
  double launches_in_a_pass = 0;
};

struct tally {
  /// For each rank that was planned.
  std::vector<rank_tally> ranks;
  std::vector<statement_tally> statements;
  std::set<data_flow> flows;
  /// By data.
  std::vector<std::string> buffer_names;
  double launches = 0;
  double launches_planned = 0;
  double bytes_sent = 0;
  /// Loaded and stored.
  double file_bytes = 0;
  double busy_seconds = 0;
  time_split time;
  int64_t ghost_depth = 0;
  /// The exchanges that a ghost zone could save, and as in `halo_costs`.
  double halo_exchanges = 0;
  double halo_growth = 0;
  bool fits = true;

  /// The kernels that ran, and have no measured cost.
  std::set<std::string> unpriced;
  /// Whether messages went over a link that the machine file leaves out.
  bool lacks_link = false;
  open_loops guessed;
  /// Why the bytes and the memory may differ from a run's.
  std::vector<std::string> doubts;

  /// What the dry run itself took: the time, and the segments that it held.
  double seconds_planning = 0;
  double segments_planned = 0;
  bool is_hurried = false;
};

} // namespace dcl::forecast

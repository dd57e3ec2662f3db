#include "jobs/program/variables.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "core/errors.hpp"

namespace dcl::program {
namespace {

std::string choice_in_variable(const char* variable, const std::vector<std::string>& choices) {
  const char* value = std::getenv(variable);
  if (value == nullptr) return choices.front();
  if (std::ranges::find(choices, value) != choices.end()) return value;
  throw input_error(
      fmt::format("{} is '{}', and must be one of: {}", variable, value, fmt::join(choices, ", ")));
}

std::optional<int64_t> number_in_variable(const char* variable, int64_t least, int64_t most) {
  const char* value = std::getenv(variable);
  if (value == nullptr || std::string_view(value) == "auto") return std::nullopt;
  int64_t number = 0;
  const char* end = value + std::strlen(value);
  const auto [rest, fault] = std::from_chars(value, end, number);
  if (fault == std::errc() && rest == end && number >= least && number <= most) return number;
  throw input_error(fmt::format("{} is '{}', and must be auto or a whole number from {} to {}",
                                variable, value, least, most));
}

executor::executor_settings tuning_in_environment() {
  executor::executor_settings tuning;
  const std::string overlap = choice_in_variable("DCL_OVERLAP", {"auto", "always", "never"});
  if (overlap != "auto") tuning.least_work_to_overlap = overlap == "always" ? 0 : HUGE_VAL;
  tuning.uses_collectives = choice_in_variable("DCL_COLLECTIVES", {"auto", "never"}) == "auto";
  tuning.uses_graphs = choice_in_variable("DCL_GRAPHS", {"auto", "never"}) == "auto";
  const std::string route = choice_in_variable("DCL_ROUTE", {"auto", "peer", "mpi", "staged"});
  if (route != "auto") {
    tuning.route = route == "peer"  ? commands::route::peer
                   : route == "mpi" ? commands::route::device_mpi
                                    : commands::route::host;
  }
  const std::string storage = choice_in_variable("DCL_STORAGE", {"auto", "compact", "spans"});
  if (storage != "auto")
    tuning.storage =
        storage == "compact" ? planner::storage_choice::compact : planner::storage_choice::spans;
  if (const std::optional<int64_t> depth =
          number_in_variable("DCL_HALO_DEPTH", 1, planner::deepest_ghost_zone + 1))
    tuning.ghost_depth = *depth - 1;
  tuning.tile_bytes = number_in_variable("DCL_TILE_BYTES", 0, int64_t{1} << 40);
  if (const std::string width =
          choice_in_variable("DCL_VECTOR_WIDTH", {"auto", "1", "2", "4", "8", "16"});
      width != "auto")
    tuning.forms.width = std::stoi(width);
  return tuning;
}

} // namespace

std::string backend_in_environment() {
  return choice_in_variable("DCL_BACKEND", {"auto", "cuda", "opencl"});
}

void read_variables(setup::job_settings& into) {
  into.tuning = tuning_in_environment();
  into.disguise = {choice_in_variable("DCL_CPU_MEMORY", {"shared", "copied"}) == "copied",
                   choice_in_variable("DCL_STAND_IN_GPU", {"no", "yes"}) == "yes",
                   static_cast<int>(number_in_variable("DCL_WORKERS_PER_GPU", 1, 16).value_or(1))};
  const std::string balance = choice_in_variable("DCL_BALANCE", {"auto", "always", "never"});
  if (balance != "auto")
    into.balance =
        balance == "always" ? setup::balance_choice::always : setup::balance_choice::never;
  into.has_background = choice_in_variable("DCL_BACKGROUND", {"auto", "never"}) == "auto";
  if (const std::optional<int64_t> seconds = number_in_variable("DCL_STALL_SECONDS", 1, 1'000'000))
    into.patience = static_cast<double>(*seconds);
  into.heeds_load = choice_in_variable("DCL_LOAD", {"auto", "ignored"}) != "ignored";
}

} // namespace dcl::program

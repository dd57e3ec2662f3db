// The forms in which a forecast is shown: text, JSON and a graph of launches.
#pragma once

#include "runtime/studies/forecast/forecast.hpp"

namespace dcl::program {

struct shown_forecast {
  const forecast::forecast& made;
  const forecast::forecast_basis& basis;
  const std::string& spec_path;

  /// FILE:LINE.
  [[nodiscard]] std::string at(spec_location where) const {
    return spec_path + ':' + std::to_string(where.line);
  }
  [[nodiscard]] const forecast::rank_tally& rank(int number) const {
    return made.found.ranks[made.stand_ins[number]];
  }
  [[nodiscard]] bool knows_kernels() const { return made.found.unpriced.empty(); }
};

/// The compute-to-transfer ratio: each is for one byte sent, and empty if it is not known or
/// nothing is sent.
struct compute_to_transfer {
  explicit compute_to_transfer(const shown_forecast& shown);

  std::optional<double> seconds;
  std::optional<double> operations;
  std::optional<double> items;
};

const char* word_for(clauses::access_mode mode);
const char* word_for(forecast::statement_tally::kind is);

std::string forecast_text(const shown_forecast& shown);
/// With the keys of a report.
std::string forecast_json(const shown_forecast& shown);
/// For Graphviz.
std::string launch_graph(const shown_forecast& shown);

} // namespace dcl::program

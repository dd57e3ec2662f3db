#include <fmt/ranges.h>

#include <algorithm>

#include "core/messages.hpp"
#include "core/quantities.hpp"
#include "jobs/program/console.hpp"
#include "jobs/program/forecast_output.hpp"

namespace dcl::program {
namespace {

using table = std::vector<std::vector<std::string>>;

std::string time_text(double seconds) {
  if (seconds >= 100)
    return seconds < 1e9 ? duration_text(seconds) : fmt::format("{:.2g} s", seconds);
  if (seconds >= 0.9995 || seconds == 0) return fmt::format("{:.3g} s", seconds);
  if (seconds >= 0.9995e-3) return fmt::format("{:.3g} ms", seconds * 1e3);
  if (seconds >= 0.9995e-6) return fmt::format("{:.3g} us", seconds * 1e6);
  return fmt::format("{:.3g} ns", seconds * 1e9);
}

/// The first column is to the left, and the others to the right. It is nothing with no rows.
std::string laid_out(const table& rows) {
  if (rows.size() < 2) return {};
  std::vector<std::size_t> widths(rows.front().size());
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text = "\n";
  for (const std::vector<std::string>& row : rows) {
    text += fmt::format("{:<{}}", row[0], widths[0]);
    for (std::size_t i = 1; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

std::string memory_line(const shown_forecast& shown) {
  double most = 0;
  for (const forecast::rank_tally& rank : shown.made.found.ranks)
    most = std::max(most, rank.peak_device_bytes);
  return byte_size(most) + " at most on a rank" +
         (!shown.basis.on         ? ""
          : shown.made.found.fits ? ", which fits"
                                  : ", which does not fit");
}

std::string ratio_line(const shown_forecast& shown) {
  const compute_to_transfer ratio(shown);
  if (!ratio.items) return "nothing is sent";
  std::vector<std::string> forms;
  if (ratio.seconds) forms.push_back(time_text(*ratio.seconds) + " of kernels");
  if (ratio.operations) forms.push_back(fmt::format("about {:.3g} operations", *ratio.operations));
  forms.push_back(fmt::format("{:.3g} work-items", *ratio.items));
  return fmt::format("for each byte sent, {}", fmt::join(forms, ", "));
}

std::string time_line(const shown_forecast& shown) {
  const forecast::time_split& time = shown.made.found.time;
  std::vector<std::string> parts;
  const auto add = [&](const char* name, double seconds) {
    if (seconds > time.total() / 200)
      parts.push_back(fmt::format("{} {}", name, time_text(seconds)));
  };
  if (shown.knows_kernels()) add("kernels", time.kernels);
  if (!shown.made.found.lacks_link) add("transfers", time.transfers);
  add("launching", time.launching);
  add("sums and values", time.values);
  add("files and fills", time.files);
  add("planning", time.planning);
  std::string total = shown.made.seconds ? time_text(*shown.made.seconds) : "not known";
  if (parts.empty()) return total;
  return fmt::format("{}{}{}", total, shown.made.seconds ? ": " : ", apart from ",
                     fmt::join(parts, ", "));
}

std::string energy_line(const forecast::energy_forecast& energy, double seconds) {
  std::string text = with_unit(energy.joules(), "J");
  if (seconds > 0) text += " at " + with_unit(energy.joules() / seconds, "W");
  text += fmt::format(": kernels {}, waiting {}", with_unit(energy.kernel_joules, "J"),
                      with_unit(energy.idle_joules, "J"));
  return energy.copy_joules > 0 ? text + ", copies " + with_unit(energy.copy_joules, "J") : text;
}

table energy_rows(const forecast::forecast& made) {
  table rows{{"Kernel", "Modelled power of a device", "Modelled energy"}};
  if (!made.energy) return rows;
  for (const auto& [name, kernel] : made.energy->kernels) {
    rows.push_back({name,
                    (kernel.drawn.beyond_range.empty() ? "" : "out of range: ") +
                        with_unit(kernel.drawn.watts, "W"),
                    with_unit(kernel.joules, "J")});
  }
  return rows;
}

std::string fewest_line(const shown_forecast& shown) {
  const forecast::forecast& made = shown.made;
  if (!made.fewest_ranks) {
    return made.most_ranks_tried > 0 ? fmt::format("none up to {}", made.most_ranks_tried)
                                     : "not known";
  }
  const forecast::placement placed(shown.basis.on, *made.fewest_ranks,
                                   forecast::placement::nodes_used::as_needed);
  return fmt::format("{}, on {}", *made.fewest_ranks, counted(placed.nodes(), "node"));
}

table launch_rows(const shown_forecast& shown) {
  table rows{{"Launch, and its clauses", "Times", "Cut", "Sent each time", "Sent in all",
              shown.made.seconds ? "Time" : ""}};
  for (const forecast::statement_tally& one : shown.made.found.statements) {
    if (one.is != forecast::statement_tally::kind::launch || one.times == 0) continue;
    std::string cut;
    for (int d = 0; d < 3; ++d)
      cut += (one.cut_dimensions >> d & 1U) != 0 ? std::string(1, "xyz"[d]) : "";
    rows.push_back({shown.at(one.where) + ' ' + one.name, fmt::format("{:.0f}", one.times),
                    cut.empty() ? "no" : cut, byte_size(one.bytes / one.times),
                    byte_size(one.bytes), shown.made.seconds ? time_text(one.time.total()) : ""});
    for (const forecast::clause_traffic& clause : one.clauses) {
      rows.push_back({fmt::format("  {} {} {}", shown.at(clause.where), word_for(clause.mode),
                                  clause.parameter),
                      "", "", byte_size(clause.bytes / one.times), byte_size(clause.bytes)});
    }
  }
  return rows;
}

/// Neighbours that look alike share a row. Where that leaves too many, a row gives ranges.
table rank_rows(const shown_forecast& shown) {
  constexpr int most_rows = 16;
  const int ranks = shown.made.ranks;
  const auto sizes = [&](int first, int end, double forecast::rank_tally::*figure) {
    double least = shown.rank(first).*figure;
    double most = least;
    for (int rank = first; rank < end; ++rank) {
      least = std::min(least, shown.rank(rank).*figure);
      most = std::max(most, shown.rank(rank).*figure);
    }
    const std::string low = byte_size(least);
    return low == byte_size(most) ? low : low + " to " + byte_size(most);
  };
  for (int stride = 1;; stride = (ranks + most_rows / 2 - 1) / (most_rows / 2)) {
    table rows{{"Rank", "Memory", "Sends"}};
    for (int first = 0, start = 0; first < ranks && rows.size() <= most_rows + 1; first += stride) {
      const int end = std::min(first + stride, ranks);
      const std::string memory = sizes(first, end, &forecast::rank_tally::peak_device_bytes);
      const std::string sent = sizes(first, end, &forecast::rank_tally::bytes_sent);
      if (rows.back()[1] != memory || rows.back()[2] != sent) {
        start = first;
        rows.push_back({"", memory, sent});
      }
      rows.back()[0] =
          start == end - 1 ? std::to_string(start) : fmt::format("{} to {}", start, end - 1);
    }
    if (rows.size() <= most_rows + 1) return rows;
  }
}

table scaling_rows(const forecast::forecast& made) {
  table rows{{"Ranks", "Memory", "Sent", made.seconds ? "Time" : "",
              made.seconds ? "Efficiency" : "", made.energy ? "Modelled energy" : ""}};
  for (const forecast::forecast::point& point : made.scaling) {
    rows.push_back({std::to_string(point.ranks),
                    (point.fits ? "" : "too much: ") + byte_size(point.peak_device_bytes),
                    byte_size(point.bytes_sent), point.seconds ? time_text(*point.seconds) : "",
                    point.efficiency ? fmt::format("{:.0f}%", 100 * *point.efficiency) : "",
                    point.joules ? with_unit(*point.joules, "J") : ""});
  }
  return rows;
}

std::string listed(const char* heading, const std::vector<std::string>& items) {
  return items.empty() ? "" : fmt::format("{}\n  - {}\n", heading, fmt::join(items, "\n  - "));
}

} // namespace

compute_to_transfer::compute_to_transfer(const shown_forecast& shown) {
  const forecast::tally& found = shown.made.found;
  if (found.bytes_sent == 0) return;
  if (shown.knows_kernels()) seconds = found.busy_seconds / found.bytes_sent;
  operations = items = 0;
  for (const forecast::statement_tally& one : found.statements) {
    if (one.items == 0) continue;
    *items += one.items / found.bytes_sent;
    if (!one.operations) operations.reset();
    if (operations)
      *operations += static_cast<double>(*one.operations) * one.items / found.bytes_sent;
  }
}

const char* word_for(clauses::access_mode mode) {
  return std::array{"reads", "writes", "overwrites", "reduces", "scatters"}[static_cast<int>(mode)];
}

const char* word_for(forecast::statement_tally::kind is) {
  return std::array{"launch", "load", "fill", "store", "value of"}[static_cast<int>(is)];
}

std::string forecast_text(const shown_forecast& shown) {
  const forecast::forecast& made = shown.made;
  std::string text =
      fmt::format("A forecast of {} on {}{}\n\n", shown.spec_path, counted(made.ranks, "rank"),
                  shown.basis.on ? ", on " + counted(made.nodes, "node") : "");
  const auto add = [&](const char* name, const std::string& line) {
    text += fmt::format("{:<29}{}\n", name, line);
  };
  add("Memory", memory_line(shown));
  add("Sent between ranks", byte_size(made.found.bytes_sent));
  add("Compute-to-transfer ratio", ratio_line(shown));
  add("Predicted time", time_line(shown));
  if (made.energy) add("Modelled energy", energy_line(*made.energy, made.seconds.value_or(0)));
  if (made.found.ghost_depth > 0)
    add("Deep halos", fmt::format("{} layers", made.found.ghost_depth + 1));
  add("Fewest ranks that fit", fewest_line(shown));
  add("Most ranks worth asking for",
      made.most_ranks ? std::to_string(*made.most_ranks) : "not known");
  if (made.least_energy_ranks)
    add("Ranks for the least energy", std::to_string(*made.least_energy_ranks));
  return text + laid_out(launch_rows(shown)) + laid_out(energy_rows(made)) +
         laid_out(rank_rows(shown)) + laid_out(scaling_rows(made)) + "\n" +
         (made.doubts.empty() ? "Bytes and memory are exact.\n" : "") +
         listed("Bytes and memory are estimates:", made.doubts) + listed("Notes:", made.notes);
}

} // namespace dcl::program

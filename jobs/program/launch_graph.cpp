#include <fmt/ranges.h>

#include "core/messages.hpp"
#include "jobs/program/forecast_output.hpp"

namespace dcl::program {
namespace {

/// Within quotes, Graphviz acts on quotes, backslashes and entities.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (c == '"' || c == '\\') safe += '\\';
    if (c == '&') {
      safe += "&amp;";
    } else {
      safe += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return safe;
}

std::string node_for(const forecast::statement_tally& one) {
  const bool is_launch = one.is == forecast::statement_tally::kind::launch;
  std::string label =
      fmt::format("{}{}\\nline {}", is_launch ? "" : word_for(one.is) + std::string(" "),
                  escaped(one.name), one.where.line);
  if (one.times != 1) label += fmt::format(", {:.0f} times", one.times);
  label += "\\n";
  for (const forecast::clause_traffic& clause : one.clauses) {
    label += fmt::format("line {}: {} {} sends {} each time\\l", clause.where.line,
                         word_for(clause.mode), escaped(clause.parameter),
                         byte_size(clause.bytes / one.times));
  }
  return fmt::format(R"(label="{}", fillcolor="{}"{})", label,
                     !is_launch      ? "#f0f0f0"
                     : one.bytes > 0 ? "#fde3cf"
                                     : "#dbe9f6",
                     is_launch ? "" : R"(, style="filled,rounded")");
}

} // namespace

std::string launch_graph(const shown_forecast& shown) {
  const forecast::tally& found = shown.made.found;
  std::string text = fmt::format(
      "digraph launches {{\n"
      "  graph [label=\"{} on {}{}\\nAn arrow is a buffer. A red one travels between ranks.\", "
      "labelloc=t, fontname=Helvetica];\n"
      "  node [shape=box, style=filled, fontname=Helvetica, fontsize=11];\n"
      "  edge [fontname=Helvetica, fontsize=10, color=\"#606060\"];\n",
      escaped(shown.spec_path), counted(shown.made.ranks, "rank"),
      shown.made.doubts.empty() ? "" : ", by estimate");
  for (std::size_t i = 0; i < found.statements.size(); ++i)
    text += fmt::format("  s{} [{}];\n", i, node_for(found.statements[i]));

  std::map<std::tuple<std::size_t, std::size_t, bool>, std::set<std::string>> arrows;
  for (const forecast::data_flow& flow : found.flows) {
    // What comes from a file or a fill, each rank reads for itself.
    const bool travels =
        found.statements[flow.from].is == forecast::statement_tally::kind::launch &&
        found.statements[flow.to].travelling.contains(flow.buffer);
    arrows[{flow.from, flow.to, travels}].insert(
        escaped(found.buffer_names[index_of(flow.buffer)]));
  }
  for (const auto& [ends, names] : arrows) {
    const auto [from, to, travels] = ends;
    text += fmt::format("  s{} -> s{} [label=\" {} \"{}];\n", from, to, fmt::join(names, ", "),
                        travels ? R"(, color="#c0392b", fontcolor="#c0392b", penwidth=2)" : "");
  }
  return text + "}\n";
}

} // namespace dcl::program

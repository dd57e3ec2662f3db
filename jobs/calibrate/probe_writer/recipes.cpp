#include "jobs/calibrate/probe_writer/recipes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "jobs/calibrate/probe_writer/ingredients.hpp"

namespace dcl::probe_writer {
namespace {

/// Launches are sized for a device of so many units, and scaled for any other.
constexpr double usual_units = 132;
constexpr double megabyte = 1 << 20;

/// The standard fixes the engine's numbers, and not those of its distributions.
class dice {
public:
  explicit dice(int seed) : engine_(seed) {}

  int below(std::size_t end) { return static_cast<int>(engine_() % end); }
  bool in_hundred(int times) { return below(100) < times; }
  /// Evenly in the logarithm.
  int between(double least, double most) {
    return static_cast<int>(least * std::pow((most + 1) / least, below(1000) / 1000.0) + 1e-6);
  }
  template <typename Value>
  Value among(const std::vector<Value>& all) {
    return all[below(all.size())];
  }

private:
  std::mt19937 engine_;
};

class probe_drawer {
public:
  explicit probe_drawer(int number) : dice_(number) {}

  calibrate::power_probe draw() {
    using enum calibrate::probe_data;
    made_.data =
        dice_.among<calibrate::probe_data>({random, random, random, random, random, smooth, smooth,
                                            smooth, sparse, sparse, constant, zero});
    made_.group_items = dice_.among<int>({64, 128, 128, 256, 256, 256});
    made_.trips = dice_.in_hundred(34) ? 0 : dice_.between(2, 1000);
    const std::string work = draw_work();
    const auto [loads, stores] = draw_streams();
    made_.text = fmt::format(
        "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
        "kernel void probe(global const float* in, global float* out, int trips) {{\n"
        "  const uint i = get_global_id(0), lane = get_local_id(0);\n{}{}{}  float sum = "
        "{};\n{}}}\n",
        loads, declarations(work), work, fmt::join(results(work), " + "), stores);
    return made_;
  }

private:
  std::string filled(std::string_view statement) {
    constexpr std::string_view marks = "FGCDXPQUVK";
    constexpr std::string_view letters = "ffccxppuuk";
    std::map<char, std::string> names{{'N', std::to_string(++statements_)}};
    std::string text;
    for (std::size_t at = 0; at < statement.size(); ++at) {
      if (statement[at] != '$') {
        text += statement[at];
        continue;
      }
      const char mark = statement[++at];
      if (!names.contains(mark)) {
        const char letter = letters[marks.find(mark)];
        names[mark] = fmt::format("{}{}", letter, turns_[letter]++ % (letter == 'f' ? 5 : 3));
        variables_.try_emplace(names[mark], variables_.size());
      }
      text += names[mark];
    }
    return text;
  }

  std::string draw_work() {
    std::vector<const ingredient*> urn;
    for (const ingredient& each : ingredients_)
      urn.insert(urn.end(), made_.trips > 0 || !each.needs_loop ? each.weight : 0, &each);
    std::vector<std::string> lines;
    bool has_barrier = false;
    for (int kinds = made_.trips > 0 ? 1 + dice_.below(4) : dice_.below(3); kinds > 0; --kinds) {
      const ingredient& chosen = *dice_.among(urn);
      has_barrier = has_barrier || chosen.has_barrier;
      const char* usual = dice_.among(chosen.statements);
      for (int left = dice_.between(1, chosen.most); left > 0; --left) {
        const std::string line =
            filled(dice_.in_hundred(60) ? usual : dice_.among(chosen.statements));
        lines.insert(lines.begin() + dice_.below(lines.size() + 1), "    " + line + '\n');
        cost_ += chosen.cost;
      }
    }
    std::string passes = "trips";
    if (!has_barrier && !lines.empty() && dice_.in_hundred(22)) {
      const int first = dice_.below(lines.size() / 2 + 1);
      lines.insert(
          lines.begin() + first,
          fmt::format("    if ({}) {{\n",
                      dice_.among<const char*>({"lane % 32 < 4", "lane % 2 == 0",
                                                "(i * 2654435761u + j * 1597334677u) >> 30 == 0",
                                                "lane < 32"})));
      lines.emplace_back("    }\n");
    } else if (!has_barrier && dice_.in_hundred(10)) {
      passes = "trips * (lane % 32 + 1) / 32";
    }
    return fmt::format(
        "  {} {{\n{}  }}\n",
        made_.trips > 0 ? "for (int j = 0; j < " + passes + "; ++j)" : "const int j = trips;",
        fmt::join(lines, ""));
  }

  /// The elements of each stream, which the work-items go round if they are more.
  int draw_sizes(int bytes_of_item, int widest) {
    const double footprint = megabyte * (dice_.in_hundred(35)   ? dice_.between(1, 24)
                                         : dice_.in_hundred(35) ? dice_.between(24, 128)
                                                                : dice_.between(128, 700));
    const double span =
        std::min(footprint / bytes_of_item, 0.8 * calibrate::probe_buffer_bytes / widest);
    double items = std::clamp(3e10 / (cost_ * std::max(made_.trips, 1) + 30), 5.4e5, 3.2e7);
    if (made_.trips == 0) items = dice_.in_hundred(60) ? span : std::max(span, items);
    if (dice_.in_hundred(12)) items = dice_.between(1, 800) * made_.group_items;
    made_.groups_for_each_unit = std::ceil(items / made_.group_items) / usual_units;
    return static_cast<int>(std::ceil(std::min(span, items) / 256)) * 256;
  }

  std::string draw_load(int width, int stream, int span, const std::string& place) {
    const std::string name = fmt::format("v{}", values_.size());
    const std::string type = width > 1 ? fmt::format("float{}", width) : "float";
    for (int part = 0; part < width; ++part)
      values_.push_back(width > 1 ? name + '.' + "xyzw"[part] : name);
    return fmt::format("  const {0} {1} = ((global const {0}*)in)[{2} + {3}];\n", type, name, place,
                       stream * span + 8192);
  }

  std::pair<std::string, std::string> draw_streams() {
    const int width = dice_.among<int>({1, 1, 1, 1, 2, 2, 4});
    const int reads = dice_.between(1, made_.trips > 0 ? 2 : 6);
    const int writes = dice_.in_hundred(15) ? 0 : dice_.between(1, made_.trips > 0 ? 1 : 4);
    const int span = draw_sizes(4 * width * (reads + writes), 4 * width * std::max(reads, writes));
    std::string loads = fmt::format("  const uint at = i % {};\n", span);
    const int pattern = dice_.below(100);
    for (int stream = 0; stream < reads; ++stream) {
      std::string place = "at";
      if (stream == 0 && pattern < 7)
        place = fmt::format("at * {} % {}", dice_.among<int>({3, 5, 9}), span);
      if (stream == 0 && pattern > 92) place = fmt::format("mul_hi(i * 2654435761u, {}u)", span);
      loads += draw_load(width, stream, span, place);
    }
    if (pattern >= 7 && pattern < 40) {
      const std::array steps{1, -1, 2048, -2048, 2, -2, 4096, -4096, 2049, -2049, 6144, -6144};
      for (int n = 2 * dice_.between(1, 6); n > 0; --n)
        loads += draw_load(width, 0, span, fmt::format("(int)at + {}", steps.at(n - 1)));
    }
    std::string stores = writes == 0 ? "  if (sum == 12345.678f) out[at] = sum;\n" : "";
    for (int stream = 0; stream < writes; ++stream) {
      const std::string type = width > 1 ? fmt::format("float{}", width) : "float";
      std::vector<std::string> parts;
      parts.reserve(width);
      for (int part = 0; part < width; ++part)
        parts.push_back(fmt::format("sum * {}f", 1.25 + 0.37 * (stream * width + part)));
      stores += fmt::format("  ((global {0}*)out)[at + {1}] = ({0})({2});\n", type, stream * span,
                            fmt::join(parts, ", "));
    }
    return {loads, stores};
  }

  /// Every variable starts from the data, so zeros there are zeros everywhere.
  [[nodiscard]] std::string declarations(const std::string& work) const {
    std::string text;
    for (const auto& [name, number] : variables_) {
      const std::string& value = values_[number % values_.size()];
      const double factor = 0.93 - 0.047 * static_cast<double>(number);
      if (name[0] == 'u' || name[0] == 'k') {
        text += fmt::format("  uint {} = as_uint({}) * {}u;\n", name, value,
                            2654435761U + 40506 * number);
      } else if (name[0] == 'x' || name[0] == 'p') {
        text += fmt::format("  double {} = {} * {:.3f};\n", name, value, factor);
      } else {
        text += fmt::format("  float {} = {} * {:.3f}f;\n", name, value, factor);
      }
    }
    if (work.find("tile") == std::string::npos) return text;
    // Only as much is filled as the work reads, since filling would outweigh a short loop.
    return fmt::format(
        "  local float tile[2048] __attribute__((aligned(16)));\n{}"
        "  for (int k = lane; k < {}; k += {}) tile[k] = {} * (1.0f - k * 0.0003f);\n  "
        "barrier(CLK_LOCAL_MEM_FENCE);\n",
        text, made_.trips > 16 ? 2048 : 1024, made_.group_items, values_.front());
  }

  [[nodiscard]] std::vector<std::string> results(const std::string& work) const {
    std::vector<std::string> all = values_;
    for (const auto& [name, number] : variables_) {
      if (name[0] == 'f' || name[0] == 'x' || name[0] == 'u') all.push_back("(float)" + name);
    }
    if (work.find("tile") != std::string::npos) all.emplace_back("tile[lane + 1024 * (trips < 0)]");
    return all;
  }

  dice dice_;
  const std::vector<ingredient> ingredients_ = all_ingredients();
  calibrate::power_probe made_;
  int statements_ = 0;
  int cost_ = 0;
  std::map<char, int> turns_;
  /// Each with its place among them.
  std::map<std::string, std::size_t> variables_;
  /// The floats that are loaded at the start.
  std::vector<std::string> values_;
};

} // namespace

calibrate::power_probe draw_probe(int number) { return probe_drawer(number).draw(); }

} // namespace dcl::probe_writer

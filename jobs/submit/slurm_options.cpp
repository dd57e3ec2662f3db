#include "jobs/submit/slurm_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "core/errors.hpp"
#include "jobs/submit/slurm_log.hpp"

namespace dcl::submit {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text + separator);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

bool is_count(const std::string& text) {
  return !text.empty() && text.size() < 10 &&
         text.find_first_not_of("0123456789") == std::string::npos;
}

/// The sum over a list of [TYPE:]COUNT, or 0 if the option is not given.
long count_gpus(const option_list& slurm, const std::string& name) {
  if (!has_option(slurm, name)) return 0;
  long total = 0;
  for (const std::string& entry : split(value_of(slurm, name), ',')) {
    const std::string count = split(entry, ':').back();
    if (!is_count(count)) {
      throw input_error(fmt::format("--{} takes [TYPE:]COUNT, not '{}'", name, entry));
    }
    total += std::stol(count);
  }
  return total;
}

/// From the entries of --gres or --tres-per-task that have the form [gres/]gpu[:TYPE][=COUNT].
/// Slurm also takes a colon for the slash, and for the equals sign.
long gpus_in_resources(const option_list& slurm, const std::string& name) {
  long total = 0;
  for (std::string entry : split(value_of(slurm, name), ',')) {
    if (entry.starts_with("gres/") || entry.starts_with("gres:")) entry.erase(0, 5);
    std::ranges::replace(entry, '=', ':');
    const std::vector<std::string> parts = split(entry, ':');
    if (parts[0] == "gpu") total += is_count(parts.back()) ? std::stol(parts.back()) : 1;
  }
  return total;
}

long gpus_of_task(const option_list& slurm) {
  return std::max(count_gpus(slurm, "gpus-per-task"), gpus_in_resources(slurm, "tres-per-task"));
}

/// One rank for each GPU. The ranks of a node take different GPUs by themselves, and a rank that
/// is alone on its node uses all that the job has there.
option_list rank_options(const option_list& slurm) {
  const long on_each_node =
      std::max(count_gpus(slurm, "gpus-per-node"), gpus_in_resources(slurm, "gres"));
  const long in_all = count_gpus(slurm, "gpus");
  for (const char* name : {"ntasks", "ntasks-per-node", "ntasks-per-gpu", "ntasks-per-socket"}) {
    if (has_option(slurm, name)) return {};
  }
  if (const long each = gpus_of_task(slurm); each > 0) {
    if (in_all > 0) return {};
    return {{"ntasks-per-node", std::to_string(std::max(on_each_node / each, 1L))}};
  }
  if (on_each_node == 0 && in_all > 0) {
    return {{"ntasks", std::to_string(in_all)}, {"gpus-per-task", "1"}};
  }
  return {{"ntasks-per-node", std::to_string(std::max(on_each_node, 1L))}};
}

/// Slurm's forms are M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. Returns 0 for no limit.
long seconds_in(const option_list& slurm, const std::string& name) {
  const std::string text = value_of(slurm, name);
  std::string lower = text;
  for (char& letter : lower)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (text.empty() || text == "-1" || lower == "unlimited" || lower == "infinite") return 0;

  std::string clock = text;
  const std::size_t dash = clock.find('-');
  if (dash != std::string::npos) clock[dash] = ':';
  const std::vector<std::string> fields = split(clock, ':');
  constexpr std::array units{86'400L, 3'600L, 60L, 1L};
  const std::size_t first = dash != std::string::npos ? 0 : fields.size() == 3 ? 1 : 2;
  if (first + fields.size() > units.size() ||
      !std::all_of(fields.begin(), fields.end(), is_count) ||
      (dash != std::string::npos && text.find(':') < dash)) {
    throw input_error(fmt::format(
        "--{} takes MINUTES, HOURS:MINUTES:SECONDS or DAYS-HOURS, not '{}'", name, text));
  }
  long seconds = 0;
  for (std::size_t i = 0; i < fields.size(); ++i)
    seconds += std::stol(fields[i]) * units[first + i];
  return seconds;
}

/// A tenth of the limit, within bounds. Slurm may send the signal up to a minute sooner still.
long warning_seconds(const option_list& slurm) {
  constexpr long least = 10;
  constexpr long most = 300;
  constexpr long for_an_unknown_limit = 120;
  const long longest = seconds_in(slurm, "time");
  const long shortest = seconds_in(slurm, "time-min");
  const long limit = shortest > 0 ? shortest : longest;
  return limit == 0 ? for_an_unknown_limit : std::clamp(limit / 10, least, most);
}

/// The program stops for these. Any other signal would end it without a checkpoint.
void check_signal(const std::string& request) {
  std::string name = split(split(request, '@').front(), ':').back();
  for (char& letter : name)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (name.starts_with("SIG")) name.erase(0, 3);
  if (name != "USR1" && name != "10" && name != "TERM" && name != "15") {
    throw input_error(fmt::format("--signal must name USR1 or TERM, not '{}'", request));
  }
}

/// Takes the user's --array, which may only limit how many tasks run at once.
void set_array(option_list& given, const submission& asked, std::size_t tasks) {
  const std::string limit = value_of(given, "array");
  if (!limit.empty() && (asked.sweeps.empty() || limit[0] != '%' || !is_count(limit.substr(1)))) {
    throw input_error(
        "--sweep makes the array\nWith it, --array=%COUNT limits how many tasks run at once.");
  }
  std::erase_if(given, [](const option& one) { return one.name == "array"; });
  if (!asked.sweeps.empty()) given.push_back({"array", fmt::format("0-{}{}", tasks - 1, limit)});
}

} // namespace

bool asks_for_gpus(const option_list& slurm) {
  long total = gpus_in_resources(slurm, "gres") + gpus_of_task(slurm);
  for (const char* name : {"gpus", "gpus-per-node", "gpus-per-socket"}) {
    total += count_gpus(slurm, name);
  }
  return total > 0 || has_option(slurm, "ntasks-per-gpu");
}

std::string plain_name(const submission& asked) {
  constexpr std::size_t longest = 64;
  const std::filesystem::path subject =
      asked.host_command.empty() ? asked.spec : asked.host_command[0];
  std::string name = subject.stem().string().substr(0, longest);
  for (char& letter : name) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '-') letter = '_';
  }
  return name;
}

slurm_options slurm_options_for(const submission& asked, std::size_t tasks) {
  if (has_option(asked.slurm, "wrap")) throw input_error("--wrap would replace the job's script");
  slurm_options options{.added = rank_options(asked.slurm), .given = asked.slurm};
  const auto add_unless_given = [&](const std::string& name, const std::string& value) {
    if (!has_option(options.given, name)) options.added.push_back({name, value});
  };

  // The script changes folder itself, and the command has already done so.
  std::erase_if(options.given, [](const option& one) { return one.name == "chdir"; });
  set_array(options.given, asked, tasks);
  set_log(options, asked);
  add_unless_given("job-name", plain_name(asked));

  const long warning = warning_seconds(asked.slurm);
  if (asked.checkpoints) {
    if (has_option(asked.slurm, "signal")) check_signal(value_of(asked.slurm, "signal"));
    add_unless_given("signal", fmt::format("USR1@{}", warning));
    if (!has_option(asked.slurm, "no-requeue")) add_unless_given("requeue", "");
  }
  return options;
}

} // namespace dcl::submit

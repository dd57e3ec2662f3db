#include "jobs/submit/submission.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "core/errors.hpp"
#include "jobs/exec/exec_options.hpp"

namespace dcl::submit {
namespace {

using name_set = std::set<std::string, std::less<>>;

const name_set job_flags{"accept-lost-frames", "counters", "fixed-plan",
                         "protect-output",     "quiet",    "relax-bits",
                         "specialise",         "strict"};
const name_set job_values{"aim",
                          "checkpoint",
                          "checkpoint-every",
                          "checkpoint-memory",
                          "devices",
                          "history",
                          "input",
                          "machine",
                          "matlab-order",
                          "output",
                          "raw",
                          "report",
                          "set",
                          "time-limit",
                          "trace",
                          "trace-limit"};
const name_set own_flags{"no-checkpoint", "print"};
const name_set own_values{"log", "spec", "sweep"};
/// The options of sbatch that the script depends on.
const name_set slurm_values{"array",
                            "chdir",
                            "gpus",
                            "gpus-per-node",
                            "gpus-per-task",
                            "gres",
                            "job-name",
                            "nodes",
                            "ntasks",
                            "ntasks-per-gpu",
                            "ntasks-per-node",
                            "ntasks-per-socket",
                            "signal",
                            "time",
                            "time-min",
                            "tres-per-task",
                            "wrap"};

const std::map<char, std::string> short_flags{
    {'H', "hold"},          {'k', "no-kill"}, {'O', "overcommit"}, {'Q', "quiet"},
    {'s', "oversubscribe"}, {'v', "verbose"}, {'W', "wait"}};
const std::map<char, std::string> short_values{
    {'A', "account"},      {'a', "array"},      {'B', "extra-node-info"},
    {'b', "begin"},        {'C', "constraint"}, {'c', "cpus-per-task"},
    {'D', "chdir"},        {'d', "dependency"}, {'e', "error"},
    {'F', "nodefile"},     {'G', "gpus"},       {'i', "input"},
    {'J', "job-name"},     {'L', "licenses"},   {'M', "clusters"},
    {'m', "distribution"}, {'N', "nodes"},      {'n', "ntasks"},
    {'o', "output"},       {'p', "partition"},  {'q', "qos"},
    {'S', "core-spec"},    {'t', "time"},       {'w', "nodelist"},
    {'x', "exclude"}};

input_error misuse(const std::string& problem) {
  return input_error(problem + "\nSee `dcl submit --help`.");
}

bool looks_like_option(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && (word[1] < '0' || word[1] > '9');
}

/// sbatch takes abbreviations, so `--out` would silently name the log.
void refuse_abbreviation(const std::string& name) {
  for (const name_set* names : {&job_flags, &job_values, &own_flags, &own_values, &slurm_values}) {
    const auto meant = names->lower_bound(name);
    if (meant != names->end() && meant->starts_with(name)) {
      throw misuse(fmt::format("spell out '--{}'; did you mean '--{}'?", name, *meant));
    }
  }
}

sweep read_sweep(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw misuse(fmt::format("--sweep takes NAME=VALUE,VALUE,..., not '{}'", text));
  }
  sweep read{.parameter = text.substr(0, equals), .values = {""}};
  for (const char letter : text.substr(equals + 1)) {
    if (letter == ',') {
      read.values.emplace_back();
    } else if (letter != ' ') {
      read.values.back() += letter;
    }
  }
  if (std::ranges::count(read.values, "") > 0) {
    throw misuse(fmt::format("--sweep '{}' has an empty value", text));
  }
  return read;
}

class submission_reader {
public:
  explicit submission_reader(std::span<const std::string> words) : rest_(words) {
    const auto mark = std::ranges::find(words, "--");
    if (mark == words.end()) return;
    if (mark + 1 == words.end()) throw misuse("a program must follow `--`");
    read_.host_command.assign(mark + 1, words.end());
    read_.checkpoints = false;
    rest_ = {words.begin(), mark};
  }

  submission read() && {
    while (!rest_.empty()) {
      const std::string word = take();
      if (word.starts_with("--") && word.size() > 2) {
        read_long(word.substr(2));
      } else if (looks_like_option(word)) {
        read_short(word.substr(1));
      } else if (lacks_subject()) {
        read_.spec = word;
      } else {
        throw misuse(fmt::format("'{}' is neither an option nor an option's value", word));
      }
    }
    if (lacks_subject()) throw misuse("SPEC is required");
    if (!read_.host_command.empty()) refuse_what_needs_a_plan();
    return std::move(read_);
  }

private:
  [[nodiscard]] bool lacks_subject() const {
    return read_.spec.empty() && read_.host_command.empty();
  }

  void refuse_what_needs_a_plan() const {
    if (!read_.sweeps.empty()) throw misuse("a host program takes no --sweep");
    for (const option& given : read_.job) {
      if (std::ranges::count(exec::exec_options, given.name, &exec::exec_option::name) == 0)
        throw misuse(fmt::format("a host program takes no --{}", given.name));
    }
  }

  std::string take() {
    std::string word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  void require_value(option& given) {
    if (given.value.empty() && !rest_.empty() && !rest_.front().starts_with("--"))
      given.value = take();
    if (given.value.empty()) {
      throw misuse(fmt::format("--{} needs a value", given.name));
    }
  }

  void read_long(const std::string& text) {
    const std::size_t equals = text.find('=');
    option given{.name = text.substr(0, equals), .value = {}};
    if (equals != std::string::npos) given.value = text.substr(equals + 1);
    if (equals == text.size() - 1) throw misuse(fmt::format("--{} needs a value", given.name));
    // Older spellings that sbatch still takes.
    if (given.name == "tasks" || given.name == "tasks-per-node")
      given.name = fmt::format("n{}", given.name);
    const std::string& name = given.name;

    if (job_values.contains(name) || own_values.contains(name) || slurm_values.contains(name)) {
      require_value(given);
    } else if (job_flags.contains(name) || own_flags.contains(name)) {
      if (!given.value.empty()) throw misuse(fmt::format("--{} takes no value", name));
    } else {
      refuse_abbreviation(name);
      read_unknown_value(given);
    }
    keep(given);
  }

  /// Only sbatch knows which of its options take a value, but after the spec a plain word can be
  /// nothing else.
  void read_unknown_value(option& given) {
    if (!given.value.empty() || rest_.empty() || looks_like_option(rest_.front())) return;
    if (lacks_subject()) throw misuse(fmt::format("put the spec before '--{}'", given.name));
    given.value = take();
  }

  void keep(const option& given) {
    if (given.name == "print") {
      read_.print_only = true;
    } else if (given.name == "no-checkpoint") {
      read_.checkpoints = false;
    } else if (given.name == "log") {
      read_.log = given.value;
    } else if (given.name == "spec") {
      if (read_.host_command.empty()) throw misuse("--spec is for a host program, after `--`");
      read_.spec = given.value;
    } else if (given.name == "sweep") {
      read_.sweeps.push_back(read_sweep(given.value));
    } else if (job_values.contains(given.name) || job_flags.contains(given.name)) {
      read_.job.push_back(given);
    } else {
      read_.slurm.push_back(given);
    }
  }

  void read_short(std::string letters) {
    while (!letters.empty() && short_flags.contains(letters[0])) {
      read_.slurm.push_back({.name = short_flags.at(letters[0]), .value = {}});
      letters.erase(0, 1);
    }
    if (letters.empty()) return;
    if (!short_values.contains(letters[0])) {
      throw misuse(fmt::format("'-{}' is not known; give sbatch's long name for it", letters));
    }
    option given{.name = short_values.at(letters[0]), .value = {}};
    if (letters.size() > 1) given.value = letters.substr(1);
    require_value(given);
    read_.slurm.push_back(given);
  }

  std::span<const std::string> rest_;
  submission read_;
};

} // namespace

bool has_option(const option_list& options, std::string_view name) {
  return std::any_of(options.begin(), options.end(),
                     [&](const option& given) { return given.name == name; });
}

std::string value_of(const option_list& options, std::string_view name) {
  const auto found = std::find_if(options.rbegin(), options.rend(),
                                  [&](const option& given) { return given.name == name; });
  return found == options.rend() ? "" : found->value;
}

submission read_submission(const std::vector<std::string>& words) {
  return submission_reader(words).read();
}

} // namespace dcl::submit

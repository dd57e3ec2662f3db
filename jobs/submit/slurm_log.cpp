#include "jobs/submit/slurm_log.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "core/errors.hpp"

namespace dcl::submit {
namespace fs = std::filesystem;
namespace {

bool has_any(const std::string& text, const char* letters) {
  return text.find_first_of(letters) != std::string::npos;
}

/// Slurm reads % as a symbol, unless the pattern has a backslash, which is then the special letter.
std::string pattern_for(const std::string& path) {
  const char special = has_any(path, "\\") ? '\\' : '%';
  std::string pattern;
  for (const char letter : path) pattern.append(letter == special ? 2 : 1, letter);
  return pattern;
}

/// Slurm puts the folder before a relative pattern, and then reads the folder as a pattern too.
std::string from_here(const std::string& pattern) {
  const std::string folder = fs::current_path();
  if (pattern.starts_with('/') || !has_any(folder, "%\\")) return pattern;
  if (has_any(folder, "\\") ? has_any(pattern, "%") : has_any(pattern, "\\")) {
    throw input_error(
        fmt::format("Slurm cannot fill in '{}' in a path that has a backslash\n"
                    "Name the log with --log.",
                    pattern));
  }
  return fmt::format("{}/{}", pattern_for(folder), pattern);
}

std::string default_pattern(const submission& asked) {
  if (has_any(fs::current_path(), "\\")) return plain_name(asked) + ".log";
  return plain_name(asked) + (asked.sweeps.empty() ? "-%j.log" : "-%A_%a.log");
}

void refuse_sweep_marks(const submission& asked, const std::string& pattern) {
  for (const sweep& swept : asked.sweeps) {
    if (pattern.find(fmt::format("{{{}}}", swept.parameter)) == std::string::npos) continue;
    throw input_error(fmt::format(
        "Slurm names the log, and cannot fill in {{{}}}\nUse -o with %a, the task's number.",
        swept.parameter));
  }
}

/// Slurm would fail the job without a word for a log that it cannot open, and would append to any
/// file that it can.
void check_log(const fs::path& log, const std::vector<batch_task>& tasks,
               std::vector<fs::path> kept) {
  for (const batch_task& task : tasks) {
    for (const auto& files : {task.files_read(), task.files_written()}) {
      kept.insert(kept.end(), files.begin(), files.end());
    }
  }
  std::error_code fault;
  const fs::path full = fs::weakly_canonical(fs::absolute(log), fault);
  const auto is_log = [&](const fs::path& file) {
    return fs::weakly_canonical(fs::absolute(file), fault) == full;
  };
  if (log.extension() == ".h5" || (!full.empty() && std::ranges::any_of(kept, is_log))) {
    throw input_error(fmt::format(
        "'{}' cannot be the log: it is a data file or a source\n-o and --log name Slurm's log, and "
        "--output the job's results.",
        log.string()));
  }
  const bool exists = fs::exists(log, fault);
  const fs::path needed = exists ? log : fs::absolute(log).parent_path() / "";
  if (fs::is_directory(log, fault) || access(needed.c_str(), W_OK) != 0) {
    throw input_error(
        fmt::format("cannot write the log '{}': {}", log.string(),
                    fs::is_directory(log, fault) ? "it is a folder" : std::strerror(errno)));
  }
}

} // namespace

void set_log(slurm_options& options, const submission& asked) {
  refuse_sweep_marks(asked, asked.log + value_of(asked.slurm, "output"));
  for (auto& [name, pattern] : options.given) {
    if (name == "output" || name == "error") pattern = from_here(pattern);
  }
  if (has_option(options.given, "output")) {
    if (!asked.log.empty()) throw input_error("give --log or -o, not both");
  } else if (asked.log.empty()) {
    options.added.push_back({"output", from_here(default_pattern(asked))});
  } else {
    const std::string full = fs::absolute(asked.log);
    options.given.push_back({"output", pattern_for(has_any(full, "%\\") ? full : asked.log)});
  }
}

void check_logs(const submission& asked, const std::vector<batch_task>& tasks,
                const std::vector<fs::path>& sources) {
  if (!asked.log.empty()) check_log(asked.log, tasks, sources);
  for (const char* name : {"output", "error"}) {
    const fs::path pattern = value_of(asked.slurm, name);
    // Only Slurm can fill in a folder's name.
    if (pattern.empty() || pattern.parent_path().string().find('%') != std::string::npos) continue;
    check_log(pattern, tasks, sources);
  }
}

} // namespace dcl::submit

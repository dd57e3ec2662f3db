#include "jobs/submit/batch_tasks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/errors.hpp"
#include "jobs/submit/slurm_options.hpp"

namespace dcl::submit {
namespace fs = std::filesystem;
namespace {

/// Ten times Slurm's usual limit on an array.
constexpr std::size_t most_tasks = 10'000;

const std::set<std::string> written_options{"checkpoint", "output", "report", "trace"};

void refuse_parameter_given_twice(const submission& asked) {
  std::set<std::string> given;
  for (const auto& [name, value] : asked.job) {
    if (name == "set") given.insert(value.substr(0, value.find('=')));
  }
  for (const sweep& swept : asked.sweeps) {
    if (!given.insert(swept.parameter).second) {
      throw input_error(
          fmt::format("'{}' is swept, and also has another --sweep or --set", swept.parameter));
    }
  }
}

option_list with_defaults(const submission& asked) {
  option_list options = asked.job;
  if (asked.host_command.empty() && !has_option(options, "output")) {
    std::string name = fs::path(asked.spec).stem();
    for (const sweep& swept : asked.sweeps) name += fmt::format("-{0}-{{{0}}}", swept.parameter);
    options.push_back({"output", name + ".h5"});
    options.push_back({"protect-output", ""});
  }
  if (!asked.checkpoints && has_option(options, "checkpoint")) {
    throw input_error("--checkpoint and --no-checkpoint contradict each other");
  }
  if (asked.checkpoints && !has_option(options, "checkpoint")) {
    // Not replace_extension, which would take ".01" from an output named "run-0.01".
    std::string name = value_of(options, "output");
    if (name.ends_with(".h5")) name.resize(name.size() - 3);
    options.push_back({"checkpoint", name + ".checkpoints"});
  }
  // Otherwise a node with a broken driver would spend the allocation on its CPU.
  if (asks_for_gpus(asked.slurm) && !has_option(options, "devices")) {
    options.push_back({"devices", "gpu"});
  }
  return options;
}

batch_task at_value(batch_task task, const std::string& parameter, const std::string& value) {
  const std::string mark = "{" + parameter + "}";
  for (auto& [name, text] : task.options) {
    if (name != "input" && !written_options.contains(name)) continue;
    for (auto at = text.find(mark); at != std::string::npos;
         at = text.find(mark, at + value.size())) {
      text.replace(at, mark.size(), value);
    }
  }
  const std::string setting = parameter + "=" + value;
  task.options.push_back({"set", setting});
  task.point += task.point.empty() ? setting : " " + setting;
  return task;
}

/// One name for a file, whether or not it exists yet.
fs::path identity_of(const fs::path& path) {
  std::error_code fault;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), fault);
  return (fault ? fs::absolute(path) : resolved) / "";
}

void refuse_shared_files(const std::vector<batch_task>& tasks) {
  std::map<fs::path, const batch_task*> writers;
  const auto refuse_if_written = [&](const batch_task& task, const fs::path& path) {
    const auto writer = writers.find(identity_of(path));
    if (writer == writers.end() || writer->second == &task) return;
    const std::string& other = writer->second->point;
    if (other == task.point) throw input_error(fmt::format("the sweep has {} twice", other));
    throw input_error(
        fmt::format("the jobs for {} and {} would both use '{}'\nPut {{NAME}} in the path for each "
                    "swept parameter.",
                    other, task.point, path.string()));
  };
  for (const batch_task& task : tasks) {
    for (const fs::path& path : task.files_written()) {
      refuse_if_written(task, path);
      writers.emplace(identity_of(path), &task);
    }
  }
  for (const batch_task& task : tasks) {
    for (const fs::path& path : task.files_read()) refuse_if_written(task, path);
  }
}

} // namespace

std::vector<std::string> batch_task::settings() const {
  std::vector<std::string> found;
  for (const auto& [name, value] : options) {
    if (name == "set") found.push_back(value);
  }
  return found;
}

std::vector<fs::path> batch_task::files_read() const {
  std::vector<fs::path> found;
  for (const auto& [name, value] : options) {
    if (name != "input") continue;
    std::error_code not_there;
    const bool whole = fs::exists(value, not_there) || value.ends_with('=');
    found.emplace_back(whole ? value : value.substr(value.find('=') + 1));
  }
  return found;
}

std::vector<fs::path> batch_task::files_written() const {
  std::vector<fs::path> found;
  for (const std::string& name : written_options) {
    if (has_option(options, name)) found.emplace_back(value_of(options, name));
  }
  return found;
}

launch::command_line batch_task::command() const {
  launch::command_line words{program};
  if (!host_command.empty()) words.emplace_back("exec");
  for (const auto& [name, value] : options) {
    words.push_back("--" + name);
    if (!value.empty()) words.push_back(value);
  }
  if (!host_command.empty()) words.emplace_back("--");
  words.insert(words.end(), host_command.begin(), host_command.end());
  return words;
}

std::vector<batch_task> tasks_of(const submission& asked) {
  refuse_parameter_given_twice(asked);
  std::vector<batch_task> tasks{{.point = "", .options = with_defaults(asked), .program = ""}};
  for (const sweep& swept : asked.sweeps) {
    if (tasks.size() * swept.values.size() > most_tasks) {
      throw input_error(fmt::format("a sweep may have at most {} points", most_tasks));
    }
    std::vector<batch_task> product;
    for (const batch_task& task : tasks) {
      for (const std::string& value : swept.values) {
        product.push_back(at_value(task, swept.parameter, value));
      }
    }
    tasks = std::move(product);
  }
  refuse_shared_files(tasks);
  return tasks;
}

} // namespace dcl::submit

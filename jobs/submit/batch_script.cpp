#include "jobs/submit/batch_script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "core/errors.hpp"
#include "jobs/launch/toolchain.hpp"

namespace dcl::submit {
namespace fs = std::filesystem;
namespace {

constexpr const char* directives_mark = "# @DIRECTIVES@";
constexpr const char* functions_mark = "# @FUNCTIONS@";
constexpr const char* job_mark = "# @JOB@";
constexpr std::uintmax_t most_template_bytes = 1U << 20U;

bool is_control(char letter) { return std::iscntrl(static_cast<unsigned char>(letter)) != 0; }

bool is_plain(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("%+,-./:=@_").find(letter) != std::string_view::npos;
}

/// Without a byte-order mark or carriage returns, both of which sbatch refuses.
std::vector<std::string> read_lines(const fs::path& path) {
  std::error_code fault;
  const bool suitable = fs::file_size(path, fault) <= most_template_bytes;
  std::ifstream file;
  if (suitable) file.open(path);
  if (!file.is_open()) {
    throw input_error(fmt::format("cannot read the template '{}': {}", path.string(),
                                  fault ? fault.message() : "it is unreadable, or over 1 MiB"));
  }
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    if (lines.empty() && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(line);
  }
  return lines;
}

void check_template(const fs::path& path, const std::vector<std::string>& lines) {
  const auto refuse = [&](const std::string& need) {
    throw input_error(fmt::format("the template '{}' must {}", path.string(), need));
  };
  if (lines.empty() || !lines[0].starts_with("#!")) refuse("start with #!/bin/bash");
  for (const char* mark : {directives_mark, job_mark}) {
    if (std::ranges::count(lines, mark) != 1) refuse(fmt::format("have the line '{}' once", mark));
  }
  for (const std::string& line : lines) {
    if (line == directives_mark) break;
    const std::size_t start = line.find_first_not_of(" \t");
    if (start != std::string::npos && line[start] != '#') {
      refuse(fmt::format("have no command before '{}', which sbatch would then ignore",
                         directives_mark));
    }
  }
}

std::string argument(const option& one) {
  return one.value.empty() ? "--" + one.name : fmt::format("--{}={}", one.name, one.value);
}

/// sbatch is no shell. It expands nothing, and a backslash escapes any letter but a line break.
std::string directive(const option& one) {
  const std::string text = argument(one);
  if (std::ranges::any_of(text, is_control)) {
    return fmt::format("# Only on sbatch's command line: {}\n", shell_word(text));
  }
  std::string escaped;
  std::string lower;
  for (const char letter : text) {
    lower += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    // These two words divide a heterogeneous job, wherever they are in the line.
    const bool ends_keyword = lower.ends_with("hetjob") || lower.ends_with("packjob");
    if (letter == '"' || letter == '\\' || ends_keyword) escaped += '\\';
    escaped += letter;
  }
  if (std::ranges::all_of(escaped, is_plain)) return fmt::format("#SBATCH {}\n", escaped);
  return fmt::format("#SBATCH \"{}\"\n", escaped);
}

std::string directives(const slurm_options& options) {
  std::string text;
  for (const option& one : options.given) text += directive(one);
  for (const option& one : options.added) text += directive(one);
  return text;
}

std::string functions() {
  std::string text;
  for (const std::string& line : read_lines(installed_part("share/dcl/slurm/dcl_srun.sh"))) {
    text += line + '\n';
  }
  return text;
}

std::string job_assignment(const batch_task& task) {
  std::string words;
  for (const std::string& word : task.command())
    words += (words.empty() ? "" : " ") + shell_word(word);
  return fmt::format("job=({})", words);
}

std::string job(const std::vector<batch_task>& tasks) {
  std::string text = fmt::format("cd {} || exit\n", shell_word(fs::current_path().string()));
  if (tasks.front().point.empty()) return text + job_assignment(tasks.front()) + '\n';
  text += "case ${SLURM_ARRAY_TASK_ID-} in\n";
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    text += fmt::format("  {}) {} point={} ;;\n", i, job_assignment(tasks[i]),
                        shell_word(tasks[i].point));
  }
  return text +
         "  *) echo 'dcl: error: the sweep has no such task' >&2; exit 2 ;;\n"
         "esac\n"
         "echo \"dcl: task $SLURM_ARRAY_TASK_ID has $point\" >&2\n";
}

} // namespace

std::string shell_word(std::string_view text) {
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  const bool needs_escapes = std::ranges::any_of(text, is_control);
  std::string word = needs_escapes ? "$'" : "'";
  for (const char letter : text) {
    if (needs_escapes && (is_control(letter) || letter == '\'' || letter == '\\')) {
      word += fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
    } else if (letter == '\'') {
      word += "'\\''";
    } else {
      word += letter;
    }
  }
  return word + "'";
}

batch_template::batch_template() {
  const char* chosen = std::getenv("DCL_SLURM_TEMPLATE");
  const fs::path path = chosen != nullptr && *chosen != '\0'
                            ? fs::path(chosen)
                            : installed_part("share/dcl/slurm/job.sbatch.in");
  lines_ = read_lines(path);
  check_template(path, lines_);
}

std::string batch_template::fill(const slurm_options& options,
                                 const std::vector<batch_task>& tasks) const {
  const std::map<std::string, std::string> parts{{directives_mark, directives(options)},
                                                 {functions_mark, functions()},
                                                 {job_mark, job(tasks)}};
  std::string script;
  for (const std::string& line : lines_)
    script += parts.contains(line) ? parts.at(line) : line + '\n';
  return script;
}

launch::command_line sbatch_arguments(const slurm_options& options) {
  launch::command_line words;
  for (const option& one : options.given) words.push_back(argument(one));
  for (const option& one : options.added) {
    if (std::ranges::any_of(one.value, is_control)) words.push_back(argument(one));
  }
  return words;
}

} // namespace dcl::submit

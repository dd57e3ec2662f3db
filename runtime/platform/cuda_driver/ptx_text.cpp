// The compiler writes one statement or parameter to a line, so the edits go line by line.
#include "runtime/platform/cuda_driver/ptx_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <sstream>

#include "core/errors.hpp"

namespace dcl::cuda_driver {
namespace {

constexpr std::size_t most_parameter_alignment = 16;

std::vector<std::string> words_of(const std::string& line) {
  std::vector<std::string> words;
  boost::split(words, line.substr(0, line.find("//")), boost::is_any_of(" \t\r,;()[]"));
  std::erase(words, "");
  return words;
}

/// OpenCL's driver gives a launch's values in %envreg0 to 9: three each for the first group, the
/// first work-item and the number of groups, and then the number of dimensions.
std::string value_of_register(int number, int dimensions) {
  if (number < 6) return "0";
  if (number < 9) return fmt::format("%nctaid.{}", "xyz"[number - 6]);
  if (number == 9) return std::to_string(dimensions);
  throw input_error(fmt::format("its PTX reads %envreg{}, which CUDA does not set", number));
}

class ptx_editor {
public:
  ptx_editor(const std::string& ptx, int dimensions)
      : dimensions_(dimensions),
        is_from_opencl_(ptx.find("texmode_independent") != std::string::npos),
        moves_constants_(ptx.find(".ptr .const") != std::string::npos) {}

  void add(std::string line) {
    const std::vector<std::string> words = words_of(line);
    if (const auto entry = std::ranges::find(words, ".entry"); entry != words.end()) {
      parameters_ = &made.entries[words.at(entry - words.begin() + 1)];
    }
    const bool ends_parameters = line.find(')') < line.find("//");
    if (parameters_ != nullptr && !words.empty() && words[0] == ".param") {
      line = declaration_for(words) + (ends_parameters ? ")" : "");
      if (parameters_->size() > 1) made.text += ',';
    } else if (is_from_opencl_ && !words.empty()) {
      carry_over(line, words);
    }
    if (ends_parameters) parameters_ = nullptr;
    made.text += line + '\n';
  }

  loadable_ptx made;

private:
  /// Notes a parameter, and declares it without the attributes of a pointer.
  std::string declaration_for(const std::vector<std::string>& words) {
    const bool is_array = boost::all(words.back(), boost::is_digit());
    const std::string& name = words[words.size() - (is_array ? 2 : 1)];
    const auto has = [&](const char* word) { return std::ranges::count(words, word) > 0; };
    const auto aligned = std::ranges::find(words, ".align");
    const std::size_t alignment = aligned != words.end() ? std::stoul(aligned[1]) : 1;
    const std::string& type = *std::ranges::find_if(words, [](const std::string& word) {
      return word.starts_with('.') && std::isdigit(word.back()) != 0;
    });
    const std::size_t bytes = std::stoul(type.substr(2)) / 8;
    parameters_->push_back(
        {bytes * (is_array ? std::stoul(words.back()) : 1), has(".shared") ? alignment : 0});
    if (!is_array) return fmt::format(".param {} {}", type, name);
    return fmt::format(
        ".param .align {} {} {}[{}]",
        std::max(bytes,
                 is_from_opencl_ ? std::min(alignment, most_parameter_alignment) : alignment),
        type, name, words.back());
  }

  void carry_over(std::string& line, const std::vector<std::string>& words) {
    if (words[0] == ".target") boost::erase_first(line, ", texmode_independent");
    if (words[0] == ".func" && words.back() == "vprintf") line.insert(0, ".extern ");
    if (words.back().starts_with("%envreg")) {
      const int number = std::stoi(words.back().substr(std::string_view("%envreg").size()));
      made.reads_dimensions = made.reads_dimensions || number == 9;
      boost::replace_first(line, words.back(), value_of_register(number, dimensions_));
    }
    // One load may reach both a variable and a parameter's buffer, so all of them move.
    if (moves_constants_) {
      boost::replace_first(line, "ld.const.", "ld.global.nc.");
      boost::replace_first(line, ".const.", ".global.");
      boost::replace_first(line, ".const ", ".global ");
    }
  }

  int dimensions_;
  bool is_from_opencl_;
  bool moves_constants_;
  /// Those of the kernel whose head is being read, or null.
  std::vector<entry_parameter>* parameters_ = nullptr;
};

} // namespace

loadable_ptx for_cuda(const std::string& ptx, int dimensions) {
  std::istringstream lines(
      ptx.substr(0, std::min(ptx.find('\0'), ptx.find("\n.metadata_section"))));
  ptx_editor editor(ptx, dimensions);
  for (std::string line; std::getline(lines, line);) editor.add(std::move(line));
  return std::move(editor.made);
}

} // namespace dcl::cuda_driver

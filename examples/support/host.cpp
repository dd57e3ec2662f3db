#include <getopt.h>

#include <array>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "examples/support/files.hpp"
#include "examples/support/plain.hpp"

namespace plain {
namespace {

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

options read_options(int argc, char** argv, const std::string& name) {
  const std::string usage = "usage: " + name +
                            "_plain [--set NAME=VALUE]... [--input FILE.h5] [--output FILE.h5]"
                            " [--devices auto|gpu|cpu]";
  const std::array<option, 5> known{{{"set", required_argument, nullptr, 's'},
                                     {"input", required_argument, nullptr, 'i'},
                                     {"output", required_argument, nullptr, 'o'},
                                     {"devices", required_argument, nullptr, 'd'}}};
  options given{.name = name, .settings = {}, .input = {}, .output = name + ".h5"};
  for (int found = 0; (found = getopt_long(argc, argv, "", known.data(), nullptr)) != -1;) {
    const std::string value = optarg != nullptr ? optarg : "";
    const std::size_t equals = value.find('=');
    if (found == 's' && equals != std::string::npos) {
      given.settings[value.substr(0, equals)] = value.substr(equals + 1);
    } else if (found == 'i') {
      given.input = value;
    } else if (found == 'o') {
      given.output = value;
    } else if (found == 'd' && (value == "auto" || value == "gpu" || value == "cpu")) {
      given.devices = value;
    } else {
      throw std::runtime_error(usage);
    }
  }
  if (optind < argc) throw std::runtime_error(usage);
  return given;
}

/// Removes the setting, so that any left at the start are known to be misspelt.
template <typename Number>
Number take_setting(options& given, const std::string& name, Number value) {
  const auto setting = given.settings.extract(name);
  if (setting.empty()) return value;
  const std::string& text = setting.mapped();
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (fault != std::errc{} || end != text.data() + text.size()) {
    throw std::runtime_error("'" + text + "' is not a value for " + name);
  }
  return value;
}

} // namespace

std::size_t layout::bytes() const {
  std::size_t total = scalar_bytes;
  for (const std::int64_t extent : shape) total *= extent;
  return total;
}

buffer buffer::first(std::int64_t count) const {
  buffer part = *this;
  part.form.shape.at(0) = count;
  return part;
}

host::host(const options& given) : device(given.devices), options_(given) {}

int host::integer(const std::string& name, std::int64_t preset) {
  return take_setting(options_, name, static_cast<int>(preset));
}

double host::real(const std::string& name, double preset) {
  return take_setting(options_, name, preset);
}

std::int64_t host::input_extent(const std::string& dataset, std::size_t dimension) const {
  if (options_.input.empty()) throw std::runtime_error("give the input file with --input");
  return dataset_shape(options_.input, dataset).at(dimension);
}

void host::build_kernels(const std::string& build_options) {
  const auto path =
      std::filesystem::canonical("/proc/self/exe").replace_filename(options_.name + ".cl");
  std::ostringstream source;
  if (!(source << std::ifstream(path).rdbuf())) {
    throw std::runtime_error("cannot read '" + path.string() + "'");
  }
  build(source.str(), build_options);
}

buffer host::timed_zeros(const layout& form) {
  const double before = now();
  buffer made = zeros(form);
  finish();
  allocating_ += now() - before;
  return made;
}

void host::start() {
  if (!options_.settings.empty()) {
    throw std::runtime_error("there is no parameter '" + options_.settings.begin()->first + "'");
  }
  std::error_code either_is_missing;
  if (std::filesystem::equivalent(options_.input, options_.output, either_is_missing)) {
    throw std::runtime_error("the output would replace the input");
  }
  create_empty_file(options_.output);
  finish();
  started_ = now() - allocating_;
}

double host::stop() {
  finish();
  return now() - started_;
}

void host::load(const buffer& into, const std::string& dataset) {
  std::vector<std::byte> values(into.form.bytes());
  read_dataset(options_.input, dataset, into.form, values.data());
  write(into, values.data());
}

void host::store(const buffer& from, const std::string& dataset) {
  std::vector<std::byte> values(from.form.bytes());
  read(from, values.data());
  store(from.form, values.data(), dataset);
}

void host::store(const layout& form, const void* values, const std::string& dataset) const {
  add_dataset(options_.output, dataset, form, values);
}

int run(int argc, char** argv, const std::string& name, const std::function<void(host&)>& job) {
  try {
    host machine(read_options(argc, argv, name));
    job(machine);
    std::printf("seconds %.6f\n", machine.stop());
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s_plain: error: %s\n", name.c_str(), error.what());
    return 1;
  }
}

} // namespace plain

#include "runtime/run/setup/parameters.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/messages.hpp"

namespace dcl::setup {

parameters::parameters(const job_description& job, const std::vector<std::string>& settings)
    : job_(job) {
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos)
      throw input_error(fmt::format("--set {}: write it as NAME=VALUE", setting));
    const std::string name = setting.substr(0, equals);
    set_[name] = parse_parameter(name, described(name).type, setting.substr(equals + 1));
  }
}

const parameter_description& parameters::described(const std::string& name) const {
  const auto found = std::ranges::find(job_.parameters, name, &parameter_description::name);
  if (found != job_.parameters.end()) return *found;
  std::vector<std::string> names;
  names.reserve(job_.parameters.size());
  for (const parameter_description& known : job_.parameters) names.push_back(known.name);
  const std::string meant = closest_name(name, names);
  throw input_error(fmt::format(
      "--set {0}: the spec has no parameter '{0}'\n{1}", name,
      !meant.empty()  ? fmt::format("Did you mean '{}'?", meant)
      : names.empty() ? "It has no parameters."
                      : fmt::format("Its parameters are: {}.", fmt::join(names, ", "))));
}

shape parameters::known_extents(const load_description& load) const {
  shape known = load.constant_extents;
  for (std::size_t d = 0; d < known.size(); ++d) {
    for (const auto* values : {&set_, &resolved_}) {
      if (const auto value = values->find(load.extents[d]); value != values->end())
        known[d] = value->second.as_integer().value();
    }
  }
  return known;
}

std::optional<number> parameters::extent_in_inputs(const std::string& name,
                                                   const inputs::inputs& files,
                                                   bool needs_one) const {
  std::optional<input_error> fault;
  for (const load_description& load : job_.loads) {
    const std::size_t dimension = std::ranges::find(load.extents, name) - load.extents.begin();
    if (dimension == load.extents.size()) continue;
    shape known = known_extents(load);
    known[dimension] = inputs::unknown_extent;
    const inputs::inputs::extent_answer answer =
        reporting_at(load.where, [&] { return files.extent_for(load, known, dimension); });
    if (answer.extent) return *answer.extent;
    if (fault || answer.doubt.empty() || !(needs_one || answer.needs_choice)) continue;
    std::string text = answer.doubt;
    if (!answer.needs_choice) {
      text += fmt::format("{0}So the parameter '{1}' has no value, unless you --set {1}=VALUE.",
                          text.ends_with('\n') ? "" : "\n", name);
    }
    fault.emplace(text, load.where);
  }
  if (fault) throw input_error(*fault);
  return std::nullopt;
}

number parameters::resolve(const std::string& name, const inputs::inputs& files,
                           std::optional<number> preset) {
  const parameter_description& parameter = described(name);
  const auto set = set_.find(name);
  std::optional<number> given =
      set != set_.end() ? set->second : extent_in_inputs(name, files, !parameter.fixed && !preset);
  const char* origin = set != set_.end() ? "--set" : "the input";
  if (!given) given = parameter.fixed ? parameter.fixed : preset;
  if (!given) {
    const bool is_extent = std::ranges::any_of(job_.loads, [&](const load_description& load) {
      return std::ranges::count(load.extents, name) > 0;
    });
    throw input_error(
        fmt::format("the parameter '{0}' has no value\nGive it one with --set {0}=VALUE{1}.", name,
                    is_extent ? ", or name an --input whose dataset has that extent" : ""));
  }
  const number value = convert(parameter.type, *given);
  if (parameter.fixed && !(value == *parameter.fixed)) {
    throw input_error(
        fmt::format("'{0}' is a build option of a kernel, and this program was built with {0}={1}, "
                    "but {2} gives {3}\n"
                    "Build it with --set {0}={3}.",
                    name, format(*parameter.fixed), origin, format(value)));
  }
  resolved_[name] = value;
  return value;
}

} // namespace dcl::setup

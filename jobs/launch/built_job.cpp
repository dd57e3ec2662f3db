#include "jobs/launch/built_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/emitter/cpp_names.hpp"
#include "core/errors.hpp"
#include "jobs/launch/cache.hpp"
#include "jobs/launch/toolchain.hpp"

namespace dcl::launch {
namespace {

std::string plan_name_of(const command_options& given) {
  const bool is_given = !given.plan_name.empty();
  if (!is_given && given.host_files.empty()) return "";
  const std::string wanted =
      is_given ? given.plan_name : std::filesystem::path(given.spec).stem().string() + "_plan";
  std::string name = emitter::cpp_names().take(wanted);
  if ((is_given && name != wanted) || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
      name == "main" || name == "plan" || name == "describe")
    throw input_error(
        fmt::format("a plan's function cannot be called '{}'\nGive another with --name.", wanted));
  return name;
}

driver::compile_request request_of(const std::string& spec,
                                   const std::vector<std::string>& settings,
                                   driver::compile_purpose purpose) {
  driver::compile_request request{spec, {}, cuda_tools(), purpose};
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw input_error(fmt::format("--set takes NAME=VALUE, not '{}'", setting));
    }
    request.settings.emplace_back(setting.substr(0, equals), setting.substr(equals + 1));
  }
  return request;
}

} // namespace

cuda::setup cuda_tools() { return {installed_part("share/dcl/cuda"), cache_folder()}; }

driver::compile_request request_for(const command_options& given, driver::compile_purpose purpose) {
  driver::compile_request request = request_of(given.spec, given.settings, purpose);
  request.plan_name = plan_name_of(given);
  return request;
}

driver::compile_purpose purpose_of(const std::vector<std::string>& job_options) {
  const bool studies = std::ranges::any_of(job_options, [](const std::string& word) {
    return word.starts_with("--plan") || word.starts_with("--tune-for") ||
           word.starts_with("--sample-power");
  });
  return studies ? driver::compile_purpose::study : driver::compile_purpose::run;
}

std::optional<built_job> build_with_cache(const std::string& spec,
                                          const std::vector<std::string>& settings,
                                          driver::compile_purpose purpose) {
  const driver::compile_result result = compile_for_reuse(request_of(spec, settings, purpose));
  fmt::print(stderr, "{}", result.diagnostics);
  if (!result.plan) return std::nullopt;
  const std::string name = std::filesystem::path(spec).stem();
  return built_job{.program = cached_program(*result.plan, name),
                   .files_read = result.files_read,
                   .fixed_parameters = result.fixed_parameters};
}

} // namespace dcl::launch

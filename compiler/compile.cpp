// The stages that a spec goes through, in order. kernel_source.cpp and cuda/cuda_source.cpp have
// those of its sources.
#include "compiler/compile.hpp"

#include <algorithm>
#include <map>

#include "compiler/cuda/cuda_source.hpp"
#include "compiler/infer/completion.hpp"
#include "compiler/instrument/instrument.hpp"
#include "compiler/kernel_source.hpp"
#include "compiler/write_plan.hpp"
#include "core/edited_kernels.hpp"
#include "core/errors.hpp"
#include "core/messages.hpp"
#include "dsl/check.hpp"
#include "dsl/limits.hpp"
#include "dsl/parse.hpp"
#include "dsl/text.hpp"

namespace dcl {
namespace {

/// A source with no launched kernel would only cost each device a build.
void add_used_sources(job_description& job, std::vector<source_description> sources) {
  std::map<std::size_t, std::size_t> new_index;
  for (kernel_description& kernel : job.kernels) {
    const auto [index, is_new] = new_index.try_emplace(kernel.source, job.sources.size());
    if (is_new) job.sources.push_back(std::move(sources[kernel.source]));
    kernel.source = index->second;
  }
}

void drop_repeats(std::vector<std::filesystem::path>& files) {
  std::vector<std::filesystem::path> once;
  for (const std::filesystem::path& file : files) {
    if (std::find(once.begin(), once.end(), file) == once.end()) once.push_back(file);
  }
  files = std::move(once);
}

/// By path, options and place. A source may take seconds to read, and a spec may be compiled twice.
using known_sources = std::map<std::tuple<std::string, std::string, int, int>, kernel_source>;

/// With the sources that the first check has read, which it asks for in the same order.
std::optional<checked::spec> check_again(const syntax::block& parsed,
                                         const compile_request& request,
                                         const std::vector<source_signatures>& signatures) {
  diagnostics found;
  std::size_t next = 0;
  checked::spec spec = check_spec(
      parsed, request.settings, [&](const source_request&) { return signatures.at(next++); },
      found);
  return found.has_errors() ? std::nullopt : std::optional(std::move(spec));
}

compile_result compile_with(const compile_request& request, known_sources& known) {
  compile_result result;
  std::string text;
  try {
    text = read_text(request.spec, limit::spec_bytes);
  } catch (const input_error& error) {
    result.diagnostics = describe_failure(error).text;
    return result;
  }
  result.files_read.push_back(request.spec);

  diagnostics found;
  const syntax::block parsed = parse_spec(text, found);
  // Checking a spec with statements missing would report errors that are not there.
  if (!found.has_errors()) {
    std::vector<source_description> sources;
    std::vector<plain_source> plain_sources;
    std::vector<source_signatures> signatures;
    const auto read_source = [&](const source_request& wanted) -> std::optional<source_signatures> {
      const std::filesystem::path directory = request.spec.parent_path();
      const std::tuple key(wanted.path, wanted.options, wanted.path_place.line,
                           wanted.path_place.column);
      std::optional<kernel_source> source =
          known.contains(key) ? known.at(key)
          : is_cuda(wanted.path)
              ? cuda::read_source(wanted, directory, request.cuda_tools, result.files_read, found)
              : read_kernel_source(wanted, directory, result.files_read, found);
      if (!source) return std::nullopt;
      known.try_emplace(key, *source);
      sources.push_back(std::move(source->description));
      plain_sources.push_back(std::move(source->plain));
      return signatures.emplace_back(std::move(source->signatures));
    };
    checked::spec spec = check_spec(parsed, request.settings, read_source, found);
    for (const parameter_description& parameter : spec.description.parameters) {
      if (parameter.fixed) result.fixed_parameters.push_back(parameter.name);
    }
    if (!found.has_errors()) {
      const checked::spec written = std::move(spec);
      inference analysis(written, sources, plain_sources);
      for (const kernel_description& kernel : written.description.kernels) {
        if (analysis.is_written(kernel) && !request.instruments) analysis.check(kernel, found);
      }
      if (request.infers) result.inferred = inferred_text(written, analysis);
      spec = request.infers
                 ? written
                 : completed(written, parsed, analysis, [&](const syntax::block& fuller) {
                     return check_again(fuller, request, signatures);
                   });
    }
    if (request.instruments && !found.has_errors()) {
      instrument_kernels(spec.description.kernels, sources, plain_sources,
                         request.spec.parent_path(), found);
    }
    if (!found.has_errors()) {
      spec.description.spec_path = request.spec.string();
      spec.description.spec_text = text;
      add_used_sources(spec.description, std::move(sources));
      result.plan = write_plan(spec);
    }
  }
  drop_repeats(result.files_read);
  result.diagnostics = found.render(request.spec.string(), text);
  return result;
}

} // namespace

compile_result compile(const compile_request& request) {
  known_sources known;
  return compile_with(request, known);
}

compile_result compile_for_reuse(const compile_request& request) {
  known_sources known;
  compile_result result = compile_with(request, known);
  const std::vector<std::string>& fixed = result.fixed_parameters;
  compile_request fewer = request;
  const auto dropped = std::erase_if(fewer.settings, [&](const auto& setting) {
    return std::find(fixed.begin(), fixed.end(), setting.first) == fixed.end();
  });
  if (!result.plan || dropped == 0) return result;
  // A spec whose own defaults are at fault compiles only with the settings.
  result.plan = compile_with(fewer, known).plan.value_or(*result.plan);
  return result;
}

} // namespace dcl

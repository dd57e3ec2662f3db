// The stages that a kernel goes through, in order.
#include "compiler/infer/inference.hpp"

#include <fmt/ranges.h>

#include "compiler/infer/function_text.hpp"
#include "compiler/infer/sure_accesses.hpp"
#include "compiler/infer/witness.hpp"
#include "core/archive.hpp"
#include "core/edited_kernels.hpp"

namespace dcl::infer {
namespace {

using namespace infer;

/// Gives the reason if the analysis fails, and otherwise "".
std::string failure_of(const std::function<void()>& analyse) {
  try {
    analyse();
    return "";
  } catch (const too_complex&) {
    return "it is too large to analyse";
  } catch (const std::exception& error) {
    // Whatever has gone wrong, the kernel can still run whole.
    return error.what();
  }
}

std::size_t dimensions_used(const kernel_summary& summary) {
  int last = 0;
  for (const access& touched : summary.accesses) {
    std::vector<poly> values = touched.guards;
    values.push_back(touched.address);
    for (const poly& value : values) {
      for (const atom* one : value.all_atoms()) {
        if (one->is >= kind::item_id && one->is <= kind::local_id)
          last = std::max(last, one->index);
      }
    }
  }
  return last + 1;
}

std::string why_wide(const inferred_function& function, const kernel_description& kernel) {
  for (const clause& one : function.clauses) {
    if (function.why_whole.empty() && one.word == "writes" && !one.note.empty())
      return fmt::format("'{}' is widened, as {}", kernel.parameters[one.parameter].name, one.note);
  }
  return function.why_whole;
}

std::string warning_of(const witness& missed, const kernel_description& kernel,
                       std::string correction) {
  for (std::size_t at = 0; (at = correction.find('\n', at)) != std::string::npos; at += 3)
    correction.insert(at + 1, "  ");
  const access& touched = *missed.source;
  const std::string& pointer = kernel.parameters[missed.parameter].name;
  return fmt::format(
      "'{}' {} {}[{}]{}, and no clause {}\nWork-item ({}) of the launch on line {} does so.{}",
      kernel.name, touched.does == access::act::load ? "reads" : "writes", pointer,
      fmt::join(missed.element, ", "), touched.line.empty() ? "" : " at " + touched.line,
      touched.does == access::act::load ? "names it" : "lets it", fmt::join(missed.item, ", "),
      missed.launch.line,
      correction.empty() ? "" : fmt::format(" For '{}', write:\n  {}", pointer, correction));
}

} // namespace

struct inference::state {
  const std::vector<source_description>& sources;
  const std::vector<accesses::source_ir>& texts;
  spec_index spec;
  std::map<std::string, const checked::statement*> written{};
  std::map<std::size_t, accesses::source_ir> translations{};

  kernel_summary summarise(launches& kernel, bool follows_uses = false) {
    const std::size_t source = kernel.kernel.source;
    if (!is_cuda(sources[source].name))
      return infer::summarise(texts[source], false, kernel, follows_uses);
    if (!translations.contains(source))
      translations.emplace(source, readable_translation(texts[source].plain));
    return infer::summarise(translations.at(source), true, kernel, follows_uses);
  }

  const checked::kernel& function_of(const kernel_description& kernel) const {
    return std::get<checked::kernel>(written.at(kernel.name)->is);
  }
};

inference::inference(const checked::spec& spec, const std::vector<source_description>& sources,
                     const std::vector<accesses::source_ir>& texts)
    : state_(new state{sources, texts, spec_index(spec)}) {
  for (const checked::statement& statement : spec.declarations) {
    const auto* kernel = std::get_if<checked::kernel>(&statement.is);
    if (kernel != nullptr && kernel->unit) state_->written[kernel->name] = &statement;
  }
}

inference::~inference() = default;

bool inference::is_written(const kernel_description& kernel) const {
  return state_->written.contains(kernel.name);
}

inferred_kernel inference::infer(const kernel_description& kernel, bool with_offsets) {
  const std::vector<launch_site>& sites = state_->spec.sites[kernel.name];
  inferred_kernel made;
  if (!sites.empty()) made.where = sites[0].where;
  const std::string failure = failure_of([&] {
    launches launched(kernel, state_->spec, sites, with_offsets);
    const kernel_summary summary = state_->summarise(launched);
    made.dimensions = sites.empty() ? dimensions_used(summary) : launched.dimension_count;
    const inferred_function function = infer_function(summary, launched);
    made.reason = why_wide(function, kernel);
    made.text = function_text(function, summary, launched, made.dimensions);
  });
  if (!failure.empty()) made.reason = failure;
  return made;
}

std::map<std::string, std::string> inference::corrections_for(const kernel_description& kernel) {
  std::map<std::string, std::string> corrections;
  if (!is_written(kernel)) return corrections;
  failure_of([&] {
    launches launched(kernel, state_->spec, state_->spec.sites[kernel.name]);
    const kernel_summary summary = state_->summarise(launched);
    const written_function written(state_->function_of(kernel), state_->spec, launched);
    const inferred_function function = infer_function(summary, launched, written.unit);
    for (std::size_t p = 0; p < kernel.parameters.size(); ++p) {
      if (takes_buffer(kernel.parameters[p]))
        corrections[kernel.parameters[p].name] =
            pointer_text(function, launched, p, {written.ids, written.names});
    }
  });
  return corrections;
}

std::string inference::sure_accesses_of(const kernel_description& kernel) {
  std::string bytes;
  failure_of([&] {
    launches any(kernel, state_->spec, {}, true);
    const sure_accesses found = infer::sure_accesses_of(state_->summarise(any, true), any);
    if (!found.accesses.empty()) bytes = saved(found);
  });
  return bytes;
}

void inference::check(const kernel_description& kernel, dsl::diagnostics& found) {
  failure_of([&] {
    launches launched(kernel, state_->spec, state_->spec.sites[kernel.name]);
    const kernel_summary summary = state_->summarise(launched);
    const written_function written(state_->function_of(kernel), state_->spec, launched);
    const std::vector<witness> witnesses = find_witnesses(summary, written, launched);
    if (witnesses.empty()) return;
    std::map<std::string, std::string> corrections = corrections_for(kernel);
    for (const witness& missed : witnesses) {
      const auto first =
          std::ranges::find(written.clauses, missed.parameter, &written_clause::parameter);
      found.warning(
          first != written.clauses.end() ? first->where : state_->written.at(kernel.name)->where,
          warning_of(missed, kernel, corrections[kernel.parameters[missed.parameter].name]));
    }
  });
}

} // namespace dcl::infer

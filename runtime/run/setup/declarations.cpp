#include "runtime/run/setup/declarations.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/messages.hpp"

namespace dcl::setup {

declarations::declarations(const job_description& described, const job_settings& settings)
    : described(described),
      settings(settings),
      files(settings.inputs),
      parameters_(described, settings.parameters) {}

void declarations::run(void (*plan)(job&), std::function<session::session&()> start) {
  start_ = std::move(start);
  job statements(*this);
  reporting_at(where, [&] { plan(statements); });
}

number declarations::parameter(const std::string& name, std::optional<number> preset) {
  const number value = parameters_.resolve(name, files, preset);
  parameter_values.push_back({name, parameters_.described(name).type, value});
  return value;
}

buffer declarations::add_buffer(const std::string& name, const type& element,
                                std::initializer_list<integer> extents) {
  shape sizes;
  auto bytes = static_cast<double>(element.bytes);
  for (const integer extent : extents) {
    sizes.push_back(extent.value());
    bytes *= real(dcl::max(extent, 1));
  }
  if (std::ranges::min(sizes) < 0)
    throw input_error(
        fmt::format("the buffer '{}' cannot have the shape {}", name, bracketed(sizes)));
  if (bytes > 0x1p56) {
    throw input_error(fmt::format(
        "the buffer '{}' is too big for any number of ranks: {} takes {}, and the limit is 64 PiB",
        name, bracketed(sizes), byte_size(bytes)));
  }
  buffers.push_back({name, where, element, std::move(sizes)});
  return buffer{static_cast<std::uint32_t>(buffers.size() - 1)};
}

kernel declarations::add_kernel(
    const std::string& name,
    const std::function<std::shared_ptr<const clauses::meta_function>(const kernel_description&)>&
        function) {
  const auto found = std::ranges::find(described.kernels, name, &kernel_description::name);
  ensure(found != described.kernels.end(), "a plan describes the kernels that it declares");
  kernels.push_back({&*found, function(*found), where});
  return kernel{static_cast<std::uint32_t>(kernels.size() - 1)};
}

session::session& declarations::end() {
  for (const load_description& load : described.loads) {
    if (!load.unconditional || stands_in_for_inputs()) continue;
    const pipeline::buffer_facts& into =
        *std::ranges::find(buffers, load.buffer, &pipeline::buffer_facts::name);
    reporting_at(load.where, [&] { files.check(load, into.extents); });
  }
  where = {};
  return start_();
}

std::vector<std::string> declarations::kept_files() const {
  std::vector<std::string> kept = settings.other_files;
  std::ranges::move(files.all_paths(), std::back_inserter(kept));
  return kept;
}

output::output_name declarations::named_output() const {
  std::vector<std::string> kept = kept_files();
  if (!settings.report.empty()) kept.push_back(settings.report);
  if (!settings.trace.empty()) kept.push_back(settings.trace);
  return {settings.output, settings.protects_output, std::move(kept)};
}

std::vector<std::string> declarations::warnings() const {
  std::vector<std::string> all;
  for (const auto& [option, name] : files.names_not_among(described.loads)) {
    all.push_back(
        fmt::format("dcl: warning: {0} {1}=...: no `load` in the spec names '{1}', unless one "
                    "computes its name\n",
                    option, name));
  }
  return all;
}

} // namespace dcl::setup

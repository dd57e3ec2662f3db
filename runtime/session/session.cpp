#include "runtime/session/session.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/errors.hpp"

namespace dcl {

session::session(network& ranks, const job_description& described, const job_settings& settings,
                 observer& listener)
    : ranks_(ranks),
      described_(described),
      settings_(settings),
      observer_(listener),
      parameters_(described, settings.parameters),
      inputs_(settings.inputs),
      executor_(ranks, choose_devices(ranks, settings.devices, settings.fixed_plan),
                settings.tuning),
      steps_(ranks, executor_, listener) {
  steps_.warn = [this](place where, const std::string& text) { warn(where, text); };
  const std::vector<roster::entry>& entries = executor_.workers().entries;
  const auto other = std::ranges::find_if(
      entries, [&](const roster::entry& e) { return e.model != entries.front().model; });
  if (other != entries.end() && settings.devices != device_choice::all) {
    listener.warn(
        fmt::format("dcl: warning: the job runs on both {} and {}, which may round differently\n",
                    entries.front().model, other->model));
  }
}

run_figures session::run(void (*plan)(job&)) {
  job statements(*this);
  try {
    plan(statements);
  } catch (user_error& error) {
    if (!error.where && steps_.where.line > 0) error.where = steps_.where;
    steps_.print_waiting_lines();
    throw;
  }
  steps_.drain();
  executor_.finish();
  ranks_.barrier();

  run_figures figures{0,
                      steps_.launches(),
                      steps_.launches_planned(),
                      executor_.measured(),
                      {},
                      output_ ? settings_.output : ""};
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started_.value();
  figures.seconds = elapsed.count() - (figures.own.build_seconds - build_seconds_at_start_);
  for (const device_info& own : executor_.workers().devices)
    figures.device_names.push_back(own.name);
  if (output_) output_->publish();
  return figures;
}

number session::parameter(const std::string& name, std::optional<number> preset) {
  return parameter_values_.emplace_back(name, parameters_.resolve(name, inputs_, preset)).second;
}

kernel session::declare_kernel(
    const std::string& name,
    const std::function<std::shared_ptr<const meta_function>(const kernel_description&)>&
        function) {
  const auto found = std::ranges::find(described_.kernels, name, &kernel_description::name);
  ensure(found != described_.kernels.end(), "a plan describes the kernels that it declares");
  declared_.push_back({&*found, function(*found), steps_.where});
  return kernel{static_cast<std::uint32_t>(declared_.size() - 1)};
}

void session::start() {
  for (const load_description& load : described_.loads) {
    if (!load.unconditional) continue;
    const buffer_facts& into =
        steps_[data_of_.at(std::ranges::find(buffer_names_, load.buffer) - buffer_names_.begin())];
    reporting_at(load.where, [&] {
      return inputs_.open(load.dataset, load.buffer, into.element, into.extents);
    });
  }
  steps_.where = {};
  for (const std::string& name : inputs_.names_not_among(described_.loads)) {
    observer_.warn(
        fmt::format("dcl: warning: --input {0}=...: no `load` in the spec names '{0}', unless one "
                    "computes its name\n",
                    name));
  }
  if (described_.has_output) {
    std::vector<std::string> kept = inputs_.paths();
    kept.insert(kept.end(), settings_.other_files.begin(), settings_.other_files.end());
    output_.emplace(ranks_, settings_.output, kept);
    for (const auto& [name, value] : parameter_values_)
      output_->record_parameter(name, parameters_.described(name).type, value);
  }

  // One rank of each node builds first, and the others then find the result in the driver's cache.
  for (const bool is_first : {true, false}) {
    for (const declared_kernel& next : declared_) {
      if (is_first != (ranks_.rank_on_node() == 0)) break;
      reporting_at(next.where, [&] {
        launchers_.emplace_back(steps_, described_.sources[next.described->source], *next.described,
                                next.function);
      });
    }
    ranks_.barrier();
  }
  build_seconds_at_start_ = executor_.measured().build_seconds;
  started_ = std::chrono::steady_clock::now();
}

void session::report_uncut(kernel launched, const std::string& reason) {
  const std::string& name = launchers_[index_of(launched)].name();
  if (settings_.strict)
    throw input_error(fmt::format("'{}' cannot be cut, because {}", name, reason));
  if (!reported_uncut_.insert(launched).second) return;
  warn(steps_.where, fmt::format("'{}' runs whole on one device, because {}", name, reason));
}

void session::warn(place where, const std::string& text) {
  if (!warned_at_.emplace(where.line, where.column).second) return;
  observer_.warn(message_at(described_.spec_path, described_.spec_text, where, "warning", text));
}

strided_slice session::resolve(const slice& written) const {
  return dcl::resolve(written, buffer_names_[index_of(written.of)],
                      steps_[data_of(written.of)].extents);
}

void session::write(const slice& from, const std::string& dataset, bool as_frame) {
  const strided_slice part = resolve(from);
  const strided_slice simple = part.simplified();
  // A stretch of memory is written from where it lies. Any other slice is made into one first.
  const bool is_stretch = simple.axes.size() == 1 && simple.axes[0].stride == 1;
  const buffer_id data = is_stretch ? data_of(from.of) : copier_.compact(data_of(from.of), part);
  const int64_t first = is_stretch ? part.first : 0;
  steps_.drain();
  output& file = output_.value();
  file.begin(dataset, steps_[data].element, part.extents(), as_frame);
  steps_.collect(data, span{first, first + part.count()},
                 [&](const region& portion, const std::byte* bytes) {
                   file.write(portion.shifted(-first), bytes);
                 });
}

void session::write(scalar type, number value, const std::string& dataset, bool as_frame) {
  std::array<std::byte, 8> bytes{};
  encode(type, value, bytes.data());
  steps_.drain();
  output& file = output_.value();
  file.begin(dataset, scalar_type(type), {}, as_frame);
  if (ranks_.rank() == 0) file.write(span{0, 1}, bytes.data());
}

number session::summarise(summary::kind wanted, const slice& of) {
  const region elements = resolve(of).elements();
  if (elements.empty() && wanted != summary::kind::sum)
    throw input_error("an empty slice has no least or greatest element");
  summary taken(wanted, steps_[data_of(of.of)].element.component);
  steps_.summarise(data_of(of.of), elements, taken);
  wanted == summary::kind::sum ? ranks_.sum(taken.words()) : ranks_.least(taken.words());
  return taken.result();
}

} // namespace dcl

#include "runtime/session/session.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/errors.hpp"
#include "runtime/session/checkpoints.hpp"

namespace dcl {

session::session(network& ranks, const declarations& declared, observer& listener)
    : ranks_(ranks),
      declared_(declared),
      observer_(listener),
      executor_(ranks,
                choose_devices(ranks, declared.settings.devices, declared.settings.fixed_plan),
                declared.settings.tuning),
      steps_(ranks, executor_, listener, declared.where) {
  for (const buffer_facts& buffer : declared.buffers) data_of_.push_back(steps_.add_buffer(buffer));
  for (const std::string& warning : declared.warnings()) listener.warn(warning);
  steps_.warn = [this](place where, const std::string& text) { warn(where, text); };
  const std::vector<roster::entry>& entries = executor_.workers().entries;
  const auto other = std::ranges::find_if(
      entries, [&](const roster::entry& e) { return e.model != entries.front().model; });
  if (other != entries.end() && declared.settings.devices != device_choice::all) {
    listener.warn(
        fmt::format("dcl: warning: the job runs on both {} and {}, which may round differently\n",
                    entries.front().model, other->model));
  }
}

session::~session() = default;

void session::start() {
  if (!declared_.settings.checkpoints.folder.empty())
    checkpoints_ = std::make_unique<checkpoints>(ranks_, declared_, executor_, steps_, observer_);
  if (declared_.described.has_output) {
    output_.emplace(ranks_, declared_.settings.output, declared_.kept_from_output(),
                    declared_.parameter_values,
                    checkpoints_ ? std::optional(checkpoints_->output_so_far()) : std::nullopt);
  }
  build_kernels();
  if (checkpoints_) checkpoints_->start(state_, output_ ? &*output_ : nullptr);
  build_seconds_at_start_ = executor_.measured().build_seconds;
  ranks_.recorded.start();
  started_ = std::chrono::steady_clock::now();
}

/// One rank of each node builds first, and the others then find the result in the driver's cache.
void session::build_kernels() {
  for (const bool is_first : {true, false}) {
    for (const declarations::declared_kernel& next : declared_.kernels) {
      if (is_first != (ranks_.rank_on_node() == 0)) break;
      reporting_at(next.where, [&] {
        launchers_.emplace_back(steps_, declared_.described.sources[next.described->source],
                                *next.described, next.function);
      });
    }
    ranks_.barrier();
  }
}

void session::mark() {
  if (checkpoints_) state_.describe(steps_.add_mark(data_of_));
}

run_figures session::finish() {
  steps_.drain();
  executor_.finish();
  ranks_.barrier();
  ended_ = std::chrono::steady_clock::now();
  ranks_.recorded.stop();
  if (checkpoints_) checkpoints_->close();
  if (output_) output_->publish();
  if (checkpoints_) checkpoints_->mark_finished();
  return figures(run_figures::outcome::finished);
}

run_figures session::figures(run_figures::outcome how) const {
  run_figures all{how, 0, steps_.launches(), steps_.launches_planned(), executor_.measured()};
  if (started_) {
    const std::chrono::duration<double> elapsed =
        ended_.value_or(std::chrono::steady_clock::now()) - *started_;
    all.seconds = elapsed.count() - (all.own.build_seconds - build_seconds_at_start_);
  }
  for (const device_info& own : executor_.workers().devices) all.device_names.push_back(own.name);
  all.kernels = executor_.kernels();
  all.activity = ranks_.recorded.activity();
  if (output_ && how == run_figures::outcome::finished) all.output = declared_.settings.output;
  all.has_resumed = how == run_figures::outcome::finished_before;
  if (checkpoints_) checkpoints_->add_figures(all);
  return all;
}

void session::report_uncut(kernel launched, const std::string& reason) {
  const std::string& name = launchers_[index_of(launched)].name();
  if (declared_.settings.strict)
    throw input_error(fmt::format("'{}' cannot be cut, because {}", name, reason));
  if (!reported_uncut_.insert(launched).second) return;
  warn(steps_.where, fmt::format("'{}' runs whole on one device, because {}", name, reason));
}

void session::warn(place where, const std::string& text) {
  if (!warned_at_.emplace(where.line, where.column).second) return;
  observer_.warn(message_at(declared_.described.spec_path, declared_.described.spec_text, where,
                            "warning", text));
}

strided_slice session::resolve(const slice& written) const {
  return dcl::resolve(written, name_of(written.of), steps_[data_of(written.of)].extents);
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
  steps_.collect(
      data, span{first, first + part.count()}, [&](const region& portion, const std::byte* bytes) {
        const instant since = clock_now();
        file.write(portion.shifted(-first), bytes);
        ranks_.recorded.did_io("store", since, portion.count() * steps_[data].element.bytes);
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

#include "runtime/session/session.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"

namespace dcl {

session::session(const declarations& declared, observer& listener, step_runner& devices,
                 post& letters, const place& where)
    : declared_(declared),
      observer_(listener),
      steps_(letters, devices, listener, where),
      is_away_(declared.buffers.size()) {
  for (const buffer_facts& buffer : declared.buffers) data_of_.push_back(steps_.add_buffer(buffer));
  for (const std::string& warning : declared.warnings()) listener.warn(warning);
  steps_.warn = [this](place where, const std::string& text) { warn(where, text); };
}

session::~session() = default;

void session::add_kernels() {
  for (const declarations::declared_kernel& next : declared_.kernels) {
    reporting_at(next.where, [&] {
      launchers_.emplace_back(steps_, declared_.described.sources[next.described->source],
                              *next.described, next.function);
    });
  }
}

std::shared_ptr<source> session::open(buffer into, const std::string& dataset,
                                      std::initializer_list<slice_index> indices) {
  const buffer_facts& facts = steps_[data_of(into)];
  if (declared_.stands_in_for_inputs())
    return std::make_shared<constant_source>(std::vector<std::byte>(facts.element.bytes));
  load_request load{dataset, {}, name_of(into), facts.element, facts.extents};
  for (const slice_index& index : indices) {
    const std::optional<range>& values = index.values;
    load.indices.push_back(
        !values ? dataset_index{}
                : dataset_index{index.single ? index_kind::single : index_kind::range,
                                values->first.value(), values->step.value(), values->count()});
  }
  return declared_.files.open(load);
}

void session::load(buffer into, const std::string& dataset,
                   std::initializer_list<slice_index> indices) {
  steps_.assign(data_of(into), span{0, volume(steps_[data_of(into)].extents)},
                open(into, dataset, indices));
}

void session::fill(buffer target, const region& elements, std::shared_ptr<source> values) {
  steps_.assign(data_of(target), elements, std::move(values));
}

bool session::note_uncut(const std::string& name, const std::string& reason) {
  // The user has asked for one device.
  if (steps_.workers().has_reserve) return false;
  if (declared_.settings.strict)
    throw input_error(fmt::format("'{}' cannot be cut, because {}", name, reason));
  return uncut_.try_emplace(name, reason).second;
}

void session::report_uncut(kernel launched, const std::string& reason) {
  const std::string& name = launchers_[index_of(launched)].name();
  if (!note_uncut(name, reason)) return;
  warn(steps_.where, fmt::format("'{}' runs whole on one device, because {}", name, reason));
}

void session::warn(place where, const std::string& text) {
  if (!warned_at_.emplace(where.line, where.column).second) return;
  observer_.warn(message_at(declared_.described.spec_path, declared_.described.spec_text, where,
                            "warning", text));
}

strided_slice session::resolve(const slice& written) {
  return dcl::resolve(written, name_of(written.of), steps_[data_of(written.of)].extents);
}

void session::write_slice(const slice& from, const std::string& dataset, bool as_frame) {
  const strided_slice part = resolve(from);
  const strided_slice simple = part.simplified();
  // A stretch of memory is written from where it lies. Any other slice is made into one first.
  const bool is_stretch = simple.axes.size() == 1 && simple.axes[0].stride == 1;
  const buffer_id data = is_stretch ? data_of(from.of) : copier_.compact(data_of(from.of), part);
  const int64_t first = is_stretch ? part.first : 0;
  write(from.of, data, {first, first + part.count()}, part.extents(), dataset, as_frame);
}

number session::summarise_among(network& ranks, summary::kind wanted, buffer of,
                                const region& elements) {
  summary taken(wanted, steps_[data_of(of)].element.component);
  steps_.summarise(data_of(of), elements, taken);
  wanted == summary::kind::sum ? ranks.sum(taken.words()) : ranks.least(taken.words());
  return taken.result();
}

number session::summarise_slice(summary::kind wanted, const slice& of) {
  const region elements = resolve(of).elements();
  if (elements.empty() && wanted != summary::kind::sum)
    throw input_error("an empty slice has no least or greatest element");
  return summarise(wanted, of.of, elements);
}

} // namespace dcl

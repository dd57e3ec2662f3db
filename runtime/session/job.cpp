// The statements of a spec.
#include <fmt/core.h>

#include <algorithm>

#include "core/errors.hpp"
#include "runtime/meta/evaluator.hpp"
#include "runtime/session/fills.hpp"
#include "runtime/session/session.hpp"

namespace dcl {

loop::loop(session& owner, const range& values)
    : owner_(owner), value_(values.first), step_(values.step), count_(values.count()) {
  owner_.loops_.push_back(this);
  if (owner_.loops_.size() == 1) owner_.steps_.fraction = 0;
}

loop::~loop() {
  owner_.loops_.pop_back();
  if (owner_.loops_.empty()) owner_.steps_.fraction = -1;
}

void loop::advance() {
  if (++done_ < count_) value_ = value_ + step_;
  double fraction = 0;
  double weight = 1;
  for (const loop* open : owner_.loops_) {
    weight /= static_cast<double>(open->count_);
    fraction += weight * static_cast<double>(open->done_);
  }
  owner_.steps_.fraction = fraction;
}

job& job::at(int line, int column) {
  session_.steps_.where = {line, column};
  return *this;
}

integer job::integer_parameter(const std::string& name, std::optional<number> preset) {
  return session_.parameter(name, preset).as_integer();
}

double job::real_parameter(const std::string& name, std::optional<number> preset) {
  return session_.parameter(name, preset).as_real();
}

void job::fail(const std::string& message) {
  throw user_error(session_.started_ ? exit_code::run_failed : exit_code::bad_input, message,
                   session_.steps_.where);
}

buffer job::declare_buffer(const std::string& name, const type& element,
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
  session_.buffer_names_.push_back(name);
  session_.data_of_.push_back(
      session_.steps_.add_buffer({name, session_.steps_.where, element, std::move(sizes)}));
  return buffer{static_cast<std::uint32_t>(session_.data_of_.size() - 1)};
}

kernel job::declare_kernel(const std::string& name) {
  return session_.declare_kernel(name, [](const kernel_description&) { return nullptr; });
}

kernel job::declare_kernel(const std::string& name, per unit,
                           const std::function<void(meta&)>& body) {
  return session_.declare_kernel(name, [&](const kernel_description& described) {
    meta recorded(described, unit);
    body(recorded);
    return recorded.finish();
  });
}

void job::start() { session_.start(); }

void job::launch(kernel launched, std::initializer_list<argument> arguments,
                 const launch_sizes& sizes) {
  const step* planned =
      session_.launchers_[index_of(launched)].launch(arguments, sizes, session_.data_of_);
  if (planned != nullptr && !planned->uncut_reason.empty())
    session_.report_uncut(launched, planned->uncut_reason);
}

loop job::each(const range& values) { return {session_, values}; }

void job::swap(buffer a, buffer b) {
  const shape& first = session_.steps_[session_.data_of(a)].extents;
  const shape& second = session_.steps_[session_.data_of(b)].extents;
  if (first != second) {
    throw input_error(fmt::format("cannot swap '{}' of shape {} with '{}' of shape {}",
                                  session_.buffer_names_[index_of(a)], bracketed(first),
                                  session_.buffer_names_[index_of(b)], bracketed(second)));
  }
  std::swap(session_.data_of_[index_of(a)], session_.data_of_[index_of(b)]);
}

void job::print(std::string line) { session_.steps_.print(std::move(line)); }

void job::load(buffer into, const std::string& dataset) {
  const buffer_facts& facts = session_.steps_[session_.data_of(into)];
  session_.steps_.assign(session_.data_of(into), span{0, volume(facts.extents)},
                         session_.inputs_.open(dataset, session_.buffer_names_[index_of(into)],
                                               facts.element, facts.extents));
}

void job::store(const slice& from, const std::string& dataset) {
  session_.write(from, dataset, false);
}
void job::store(scalar type, number value, const std::string& dataset) {
  session_.write(type, value, dataset, false);
}
void job::append(const slice& from, const std::string& dataset) {
  session_.write(from, dataset, true);
}
void job::append(scalar type, number value, const std::string& dataset) {
  session_.write(type, value, dataset, true);
}

number job::element(const slice& single) { return max(single); }
number job::sum(const slice& of) { return session_.summarise(summary::kind::sum, of); }
number job::min(const slice& of) { return session_.summarise(summary::kind::min, of); }
number job::max(const slice& of) { return session_.summarise(summary::kind::max, of); }

void job::fill(const slice& target, std::initializer_list<number> leaves) {
  const buffer_id data = session_.data_of(target.of);
  session_.steps_.assign(data, session_.resolve(target).elements(),
                         constant_fill(session_.steps_[data].element, leaves));
}

void job::fill_from(const slice& target, formula leaves_at) {
  const buffer_id data = session_.data_of(target.of);
  const buffer_facts& facts = session_.steps_[data];
  shape extents =
      target.indices.empty() ? facts.extents : extents_for(facts.extents, target.indices.size());
  session_.steps_.assign(
      data, session_.resolve(target).elements(),
      formula_fill(facts.element, std::move(extents), std::move(leaves_at), session_.steps_.where));
}

void job::copy(const slice& target, const slice& source) {
  const strided_slice to = session_.resolve(target);
  const strided_slice from = session_.resolve(source);
  if (to.count() != from.count()) {
    throw input_error(
        fmt::format("cannot copy {} of '{}' to {} of '{}'", counted(from.count(), "element"),
                    session_.buffer_names_[index_of(source.of)], counted(to.count(), "element"),
                    session_.buffer_names_[index_of(target.of)]));
  }
  session_.copier_.copy(session_.data_of(target.of), to, session_.data_of(source.of), from);
}

} // namespace dcl

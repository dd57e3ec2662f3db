#include "runtime/run/pipeline/pipeline.hpp"

#include <algorithm>
#include <utility>

#include "core/archive.hpp"
#include "core/edited_kernels.hpp"
#include "core/errors.hpp"
#include "core/folded_kernels.hpp"
#include "dcl/plan/variants.hpp"
#include "runtime/execution/executor/out_of_device_memory.hpp"
#include "runtime/execution/kernels/device_kernel.hpp"
#include "runtime/planning/regions/blocks.hpp"
#include "runtime/planning/regions/packed_source.hpp"
#include "runtime/run/pipeline/memory_advice.hpp"

namespace dcl::pipeline {

class pipeline::inspector final : public planner::inspection {
public:
  inspector(pipeline& steps, peers& others) : steps_(steps), peers_(others) {}

  [[nodiscard]] bool has_real_values() const override { return steps_.executor_.reads_sources(); }

  std::vector<clauses::index_contents> read_indices(
      const std::shared_ptr<const planner::step>& bring, buffer_id buffer,
      const std::vector<regions::region>& wanted) override {
    steps_.push(bring, {});
    steps_.drain();
    const type& element = steps_[buffer].element;
    std::vector<clauses::index_contents> all;
    for (const regions::region& elements : wanted) {
      clauses::index_contents contents{
          element.component, elements.bounds(),
          std::vector<std::byte>(elements.bounds().size() * element.bytes)};
      for_each_portion(
          elements, regions::portion_of(element.bytes), [&](const regions::region& portion) {
            regions::unpack(steps_.executor_.read(all.size(), buffer, portion), blocks_of(portion),
                            {contents.bytes.data(), contents.held.begin, element.bytes});
          });
      all.push_back(std::move(contents));
    }
    return all;
  }

  clauses::value_bounds extremes(const std::shared_ptr<const planner::step>& bring,
                                 buffer_id buffer) override {
    steps_.push(bring, {});
    const buffer_facts& facts = steps_[buffer];
    if (volume(facts.extents) == 0) return {0, 0};
    device::partial_reduction least(device::partial_reduction::kind::min, facts.element.component);
    steps_.reduce(buffer, span{0, volume(facts.extents)}, least, {});
    // One pass finds both.
    device::partial_reduction most(device::partial_reduction::kind::max, facts.element.component);
    std::ranges::copy(least.words(), most.words().begin());
    try {
      return {least.result().as_integer().value(), most.result().as_integer().value()};
    } catch (const input_error&) {
      // An unsigned value beyond the language's integers is a fault only if an item reads it.
      return {};
    }
  }

  // A drained pipeline has no transfer under way.
  std::vector<index_list> deliver(const std::vector<index_list>& lists) override {
    steps_.drain();
    return opened(peers_.deliver({lists, std::exchange(unsent_, {})}));
  }

  std::vector<index_list> publish(const std::vector<index_list>& lists) override {
    steps_.drain();
    return opened(peers_.publish({lists, std::exchange(unsent_, {})}));
  }

  void warn(spec_location where, const std::string& text) override {
    if (peers_.reaches_others()) return unsent_.push_back({where, text});
    steps_.drain();
    steps_.listener_.warn(where, text);
  }

private:
  std::vector<index_list> opened(inspection_message arrived) {
    for (const auto& [where, text] : arrived.warnings) steps_.listener_.warn(where, text);
    return std::move(arrived.lists);
  }

  std::vector<inspection_message::warning> unsent_;
  pipeline& steps_;
  peers& peers_;
};

pipeline::pipeline(peers& others, executor::step_runner& devices, listener& hearer,
                   const spec_location& where)
    : where(where),
      executor_(devices),
      listener_(hearer),
      inspector_(std::make_unique<inspector>(*this, others)),
      planner_(devices.workers().workers, devices.workers().local, *inspector_) {}

pipeline::~pipeline() = default;

buffer_id pipeline::add_buffer(buffer_facts described) {
  const buffer_facts& added = buffers_.emplace_back(std::move(described));
  executor_.add_buffer(added.element, volume(added.extents));
  return planner_.add_buffer(added.extents, added.element.bytes);
}

kernel_id pipeline::add_kernel(const source_description& source,
                               const kernel_description& described,
                               std::shared_ptr<const clauses::meta_function> function,
                               bool is_declared,
                               std::shared_ptr<const clauses::sure_function> sure) {
  planner::kernel_facts facts{
      described.name, {}, std::move(function), is_declared, described.operations};
  facts.is_repeatable = described.is_repeatable;
  pointer_set foldable = foldable_pointers(source.text, name_in_text(source, described));
  facts.inference = described.inference;
  facts.sure = std::move(sure);
  facts.ignores_groups = described.variants && !described.variants->sees_groups &&
                         !described.native && !described.required_local_size &&
                         !facts.function->depends_on_groups();
  facts.argument_places = kernels::argument_spans_of(described);
  if (!described.pointer_slices.empty()) {
    for (std::optional<address_slice>& slice : restored<pointer_slices>(described.pointer_slices))
      facts.slices.push_back(slice ? std::make_shared<slices::slice_program>(*std::move(slice))
                                   : nullptr);
  }
  for (const kernel_parameter& parameter : described.parameters) {
    const auto index = static_cast<int>(facts.parameter_names.size());
    facts.parameter_names.push_back(parameter.name);
    // A kernel with no meta-function may touch anything.
    facts.standings.push_back(is_declared ? parameter.clauses : clause_standing{});
    // A guard holds a part to its own elements, and a ghost zone needs that of each group.
    facts.is_repeatable = facts.is_repeatable && !parameter.clauses.guards_writes;
    if (parameter.passed == passing::constant_pointer) {
      facts.constant_pointers.push_back(index);
      facts.unfoldable_pointers.push_back(index);
    } else if (parameter.passed == passing::global_pointer) {
      if ((foldable & 1) == 0) facts.unfoldable_pointers.push_back(index);
      foldable >>= 1;
    }
  }
  executor_.add_kernel(source, described, facts.operations_estimate());
  return planner_.add_kernel(std::move(facts));
}

pipeline::entry& pipeline::next_entry(entry::kind is) {
  if (waiting_ == ring_.size()) run_oldest();
  entry& next = waiting(waiting_++);
  next.is = is;
  next.work.where = where;
  next.fraction = fraction;
  return next;
}

void pipeline::push(const std::shared_ptr<const planner::step>& planned,
                    const std::vector<std::byte>& arguments, executor::launch_runner* runner) {
  executor::invocation& work = next_entry(entry::kind::step).work;
  work.planned = planned;
  work.arguments = arguments;
  work.runner = runner;
  work.launches = launches_;
  for (const planner::task& own : planned->tasks) {
    if (!executor_.reads_sources()) break;
    for (const planner::source_read& read : own.source_reads)
      work.sources.push_back(buffers_[index_of(read.buffer)].sources[index_of(read.slot)]);
  }
  executor_.expect(planned);
}

const planner::step* pipeline::launch(planner::launch_request& request,
                                      const std::vector<std::byte>& arguments) {
  request.shares = nullptr;
  for (policy* each : policies_) {
    if (!each->admit(request, arguments)) return nullptr;
  }
  ++launches_;
  being_planned_ = &request;
  const std::vector<std::shared_ptr<const planner::step>>& steps = planner_.launch(request);
  being_planned_ = nullptr;
  const planner::step* launched = steps.back().get();
  executor::launch_runner* runner = nullptr;
  for (policy* each : policies_) {
    executor::launch_runner* offered = each->runner_for(*launched, runner != nullptr);
    if (runner == nullptr) runner = offered;
  }
  if (runner != nullptr) cut_short_ = steps.back();
  for (const auto& planned : steps) push(planned, arguments, planned->launch ? runner : nullptr);
  for (policy* each : policies_) each->after_launch(request, arguments);
  return launched;
}

bool pipeline::run_remainder(const planner::launch_request& request,
                             const std::vector<std::byte>& arguments,
                             executor::launch_runner* runner) {
  const std::vector<std::shared_ptr<const planner::step>>& steps = planner_.launch(request);
  for (const auto& planned : steps) push(planned, arguments, planned->launch ? runner : nullptr);
  drain();
  return !steps.empty();
}

void pipeline::print(std::string line) {
  if (waiting_ == 0) return listener_.print(line);
  next_entry(entry::kind::line).line = std::move(line);
}

pipeline::save_point& pipeline::add_save_point(const std::vector<buffer_id>& data_of) {
  save_point& added = next_entry(entry::kind::save_point).between;
  added.buffers.resize(data_of.size());
  // Not by `contents_of`, so that a loop's save points reuse their lists.
  for (std::size_t name = 0; name < data_of.size(); ++name) {
    save_point::buffer& saved = added.buffers[name];
    saved.data = data_of[name];
    saved.held = planner_.state()[saved.data].held;
    saved.sources = (*this)[saved.data].sources;
    saved.held_by = this;
  }
  added.complete = nullptr;
  return added;
}

void pipeline::cancel_save_points() {
  for (entry& each : ring_) each.between.reached = nullptr;
}

void pipeline::add_action(std::function<void()> action) {
  next_entry(entry::kind::action).action = std::move(action);
}

const planner::step* pipeline::following_step() {
  std::size_t age = 1;
  while (age < waiting_ && !waiting(age).work.planned) ++age;
  return age < waiting_ ? waiting(age).work.planned.get() : nullptr;
}

std::vector<const planner::step*> pipeline::steps_in_line() {
  std::vector<const planner::step*> steps;
  for (std::size_t age = 0; age < waiting_; ++age) {
    if (const auto& planned = waiting(age).work.planned) steps.push_back(planned.get());
  }
  return steps;
}

void pipeline::run_step(const entry& oldest) {
  try {
    reporting_at(oldest.work.where, [&] {
      if (executor_.may_shed(*oldest.work.planned)) executor_.shed(steps_in_line());
      executor_.run(oldest.work, following_step());
    });
  } catch (const executor::out_of_device_memory& refusal) {
    std::vector<planner::launch_request> coming;
    for (const planner::step* planned : steps_in_line()) {
      if (planned->launch) coming.push_back(*planned->launch);
    }
    if (being_planned_ != nullptr) coming.push_back(*being_planned_);
    const buffer_facts& largest = (*this)[refusal.buffer];
    throw input_error(memory_advice(refusal, largest.name, planner_.state(), coming),
                      largest.declared);
  }
  listener_.after_step(oldest.fraction);
}

void pipeline::run_oldest() {
  entry& oldest = waiting(0);
  has_failed_step_ = true;
  switch (oldest.is) {
    case entry::kind::step: run_step(oldest); break;
    case entry::kind::line: listener_.print(oldest.line); break;
    case entry::kind::save_point:
      if (oldest.between.reached) oldest.between.reached(oldest.between);
      break;
    case entry::kind::action:
      reporting_at(oldest.work.where, std::exchange(oldest.action, {}));
      break;
  }
  has_failed_step_ = false;
  oldest.work.planned.reset();
  oldest.work.sources.clear();
  ++begun_;
  --waiting_;
}

void pipeline::drain() {
  while (waiting_ > 0) run_oldest();
  executor_.check_promises();
}

void pipeline::print_waiting_lines() {
  for (std::size_t age = 0; age < waiting_ && !has_failed_step_; ++age) {
    if (waiting(age).is == entry::kind::line) listener_.print(waiting(age).line);
  }
}

void pipeline::assign(buffer_id buffer, const regions::region& elements,
                      std::shared_ptr<regions::value_source> values) {
  if (const std::shared_ptr<const planner::step> settling = planner_.settle_sources(buffer))
    push(settling, {});
  const std::size_t slot = index_of(planner_.add_source(buffer, elements));
  std::vector<std::shared_ptr<regions::value_source>>& sources = buffers_[index_of(buffer)].sources;
  sources.resize(std::max(sources.size(), slot + 1));
  sources[slot] = std::move(values);
}

void pipeline::assign_at(buffer_id buffer,
                         const std::shared_ptr<const planner::distribution>& holders,
                         std::shared_ptr<regions::value_source> values) {
  assign(buffer, holders->whole(), std::move(values));
  push(planner_.settle_at(buffer, holders), {});
}

void pipeline::settle_sources(buffer_id buffer) {
  const planner::buffer_state& state = planner_.state()[buffer];
  if (!state.held->sources().empty()) push(planner_.settle_at(buffer, state.home), {});
  drop_spent_sources(buffer);
}

void pipeline::settle_copies(buffer_id buffer) {
  buffer_facts& facts = buffers_[index_of(buffer)];
  const std::shared_ptr<const planner::ownership> before = planner_.state()[buffer].held;
  for (const auto& [slot, live] : before->sources()) {
    std::shared_ptr<regions::value_source>& values = facts.sources[index_of(slot)];
    const int64_t most_left = most_kept_by_each(live.count());
    if (!values->constant().empty() || !planner_.settle_copies(buffer, slot, most_left)) continue;
    values = regions::kept_copy(*values, planner_.state()[buffer].held->without_owner(live),
                                facts.element.bytes);
  }
  drop_spent_sources(buffer);
}

void pipeline::overwrite(buffer_id buffer, const regions::region& elements,
                         std::shared_ptr<regions::value_source> values) {
  drain();
  std::vector<std::shared_ptr<regions::value_source>>& sources = buffers_[index_of(buffer)].sources;
  const source_slot spare{static_cast<int>(sources.size())};
  sources.push_back(std::move(values));
  push(planner_.overwrite(buffer, elements, spare), {});
  sources.pop_back();
  drain();
}

void pipeline::drop_spent_sources(buffer_id buffer) {
  std::vector<std::shared_ptr<regions::value_source>>& sources = buffers_[index_of(buffer)].sources;
  const std::vector<planner::ownership::source>& live = planner_.state()[buffer].held->sources();
  for (int slot = 0; slot < std::ssize(sources); ++slot) {
    if (std::ranges::count(live, source_slot{slot}, &planner::ownership::source::slot) == 0)
      sources[slot].reset();
  }
}

pipeline::save_point::buffer pipeline::contents_of(buffer_id buffer) {
  return {buffer, planner_.state()[buffer].held, (*this)[buffer].sources, this};
}

void pipeline::adopt(const save_point::buffer& contents) {
  planner_.adopt(contents.data, *contents.held);
  buffers_[index_of(contents.data)].sources = contents.sources;
}

void pipeline::discard(buffer_id buffer) {
  drain();
  planner_.discard(buffer);
  drop_spent_sources(buffer);
  executor_.release(buffer);
}

} // namespace dcl::pipeline

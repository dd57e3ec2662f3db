#include "runtime/executor/executor.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/executor/transfer.hpp"
#include "runtime/planner/overlap.hpp"

namespace dcl {

/// The order in which a launch's pieces run, given the step that follows it.
struct executor::schedule {
  enum class kind : std::uint8_t {
    whole,
    edges_first,   ///< The next step's halos travel while the interior runs.
    interior_first ///< This step's own do.
  };
  kind order = kind::whole;
  /// For each worker.
  std::vector<part_pieces> pieces;
};

struct executor::prepared_step {
  std::weak_ptr<const step> planned;
  /// For each worker.
  std::vector<transfer> inputs;
  std::vector<transfer> results;
  bool has_inputs = false;
  bool has_results = false;
  /// By the id of the next step, or 0.
  std::unordered_map<std::uint64_t, schedule> schedules;
};

executor::executor(network& ranks, roster workers, executor_settings settings)
    : network_(ranks), roster_(std::move(workers)), settings_(settings) {
  for (device_info described : roster_.devices) {
    described.works_in_host_memory = described.works_in_host_memory && !settings.always_copies;
    any_in_host_memory_ = any_in_host_memory_ || described.works_in_host_memory;
    workers_.push_back(
        std::make_unique<worker>(described, ranks.recorded, static_cast<int>(workers_.size())));
  }
}

executor::~executor() = default;

void executor::add_buffer(const type& element, int64_t elements) {
  types_.push_back(element);
  for (const auto& on : workers_) on->add_buffer(element.bytes, elements);
}

void executor::add_kernel(const source_description& source, const kernel_description& described,
                          double operations) {
  operations_.push_back(operations);
  for (const auto& on : workers_)
    on->kernels.emplace_back(on->hardware, source, described, roster_.workers->size() == 1);
}

executor::prepared_step& executor::prepare(const std::shared_ptr<const step>& planned) {
  if (const auto known = prepared_.find(planned->id); known != prepared_.end())
    return *known->second;
  if (prepared_.size() > 2 * prepared_after_purge_ + 256) {
    std::erase_if(prepared_, [](const auto& entry) { return entry.second->planned.expired(); });
    prepared_after_purge_ = prepared_.size();
  }
  auto made = std::make_unique<prepared_step>();
  made->planned = planned;
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    const task& own = planned->tasks[w];
    made->inputs.emplace_back(own.inputs, own.worker, *workers_[w], roster_);
    made->results.emplace_back(own.results, own.worker, *workers_[w], roster_);
    made->has_inputs = made->has_inputs || !own.inputs.empty();
    made->has_results = made->has_results || !own.results.empty();
  }
  return *(prepared_[planned->id] = std::move(made));
}

void executor::expect(const std::shared_ptr<const step>& coming) {
  prepare(coming);
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    for (const held_span& needed : coming->tasks[w].spans) workers_[w]->expect(needed);
  }
}

const executor::schedule& executor::schedule_for(prepared_step& current, const step& planned,
                                                 const step* next) {
  const std::uint64_t key = next != nullptr ? next->id : 0;
  if (const auto known = current.schedules.find(key); known != current.schedules.end())
    return known->second;
  constexpr std::size_t most_successors = 64;
  if (current.schedules.size() == most_successors) current.schedules.clear();

  const geometry& sizes = planned.launch.value().sizes;
  const double work_of_group =
      operations_[index_of(planned.launch.value().kernel)] *
      static_cast<double>(sizes.local[0] * sizes.local[1] * sizes.local[2]);
  const auto divided = [&](schedule::kind order, const step* during) {
    schedule made;
    for (std::size_t w = 0; w < workers_.size(); ++w) {
      const group_box& part = planned.tasks[w].part;
      const bool is_worth_it =
          during != nullptr && !current.has_results &&
          static_cast<double>(part.count()) * work_of_group >= settings_.least_work_to_overlap;
      made.pieces.push_back(
          is_worth_it ? pieces_of(planned, part, during->tasks[w].inputs, roster_.workers->size())
                      : part_pieces{{}, {part}});
      if (!made.pieces.back().interior.empty()) made.order = order;
    }
    return made;
  };
  schedule made = divided(schedule::kind::edges_first, next);
  if (made.order == schedule::kind::whole && current.has_inputs)
    made = divided(schedule::kind::interior_first, &planned);
  return current.schedules[key] = std::move(made);
}

void executor::hold(const step& needed) {
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    if (workers_[w]->holds(needed.tasks[w].spans)) continue;
    complete_inputs();
    workers_[w]->hold(needed.tasks[w].spans);
  }
}

void executor::run(const command& current, const std::shared_ptr<const step>& next) {
  const step& planned = *current.planned;
  prepared_step& prepared = prepare(current.planned);
  prepared_step* following = next ? &prepare(next) : nullptr;
  if (following != nullptr && !following->has_inputs) following = nullptr;
  const bool has_sent = std::exchange(sent_ahead_, nullptr) == &planned;
  static const schedule nothing_to_launch;
  const schedule& order =
      planned.launch ? schedule_for(prepared, planned, following != nullptr ? next.get() : nullptr)
                     : nothing_to_launch;
  const bool sends_ahead = following != nullptr && order.order == schedule::kind::edges_first;
  hold(planned);
  if (next) hold(*next);
  if (!prepared.has_inputs) network_.poll();

  auto values = current.sources.begin();
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    for (const source_read& read : planned.tasks[w].source_reads)
      workers_[w]->write(read.buffer, read.elements, **values++);
    if (!planned.tasks[w].part.empty()) set_arguments(*workers_[w], current);
  }

  if (order.order == schedule::kind::interior_first) {
    has_sent ? launch(planned, order, true) : overlap(prepared, planned, order);
  } else if (prepared.has_inputs && !has_sent) {
    for (transfer& inputs : prepared.inputs) inputs.stage(lane::main);
    start_inputs(prepared);
  }
  complete_inputs();
  if (prepared.has_results) {
    for (transfer& results : prepared.results) results.prepare_results(types_);
  }
  launch(planned, order, false);
  if (sends_ahead) {
    overlap(*following, planned, order);
    sent_ahead_ = next.get();
  }
  if (prepared.has_results) return_results(prepared);
}

void executor::set_arguments(worker& on, const command& current) {
  const launch_request& request = current.planned->launch.value();
  device_kernel& launched = on.kernels[index_of(request.kernel)].variant_for(request.sizes);
  const std::byte* value = current.arguments.data();
  for (std::size_t p = 0; p < request.buffers.size(); ++p) {
    const kernel_parameter& parameter = launched.parameters()[p];
    if (parameter.passed == passing::value) {
      launched.set_value(p, value);
      value += parameter.of.bytes;
    } else if (parameter.passed == passing::local_pointer) {
      std::size_t bytes = 0;
      std::memcpy(&bytes, value, sizeof bytes);
      launched.set_local_bytes(p, bytes);
      value += sizeof bytes;
    } else {
      launched.set_buffer(p, on[request.buffers[p]]);
    }
  }
}

void executor::launch(const step& planned, const schedule& order, bool interior) {
  if (!planned.launch) return;
  for (std::size_t w = 0; w < workers_.size(); ++w) {
    const part_pieces& pieces = order.pieces[w];
    for (const group_box& groups :
         interior ? std::span(&pieces.interior, 1) : std::span(pieces.edges)) {
      if (!groups.empty())
        workers_[w]
            ->kernels[index_of(planned.launch->kernel)]
            .variant_for(planned.launch->sizes)
            .run(planned.launch->sizes, groups);
    }
    if (interior || workers_.size() > 1) workers_[w]->hardware.flush();
  }
}

void executor::start_inputs(prepared_step& of) {
  for (transfer& inputs : of.inputs) bytes_sent_ += inputs.start(network_);
  under_way_ = &of;
}

/// Starts an exchange, and runs the interior beside it. A GPU gets the interior first, so that it
/// is never idle. A CPU device would take the cores that starting the exchange needs.
void executor::overlap(prepared_step& inputs_of, const step& planned, const schedule& order) {
  for (transfer& inputs : inputs_of.inputs) inputs.stage(lane::side);
  if (!any_in_host_memory_) launch(planned, order, true);
  start_inputs(inputs_of);
  if (any_in_host_memory_) {
    network_.done();
    launch(planned, order, true);
  }
}

void executor::complete_inputs() {
  if (under_way_ == nullptr) return;
  if (!network_.done()) {
    // Waiting on MPI spins, and would take a core from a CPU device.
    for (const auto& on : workers_) {
      if (!on->hardware.info().is_gpu) on->hardware.finish();
    }
    network_.wait();
  }
  for (transfer& inputs : std::exchange(under_way_, nullptr)->inputs) inputs.deliver(types_);
}

void executor::return_results(prepared_step& current) {
  for (transfer& results : current.results) results.stage(lane::main);
  for (transfer& results : current.results) bytes_sent_ += results.start(network_);
  network_.wait();
  for (transfer& results : current.results) results.deliver(types_);
}

void executor::finish() {
  for (const auto& on : workers_) on->hardware.finish();
}

void executor::catch_up() {
  for (const auto& on : workers_) on->hardware.catch_up();
}

std::shared_ptr<std::byte> executor::host_memory(std::size_t bytes) const {
  const device& first = workers_.front()->hardware;
  if (first.info().works_in_host_memory) {
    const auto pages = std::make_shared<host_pages>(0);
    std::byte* data = pages->cover({0, static_cast<int64_t>(bytes)});
    constexpr std::size_t page = 4096;
    for (std::size_t at = 0; at < bytes; at += page) data[at] = {};
    return {pages, data};
  }
  const auto pinned = std::make_shared<pinned_memory>(first, bytes);
  return {pinned, pinned->data()};
}

void executor::read_into(std::byte* to, std::size_t place, buffer_id buffer,
                         const region& elements) {
  worker& on = *workers_[place];
  if (const auto& view = on[buffer].in_host_memory(); view && elements.is_solid()) {
    on.hardware.finish();
    return copy_on_cores(on.hardware.info().compute_units, to, view->at(elements.bounds().begin),
                         elements.count() * view->element_bytes);
  }
  selection wanted(elements);
  on.passing.read_into(to, on[buffer], wanted);
}

const std::byte* executor::read(std::size_t place, buffer_id buffer, const region& elements) {
  worker& on = *workers_[place];
  if (const auto& view = on[buffer].in_host_memory(); view && elements.is_solid()) {
    on.hardware.finish();
    return view->at(elements.bounds().begin);
  }
  selection wanted(elements);
  return on.passing.read(on[buffer], wanted);
}

void executor::summarise(std::size_t place, buffer_id buffer, const region& elements,
                         summary& into) {
  worker& on = *workers_[place];
  const region rest = on.summaries.add_long_runs(on[buffer], elements, into);
  for_each_portion(rest, portion_of(on[buffer].element_bytes()), [&](const region& portion) {
    into.add(read(place, buffer, portion), portion.count());
  });
}

void executor::release(buffer_id buffer) {
  for (const auto& on : workers_) on->release(buffer);
}

kernel_totals executor::kernels() const {
  kernel_totals all;
  for (const auto& on : workers_) add_to(all, on->hardware.totals());
  return all;
}

executor::figures executor::measured() const {
  figures all{bytes_sent_};
  for (const auto& on : workers_) {
    all.peak_device_bytes += on->peak_bytes();
    all.busy_seconds += on->hardware.busy_seconds();
    all.build_seconds += on->hardware.build_seconds();
  }
  return all;
}

} // namespace dcl

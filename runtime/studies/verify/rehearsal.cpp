#include "runtime/studies/verify/rehearsal.hpp"

#include <numeric>
#include "core/scalars.hpp"

#include "runtime/planning/commands/merging.hpp"
#include "runtime/studies/verify/reductions.hpp"

namespace dcl::verify {
namespace {

constexpr int confirmations = 3;

} // namespace

rehearsal::rehearsal(checking_program& program, const executor::invocation& current,
                     executor::worker& on, shadows& memory)
    : program_(program), invocation_(current), worker_(on), shadows_(memory) {
  for (std::size_t place = 0; place < program.kernel.pointers.size(); ++place) {
    const checked_kernel::pointer& passed = program.kernel.pointers[place];
    if (passed.first_alias != place || (passed.modes & changing_modes) == 0 || passed.bytes() == 0)
      continue;
    changed_.push_back(place);
    on.device.stream().copy(memory.of(shadows::kind::snapshot, place, passed.bytes()), 0,
                            memory_of(place), 0, passed.bytes());
  }
}

backend::memory& rehearsal::memory_of(std::size_t place) const {
  const planner::launch_request& request = invocation_.planned->launch.value();
  return worker_[request.buffers[program_.kernel.pointers[place].parameter]].memory();
}

rehearsal::contents rehearsal::read() const {
  contents values;
  for (const std::size_t place : changed_)
    values.push_back(shadows_.read(memory_of(place), {0, program_.kernel.pointers[place].bytes()}));
  return values;
}

void rehearsal::write(std::size_t i, const buffer_bytes& values) {
  worker_.device.write(memory_of(changed_[i]), 0, values);
}

void rehearsal::write(const contents& values) {
  for (std::size_t i = 0; i < changed_.size(); ++i) write(i, values[i]);
}

std::optional<rehearsal::contents> rehearsal::run_together(const contents& before,
                                                           const order& parts) {
  write(before);
  for (const stripes_side& part : parts) {
    if (!program_.run_guarded(invocation_, part)) return std::nullopt;
  }
  return read();
}

std::optional<rehearsal::contents> rehearsal::run_apart(const contents& before, const order& parts,
                                                        std::size_t kept_apart, contents& terms) {
  const checked_kernel::pointer& passed = program_.kernel.pointers[changed_[kept_apart]];
  const std::optional<reduction> combined = reduction_of(program_.kernel, passed);
  const type reduced =
      planner::merge_rule{
          .reduced_as = program_.kernel.described.parameters[passed.parameter].clauses.reduced_as}
          .reduced(passed.element);
  buffer_bytes start = before[kept_apart];
  if (combined) {
    const buffer_bytes identity = commands::identity_of(*combined, reduced);
    for (std::size_t byte = 0; byte < start.size(); ++byte)
      start[byte] = identity[byte % identity.size()];
  }
  write(before);
  buffer_bytes merged = terms.emplace_back(before[kept_apart]);
  for (const stripes_side& part : parts) {
    write(kept_apart, start);
    if (!program_.run_guarded(invocation_, part)) return std::nullopt;
    const buffer_bytes& own =
        terms.emplace_back(shadows_.read(memory_of(changed_[kept_apart]), {0, passed.bytes()}));
    if (combined) {
      commands::reduce_into(merged, own.data(), *combined, leaves_of(reduced),
                            passed.element.bytes);
    } else {
      const std::size_t store_bytes =
          std::gcd(passed.element.bytes,
                   program_.kernel.described.parameters[passed.parameter].clauses.store_bytes);
      commands::merge_changes(merged, start.data(), own.data(), {passed.element, store_bytes});
    }
  }
  write(kept_apart, merged);
  return read();
}

std::optional<rehearsal::difference> rehearsal::compare(const contents& before, const order& parts,
                                                        std::size_t kept_apart,
                                                        const std::vector<contents>& together) {
  contents terms;
  const std::optional<contents> apart = run_apart(before, parts, kept_apart, terms);
  for (std::size_t i = 0; i < changed_.size(); ++i) {
    const checked_kernel::pointer& passed = program_.kernel.pointers[changed_[i]];
    if (!apart) {
      if (i == kept_apart) return difference{passed.parameter, std::nullopt};
      continue;
    }
    std::optional<int64_t> element = first_unlike(passed.element, (*apart)[i], together.front()[i]);
    if (element && reduction_of(program_.kernel, passed) == reduction::add &&
        is_real(passed.element.component)) {
      contents others;
      for (const contents& result : together) others.push_back(result[i]);
      element = first_unlike_sum(
          passed.element, (*apart)[i], together.front()[i],
          i == kept_apart ? std::span(std::as_const(terms)) : std::span(&(*apart)[i], 1), others,
          greatest_reals.at(changed_[i]));
    }
    if (element) return difference{passed.parameter, element};
  }
  return std::nullopt;
}

std::optional<rehearsal::difference> rehearsal::cut_into(const stripes& cut, std::size_t place) {
  const std::size_t kept_apart = std::ranges::find(changed_, place) - changed_.begin();
  const stripes_side lower{cut, 0};
  const stripes_side upper{cut, 1};

  const contents result = read();
  contents before;
  for (const std::size_t each : changed_) {
    before.push_back(shadows_.read(shadows_.of(shadows::kind::snapshot, each),
                                   {0, program_.kernel.pointers[each].bytes()}));
  }
  const std::array<order, 2> orders{{{lower, upper}, {upper, lower}}};
  const std::array together{run_together(before, orders[0]), run_together(before, orders[1])};
  std::optional<difference> found;
  for (std::size_t i = 0; i < orders.size() && !found; ++i) {
    const std::optional<contents>& own = together.at(i);
    if (!own) continue;
    const contents& other = together.at(1 - i).value_or(*own);
    found = compare(before, orders.at(i), kept_apart, {*own, other, result});
    // A race on another buffer changes that one from run to run, whichever is kept apart.
    const int own_parameter = program_.kernel.pointers[place].parameter;
    for (int again = 0; again < confirmations && found && found->parameter != own_parameter;
         ++again) {
      const std::optional<contents> fresh = run_together(before, orders.at(i));
      found = compare(before, orders.at(i), kept_apart, {fresh.value_or(*own), other, result});
    }
  }
  write(result);
  return found;
}

} // namespace dcl::verify

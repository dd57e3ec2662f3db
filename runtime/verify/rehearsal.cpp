#include "runtime/verify/rehearsal.hpp"

#include <cmath>

#include "core/scalars.hpp"
#include "runtime/executor/merging.hpp"

namespace dcl {
namespace {

using bytes = std::vector<std::byte>;

double greatest_in(const type& element, const bytes& reals) {
  double greatest = 0;
  for (std::size_t byte = 0; byte < reals.size(); byte += bytes_of(element.component))
    greatest = std::fmax(greatest, std::abs(decode(element.component, &reals[byte]).as_real()));
  return greatest;
}

/// Sums of reals round in the order of the atomics, so only a gross difference counts.
std::optional<int64_t> first_unlike_sum(const type& element, const bytes& a, const bytes& b,
                                        double greatest_term) {
  const double tolerance = 0.01 * std::fmax(greatest_term, greatest_in(element, a));
  for (std::size_t byte = 0; byte < a.size(); byte += bytes_of(element.component)) {
    if (std::abs(decode(element.component, &a[byte]).as_real() -
                 decode(element.component, &b[byte]).as_real()) > tolerance)
      return byte / element.bytes;
  }
  return std::nullopt;
}

/// Padding does not count.
std::optional<int64_t> first_unlike(const type& element, const bytes& a, const bytes& b) {
  if (a == b) return std::nullopt;
  std::vector<bool> counts(element.bytes);
  for (const leaf& part : leaves_of(element))
    std::fill_n(counts.begin() + static_cast<int64_t>(part.offset), bytes_of(part.type), true);
  for (std::size_t byte = 0; byte < a.size(); ++byte) {
    if (a[byte] != b[byte] && counts[byte % element.bytes]) return byte / element.bytes;
  }
  return std::nullopt;
}

} // namespace

rehearsal::rehearsal(checking_program& program, const command& current, worker& on, shadows& memory)
    : program_(program), command_(current), worker_(on), shadows_(memory) {
  for (std::size_t place = 0; place < program.kernel.pointers.size(); ++place) {
    const checked_kernel::pointer& passed = program.kernel.pointers[place];
    if (passed.first_alias != place || (passed.modes & changing_modes) == 0 || passed.bytes() == 0)
      continue;
    changed_.push_back(place);
    check(on.hardware.queue().enqueueCopyBuffer(
              memory_of(place), memory.of(shadows::kind::snapshot, place, passed.bytes()), 0, 0,
              passed.bytes()),
          "copying a buffer");
  }
}

const cl::Buffer& rehearsal::memory_of(std::size_t place) const {
  const launch_request& request = command_.planned->launch.value();
  return worker_[request.buffers[program_.kernel.pointers[place].parameter]].memory();
}

std::optional<reduction> rehearsal::reduction_of(std::size_t place) const {
  const checked_kernel& kernel = program_.kernel;
  const std::vector<int> found =
      kernel.accesses_to(kernel.pointers[place], only(access_mode::reduces));
  if (found.empty()) return std::nullopt;
  return kernel.function->accesses[found.front()].combined;
}

rehearsal::contents rehearsal::read() const {
  contents values;
  for (const std::size_t place : changed_)
    values.push_back(shadows_.read(memory_of(place), {0, program_.kernel.pointers[place].bytes()}));
  return values;
}

void rehearsal::write(std::size_t i, const bytes& values) {
  check(worker_.hardware.queue().enqueueWriteBuffer(memory_of(changed_[i]), CL_TRUE, 0,
                                                    values.size(), values.data()),
        "copying a buffer");
}

void rehearsal::write(const contents& values) {
  for (std::size_t i = 0; i < changed_.size(); ++i) write(i, values[i]);
}

std::optional<rehearsal::contents> rehearsal::run_apart(const contents& before,
                                                        std::size_t kept_apart,
                                                        const std::array<group_box, 2>& parts,
                                                        double& greatest) {
  const checked_kernel::pointer& passed = program_.kernel.pointers[changed_[kept_apart]];
  const std::optional<reduction> combined = reduction_of(changed_[kept_apart]);
  bytes start = before[kept_apart];
  if (combined) {
    const bytes identity = identity_of(*combined, passed.element);
    for (std::size_t byte = 0; byte < start.size(); ++byte)
      start[byte] = identity[byte % identity.size()];
  }
  write(before);
  bytes merged = before[kept_apart];
  for (const group_box& part : parts) {
    write(kept_apart, start);
    if (!program_.run_guarded(command_, part)) return std::nullopt;
    const bytes own = shadows_.read(memory_of(changed_[kept_apart]), {0, passed.bytes()});
    combined
        ? reduce_into(merged.data(), own.data(), volume(passed.extents), *combined, passed.element)
        : merge_changed_bytes(merged.data(), start.data(), own.data(), merged.size());
    if (is_summed(kept_apart)) greatest = std::fmax(greatest, greatest_in(passed.element, own));
  }
  write(kept_apart, merged);
  return read();
}

bool rehearsal::is_summed(std::size_t i) const {
  return reduction_of(changed_[i]) == reduction::add &&
         is_real(program_.kernel.pointers[changed_[i]].element.component);
}

std::optional<rehearsal::difference> rehearsal::compare(const contents& before,
                                                        std::size_t kept_apart,
                                                        const std::array<group_box, 2>& parts) {
  write(before);
  for (const group_box& part : parts) {
    if (!program_.run_guarded(command_, part)) return std::nullopt;
  }
  const contents together = read();
  double greatest = 0;
  const std::optional<contents> apart = run_apart(before, kept_apart, parts, greatest);
  if (!apart)
    return difference{program_.kernel.pointers[changed_[kept_apart]].parameter, std::nullopt};
  for (std::size_t i = 0; i < changed_.size(); ++i) {
    const checked_kernel::pointer& passed = program_.kernel.pointers[changed_[i]];
    const std::optional<int64_t> element =
        is_summed(i) ? first_unlike_sum(passed.element, (*apart)[i], together[i], greatest)
                     : first_unlike(passed.element, (*apart)[i], together[i]);
    if (element) return difference{passed.parameter, element};
  }
  return std::nullopt;
}

std::optional<rehearsal::difference> rehearsal::cut_at(int dimension, int64_t group,
                                                       std::size_t place) {
  const std::size_t kept_apart = std::ranges::find(changed_, place) - changed_.begin();
  group_box lower = group_box::whole(command_.planned->launch.value().sizes);
  group_box upper = lower;
  lower.along[dimension].end = upper.along[dimension].begin = group;

  const contents result = read();
  contents before;
  for (const std::size_t each : changed_) {
    before.push_back(shadows_.read(shadows_.of(shadows::kind::snapshot, each),
                                   {0, program_.kernel.pointers[each].bytes()}));
  }
  std::optional<difference> found = compare(before, kept_apart, {lower, upper});
  if (!found) found = compare(before, kept_apart, {upper, lower});
  write(result);
  return found;
}

} // namespace dcl

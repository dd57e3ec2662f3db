#include "runtime/verify/rehearsal.hpp"

#include <cmath>

#include "core/scalars.hpp"
#include "runtime/executor/merging.hpp"

namespace dcl {
namespace {

using bytes = std::vector<std::byte>;

/// Sums of reals round in the order of the atomics, so only a gross difference counts.
std::optional<int64_t> first_unlike_sum(const type& element, const bytes& a, const bytes& b,
                                        std::initializer_list<const bytes*> terms) {
  constexpr double tolerance = 0.01;
  const std::size_t step = bytes_of(element.component);
  const auto at = [&](const bytes& of, std::size_t byte) {
    return decode(element.component, &of[byte]).as_real();
  };
  double greatest = 0;
  for (const bytes* term : terms) {
    for (std::size_t byte = 0; byte < a.size(); byte += step)
      greatest = std::fmax(greatest, std::abs(at(*term, byte)));
  }
  for (std::size_t byte = 0; byte < a.size(); byte += step) {
    if (std::abs(at(a, byte) - at(b, byte)) > tolerance * greatest) return byte / element.bytes;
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

void rehearsal::write(const contents& values) {
  for (std::size_t i = 0; i < changed_.size(); ++i) {
    check(worker_.hardware.queue().enqueueWriteBuffer(memory_of(changed_[i]), CL_TRUE, 0,
                                                      values[i].size(), values[i].data()),
          "copying a buffer");
  }
}

rehearsal::contents rehearsal::run(const contents& start, std::initializer_list<group_box> parts) {
  write(start);
  for (const group_box& part : parts) program_.run(command_, part, {});
  return read();
}

std::optional<int64_t> rehearsal::first_difference(std::size_t i, const contents& before,
                                                   const std::array<contents, 2>& apart,
                                                   const contents& together) const {
  const type& element = program_.kernel.pointers[changed_[i]].element;
  const std::optional<reduction> combined = reduction_of(changed_[i]);
  for (const std::size_t first : {0, 1}) {
    bytes merged = before[i];
    for (const bytes* part : {&apart.at(first)[i], &apart.at(1 - first)[i]}) {
      combined ? reduce_into(merged.data(), part->data(), merged.size() / element.bytes, *combined,
                             element)
               : merge_changed_bytes(merged.data(), before[i].data(), part->data(), merged.size());
    }
    const std::optional<int64_t> found =
        combined && is_real(element.component) && *combined == reduction::add
            ? first_unlike_sum(element, merged, together[i],
                               {&before[i], &apart[0][i], &apart[1][i]})
            : first_unlike(element, merged, together[i]);
    if (found) return found;
  }
  return std::nullopt;
}

std::optional<rehearsal::difference> rehearsal::cut_at(int dimension, int64_t group) {
  group_box lower = group_box::whole(command_.planned->launch.value().sizes);
  group_box upper = lower;
  lower.along[dimension].end = upper.along[dimension].begin = group;

  const contents result = read();
  contents before;
  contents start;
  for (const std::size_t place : changed_) {
    const checked_kernel::pointer& passed = program_.kernel.pointers[place];
    before.push_back(
        shadows_.read(shadows_.of(shadows::kind::snapshot, place), {0, passed.bytes()}));
    bytes& first = start.emplace_back(before.back());
    if (const std::optional<reduction> combined = reduction_of(place)) {
      const bytes identity = identity_of(*combined, passed.element);
      for (std::size_t byte = 0; byte < first.size(); ++byte)
        first[byte] = identity[byte % identity.size()];
    }
  }
  const std::array apart{run(start, {lower}), run(start, {upper})};
  std::optional<difference> found;
  for (const bool is_reversed : {false, true}) {
    const contents together =
        is_reversed ? run(before, {upper, lower}) : run(before, {lower, upper});
    for (std::size_t i = 0; i < changed_.size() && !found; ++i) {
      if (const std::optional<int64_t> element = first_difference(i, before, apart, together))
        found = {program_.kernel.pointers[changed_[i]].parameter, *element};
    }
    if (found) break;
  }
  write(result);
  return found;
}

} // namespace dcl

#include "runtime/studies/verify/launch_check.hpp"

#include <bit>
#include <cstring>
#include <utility>

#include "runtime/studies/verify/reductions.hpp"

namespace dcl::verify {
namespace {

/// The costly stages run for each of so many launches, and then for the powers of two.
constexpr int64_t sampled_at_first = 2;
constexpr int64_t rehearsed_at_first = 16;

bool is_due(int64_t number, int64_t at_first) {
  return number <= at_first || std::has_single_bit(static_cast<std::uint64_t>(number));
}

class launch_check {
public:
  launch_check(checking_program& program, const executor::invocation& current, executor::worker& on,
               shadows& memory, kernel_history& history, findings& found)
      : program_(program),
        kernel_(program.kernel),
        invocation_(current),
        worker_(on),
        shadows_(memory),
        history_(history),
        findings_(found),
        declared_(kernel_, current.planned->launch.value(), on, memory),
        whole_(group_box::whole(declared_.request.sizes)),
        checks_{declared_.watches(), {}, memory.take_tags(whole_.count())} {}

  check_result run() {
    if (is_due(++history_.checked, sampled_at_first) && !kernel_.described.inference)
      prepare_sample();
    std::optional<rehearsal> again;
    if (may_need_rehearsal()) again.emplace(program_, invocation_, worker_, shadows_);
    launch_outcome outcome = program_.run(invocation_, checks_);

    if (again) again->greatest_reals = outcome.greatest_reals;

    check_result result{!outcome.has_conflicts};
    std::map<std::size_t, std::vector<fault>> suspects;
    for (const fault& found : outcome.faults) {
      if (found.kind == fault_kind::unwritten_local) {
        report(found);
        continue;
      }
      result.has_strayed |=
          found.kind == fault_kind::outside || kernel_.pointer_for(found.parameter).modes == 0;
      if (is_suspect(found.kind)) {
        suspects[kernel_.pointer_for(found.parameter).first_alias].push_back(found);
        continue;
      }
      report(found);
      // It may be what a rehearsal would show.
      again.reset();
    }
    if (result.has_strayed) return result;
    take_sample();
    check_overwrites();
    if (suspects.empty()) return result;
    for (const auto& [place, of_buffer] : suspects) {
      if (again) judge(of_buffer, outcome.parting_widths, *again);
    }
    ++history_.suspected;
    return {};
  }

private:
  void report(const fault& found) { findings_.report(declared_, history_.launches, found); }

  void prepare_sample() {
    checks_.sample = declared_.thin_part();
    if (checks_.sample.empty()) return;
    const std::vector<clauses::access>& accesses = kernel_.function->accesses;
    sampled_bounds_.resize(kernel_.pointers.size());
    for (int i = 0; i < std::ssize(accesses); ++i) {
      sampled_.push_back(accesses[i].implied ? regions::region()
                                             : declared_.elements_of(i, checks_.sample));
      span& bounds = sampled_bounds_[kernel_.place_of(accesses[i].parameter)];
      bounds = hull(bounds, sampled_.back().bounds());
    }
    for (std::size_t n = 0; n < kernel_.pointers.size(); ++n) {
      shadows_.clear(shadows_.of(shadows::kind::marks, n, volume(kernel_.pointers[n].extents)),
                     sampled_bounds_[n]);
    }
  }

  void take_sample() {
    for (std::size_t n = 0; n < sampled_bounds_.size(); ++n) {
      const span bounds = sampled_bounds_[n];
      const std::vector<std::byte> marks =
          shadows_.read(shadows_.of(shadows::kind::marks, n), bounds);
      for (int i = 0; i < std::ssize(sampled_); ++i) {
        if (sampled_[i].empty() || kernel_.place_of(kernel_.function->accesses[i].parameter) != n)
          continue;
        int64_t touched = 0;
        regions::for_each_run(blocks_of(sampled_[i]), [&](span run) {
          const auto first = marks.begin() + (run.begin - bounds.begin);
          touched += std::count(first, first + run.size(), std::byte{1});
        });
        findings_.add_sample(kernel_, i, sampled_[i].count(), touched);
      }
    }
  }

  /// Two groups that declare one element are never cut apart, so it is enough that either writes
  /// it.
  void check_overwrites() {
    const std::vector<clauses::access>& accesses = kernel_.function->accesses;
    for (int i = 0; i < std::ssize(accesses); ++i) {
      if (accesses[i].mode != clauses::access_mode::overwrites) continue;
      const regions::region elements = declared_.elements_of(i, whole_);
      const std::vector<std::byte> is_written = program_.written(
          kernel_.place_of(accesses[i].parameter), elements.bounds(), checks_.first_tag);
      std::optional<int64_t> missed;
      regions::for_each_run(blocks_of(elements), [&](span run) {
        const std::byte* first = &is_written[run.begin - elements.bounds().begin];
        const void* gap = missed ? nullptr : std::memchr(first, 0, run.size());
        if (gap != nullptr) missed = run.begin + (static_cast<const std::byte*>(gap) - first);
      });
      if (missed) report_unwritten(i, *missed);
    }
  }

  void report_unwritten(int access_index, int64_t element) {
    const int parameter = kernel_.function->accesses[access_index].parameter;
    const auto store = std::ranges::find_if(kernel_.sites(), [&](const access_site& site) {
      return site.writes && std::ranges::count(site.parameters, parameter) > 0;
    });
    fault found{{1, parameter, element},
                fault_kind::never_written,
                store != kernel_.sites().end() ? &*store : nullptr};
    if (!findings_.is_new(kernel_, found)) return;
    const geometry& sizes = declared_.request.sizes;
    const group_box group = declared_.group_declaring(access_index, element);
    for (int d = 0; d < 3; ++d)
      found.item[d] = sizes.offset[d] + group.along[d].begin * sizes.local[d];
    report(found);
  }

  [[nodiscard]] bool may_need_rehearsal() const {
    if (declared_.possible_cuts().empty() || !is_due(history_.suspected + 1, rehearsed_at_first))
      return false;
    for (std::size_t n = 0; n < kernel_.pointers.size(); ++n) {
      const checked_kernel::pointer& passed = kernel_.pointers[n];
      const auto hides_value = [](const access_site& site) { return !site.shows_value; };
      if ((checks_.watches[n] & reads_watched) != 0 || has_odd_reduction(kernel_, passed) ||
          ((passed.modes & only(clauses::access_mode::scatters)) != 0 &&
           kernel_.has_site(passed, hides_value)))
        return true;
    }
    return false;
  }

  /// The narrowest cut that parts the suspect's two groups, or else the widest of all.
  [[nodiscard]] stripes cut_between(const fault& suspect) const {
    const std::vector<stripes>& cuts = declared_.possible_cuts();
    if (suspect.other_group < 0) return cuts.front();
    const group_box own = declared_.group_of_item(suspect.item);
    const group_box other = declared_.group_numbered(suspect.other_group);
    const auto found = std::find_if(cuts.rbegin(), cuts.rend(), [&](const stripes& cut) {
      return ((own.along[cut.dimension].begin ^ other.along[cut.dimension].begin) & cut.width) != 0;
    });
    return found != cuts.rend() ? *found : cuts.front();
  }

  /// Each launch gets those that part the first conflict at each site. The others that are called
  /// for are tried once in a kernel's life.
  std::vector<stripes> cuts_for(const std::vector<fault>& suspects, std::size_t place,
                                const triple& parting_widths) {
    std::set<stripes> always;
    for (const fault& suspect : suspects) always.insert(cut_between(suspect));
    const bool are_groups_unknown =
        std::ranges::any_of(suspects, [](const fault& one) { return one.other_group < 0; });
    std::vector<stripes> cuts;
    int last_dimension = -1;
    for (const stripes& cut : declared_.possible_cuts()) {
      // Groups that wait in a chain can end only if each side is in one piece.
      const bool is_widest = std::exchange(last_dimension, cut.dimension) != cut.dimension;
      const bool is_called_for = is_widest || (parting_widths[cut.dimension] & cut.width) != 0 ||
                                 (are_groups_unknown && cut.width == 1);
      if (!is_called_for && !always.contains(cut)) continue;
      if (history_.rehearsed.emplace(place, cut).second || always.contains(cut))
        cuts.push_back(cut);
    }
    return cuts;
  }

  /// The suspects are those of one buffer.
  void judge(std::vector<fault> suspects, const triple& parting_widths, rehearsal& again) {
    const checked_kernel::pointer& passed = kernel_.pointer_for(suspects.front().parameter);
    if (!findings_.is_new(kernel_, suspects.front())) return;
    std::ranges::stable_sort(suspects, {}, &fault::kind);
    for (const stripes& cut : cuts_for(suspects, passed.first_alias, parting_widths)) {
      const auto changed = again.cut_into(cut, passed.first_alias);
      if (!changed) continue;
      // Only a load can spoil another buffer. Of a reduced one, a store spoils its own element.
      const bool is_by_store = kernel_.are_aliases(changed->parameter, passed) &&
                               (passed.modes & only(clauses::access_mode::reduces)) != 0;
      std::ranges::stable_sort(suspects, {}, [&](const fault& one) {
        return std::pair(one.site->writes != is_by_store, one.element != changed->element);
      });
      return findings_.report(declared_, history_.launches, suspects, *changed);
    }
  }

  checking_program& program_;
  const checked_kernel& kernel_;
  const executor::invocation& invocation_;
  executor::worker& worker_;
  shadows& shadows_;
  kernel_history& history_;
  findings& findings_;
  declared_launch declared_;
  group_box whole_;
  launch_checks checks_;
  /// What the sample declares: by access, and as a span by pointer.
  std::vector<regions::region> sampled_;
  std::vector<span> sampled_bounds_;
};

} // namespace

check_result check_launch(checking_program& program, const executor::invocation& current,
                          executor::worker& on, shadows& memory, kernel_history& history,
                          findings& found) {
  return launch_check(program, current, on, memory, history, found).run();
}

} // namespace dcl::verify

#include "runtime/planning/planner/launch_planning.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/planning/planner/compact_parts.hpp"
#include "runtime/planning/planner/cut_choice.hpp"
#include "runtime/planning/planner/ghost_zones.hpp"
#include "runtime/planning/planner/grid_choice.hpp"
#include "runtime/planning/planner/tiling.hpp"
#include "runtime/planning/planner/transfers.hpp"

namespace dcl::planner {
namespace {

std::string warning_of(const clauses::stray_index& stray, const kernel_facts& kernel) {
  return fmt::format(
      "an index buffer gives {}, which is outside '{}', whose extent is {}\n"
      "The index is dropped. Unless '{}' skips it too, it goes outside the buffer.",
      stray.index, kernel.parameter_names[stray.parameter], stray.extent, kernel.name);
}

/// "" where the user has asked for that, or it is only the cheapest way.
std::string why_uncut(const kernel_facts& kernel, const std::string& collision) {
  const std::string wide = kernel.inference.value_or("");
  if (!kernel.is_declared)
    return "it has no meta-function" + (wide.empty() ? "" : "\nNone is inferred, as " + wide + ".");
  if (!kernel.inference) return collision;
  if (collision.empty()) return kernel.function->split ? wide : "";
  return fmt::format("{}\nIts meta-function is inferred{}. `dcl infer` prints it.", collision,
                     wide.empty() ? "" : ", and " + wide);
}

regions::region elements_of(const access_set& set, const cut& parts) {
  regions::region all;
  for (int position = 0; position < parts.positions(); ++position)
    unite(all, set.of(parts.cover(position, position + 1)));
  return all;
}

} // namespace

launch_planning::launch_planning(job_state& job, planner_memory& memory, inspection& others,
                                 const launch_request& request, const std::string& race)
    : job_(job),
      memory_(memory),
      others_(others),
      request_(request),
      race_(race),
      analysis_(job, memory, request) {
  if (std::ranges::any_of(analysis_.function().accesses, &clauses::access::implied) &&
      others.has_real_values() && sure_launch::suits(job, request))
    sure_.emplace(job, request);
}

std::vector<std::shared_ptr<const step>> launch_planning::run() {
  std::vector<buffer_use> uses = analysis_.uses(true);
  if (const std::optional<worker_id> only = job_.team_for(request_)->only_worker())
    return {run_alone(std::move(uses), *only)};

  step_writer launching(job_, memory_, others_);
  if (request_.remainder) {
    can_replay_ = false;
    if (!collision_in(uses, *request_.remainder).empty()) return {};
  }
  const cut parts =
      request_.remainder ? *request_.remainder : choose_cut(uses, launching.written.uncut_reason);
  if (parts.dimensions() == 0) uses = analysis_.uses(false);

  // Inspecting runs steps of its own, so it comes before any ownership is relied on.
  std::vector<std::shared_ptr<const step>> steps;
  for (const buffer_use& use : uses) {
    if (use.needs) distribution_of(use.needs, parts);
    if (use.writes) distribution_of(use.writes, parts, true);
    for (const buffer_use::merged& merge : use.merges) distribution_of(merge.elements, parts);
  }
  for (const buffer_use& use : uses) {
    for (const buffer_use::merged& merge : use.merges) {
      if (job_[use.buffer].held->without_owner(merge.elements->whole()).empty()) continue;
      step_writer settling(job_, memory_, others_);
      settling.settle(use.buffer, merge.elements->whole());
      steps.push_back(settling.finish());
    }
  }
  const ghost_zone extra = request_.remainder
                               ? ghost_zone{}
                               : choose_ghost_zone(job_, request_, uses, parts, is_tiled(uses));
  const cut wide = parts.widened(extra);
  for (const buffer_use& use : uses) {
    if (use.needs) launching.read(use.buffer, distribution_of(use.needs, wide));
    if (use.writes) launching.write(use.buffer, distribution_of(use.writes, parts, true));
    if (use.writes && extra.depth > 0)
      launching.write_again(use.buffer, distribution_of(use.writes, wide, true));
    for (const auto& [rule, set] : use.merges)
      launching.merge(use.buffer, distribution_of(set, parts), rule);
  }
  for (task& planned : launching.written.tasks) {
    planned.part = wide.part_of(planned.worker);
    if (planned.part.empty()) continue;
    planned.guarded = guards_for(planned.worker, uses, parts, wide);
    // A constant pointer cannot be rebased, so its buffer is held from the start.
    for (const int parameter : job_[request_.kernel].constant_pointers) {
      if (const buffer_id passed = request_.buffers[parameter]; passed != buffer_id::none)
        add_span(planned, passed, span{0, 1});
    }
  }
  launching.written.is_shared_out = parts.dimensions() != 0 && !is_minor(job_, request_, uses);
  describe(launching.written, std::move(uses));
  launching.written.unfoldable = unfoldable_buffers(job_, request_);
  launching.written.cut_dimensions = parts.dimensions();
  launching.written.ghost_depth = extra.depth;
  steps.push_back(launching.finish());
  return steps;
}

std::vector<guarded_pointer> launch_planning::guards_for(worker_id worker,
                                                         const std::vector<buffer_use>& uses,
                                                         const cut& parts, const cut& wide) {
  std::vector<guarded_pointer> all;
  for (std::size_t p = 0; p < request_.buffers.size(); ++p) {
    const auto use = std::ranges::find(uses, request_.buffers[p], &buffer_use::buffer);
    if (!job_[request_.kernel].standing_of(p).is_guarded() || use == uses.end()) continue;
    guarded_pointer& made = all.emplace_back(guarded_pointer{p, volume(job_[use->buffer].extents)});
    if (use->writes) made.writable = distribution_of(use->writes, wide, true)->of(worker);
    for (const buffer_use::merged& merge : use->merges)
      unite(made.writable, distribution_of(merge.elements, parts)->of(worker));
    if (use->needs) made.readable = distribution_of(use->needs, wide)->of(worker);
  }
  return all;
}

/// Finding how steps depend on one another pays only if their accesses come again.
bool launch_planning::is_tiled(const std::vector<buffer_use>& uses) const {
  return is_divisible() && analysis_.is_familiar() && is_worth_tiling(job_, request_, uses);
}

bool launch_planning::is_divisible() const {
  return race_.empty() && analysis_.function().is_divisible();
}

void launch_planning::describe(step& written, std::vector<buffer_use> uses) const {
  const double bytes = bytes_touched(job_, uses);
  if (is_tiled(uses)) {
    written.tiled_bytes_of_group =
        bytes / static_cast<double>(group_box::whole(request_.sizes).count());
  }
  written.bytes_of_item = bytes / static_cast<double>(request_.sizes.items());
  written.is_divisible = is_divisible();
  written.launch = request_;
  written.uses = std::move(uses);
}

std::shared_ptr<const step> launch_planning::run_alone(std::vector<buffer_use> uses,
                                                       worker_id only) {
  if (std::ssize(job_.local) == job_.workers->size()) check_indices_alone(uses, only);
  step_writer launching(job_, memory_, others_);
  for (const buffer_use& use : uses)
    launching.hold_whole(use.buffer, only, use.writes || !use.merges.empty());
  for (task& planned : launching.written.tasks) {
    if (planned.worker == only) planned.part = group_box::whole(request_.sizes);
  }
  launching.written.has_one_worker = true;
  describe(launching.written, std::move(uses));
  return launching.finish();
}

std::optional<int64_t> launch_planning::least_harmless_index(const clauses::access& touched) const {
  return sure_ ? sure_->least_harmless_index(request_.buffers[touched.parameter]) : std::nullopt;
}

/// A worker that is alone inspects only for the sake of stray indices, and so only where the
/// extremes of the index buffers leave a doubt.
void launch_planning::check_indices_alone(const std::vector<buffer_use>& uses, worker_id only) {
  const auto is_in_doubt = [&](int index) {
    const clauses::access& touched = analysis_.function().accesses[index];
    const std::optional<int64_t> least = least_harmless_index(touched);
    const bool may_warn = !job_[request_.kernel].standing_of(touched.parameter).is_inferred() &&
                          !job_.strayed.contains({request_.kernel, index});
    return (least || may_warn) &&
           may_stray(analysis_.facts(), touched, least.value_or(clauses::padding_index),
                     [&](int parameter) { return values_in(request_.buffers[parameter], only); });
  };
  for (const buffer_use& use : uses) {
    for_each_set(use, [&](const access_set& set) {
      if (std::ranges::any_of(set.accesses(), is_in_doubt)) {
        distribution_of(analysis_.set_of(set.accesses()), cut::whole(request_.sizes, only));
      }
    });
  }
}

clauses::value_bounds launch_planning::values_in(buffer_id buffer, worker_id only) {
  buffer_state& state = job_[buffer];
  if (state.version_bounded != state.version) {
    step_writer bringing(job_, memory_, others_);
    bringing.hold_whole(buffer, only, false);
    state.values = others_.extremes(bringing.finish(), buffer);
    state.version_bounded = state.version;
    can_replay_ = false;
  }
  return state.values;
}

/// Moving data onto a grid pays only in a loop, so it waits until the launch comes again. It is
/// insisted on for a few passes only, lest two launches that want different cuts take the data from
/// each other for ever.
std::optional<cut> launch_planning::new_grid(const std::vector<buffer_use>& uses) {
  if (job_[request_.kernel].function->split) return std::nullopt;
  memory_key key{static_cast<int>(request_.kernel)};
  append_key(key, request_.sizes);
  auto& [plannings, ways] = memory_.grid_trials[key];
  constexpr int comes_again = 2;
  constexpr int has_settled = 6;
  if (plannings == has_settled) return std::nullopt;
  const bool moves_nothing = std::ranges::none_of(uses, [&](const buffer_use& use) {
    return job_[use.buffer].held->count_owned(job_[use.buffer].home->whole()) > 0;
  });
  plannings += plannings == 0 && moves_nothing ? comes_again : 1;
  if (plannings == comes_again && !is_minor(job_, request_, uses))
    ways = better_grid(job_, request_, uses, dimensions_to_cut(job_, request_));
  if (!ways) return std::nullopt;
  job_.grids.insert(*ways);
  can_replay_ = false;
  return cut(job_.team_for(request_), request_.sizes, *ways);
}

cut launch_planning::choose_cut(const std::vector<buffer_use>& uses, std::string& uncut_reason) {
  if (!race_.empty()) {
    uncut_reason = why_uncut(job_[request_.kernel], race_);
    return cut::whole(request_.sizes, worker_for_whole(job_, request_, uses));
  }
  if (const std::optional<cut> grid = new_grid(uses); grid && collision_in(uses, *grid).empty())
    return *grid;
  std::string first_collision;
  // A launch that stays whole beside its data is still reported if it could not have been cut.
  std::optional<cut> whole;
  for (const cut& parts : ranked_cuts(job_, request_, uses)) {
    if (parts.dimensions() == 0) {
      whole = parts;
      continue;
    }
    const std::string collision = collision_in(uses, parts);
    if (collision.empty()) return whole.value_or(parts);
    if (first_collision.empty()) first_collision = collision;
  }
  const bool has_groups_to_cut = group_box::whole(request_.sizes).count() > 1;
  if (has_groups_to_cut) uncut_reason = why_uncut(job_[request_.kernel], first_collision);
  return whole ? *whole : cut::whole(request_.sizes, worker_for_whole(job_, request_, uses));
}

std::string launch_planning::collision_in(const std::vector<buffer_use>& uses, const cut& parts) {
  for (const buffer_use& use : uses) {
    if (!use.writes || use.writes->separates(parts.dimensions())) continue;
    if (const std::optional<int64_t> element =
            shared_element(*distribution_of(use.writes, parts, true))) {
      return fmt::format(
          "two parts would write {}{}",
          job_[request_.kernel].parameter_names[use.writes->first_access().parameter],
          bracketed(indices_of(*element, job_[use.buffer].extents)));
    }
  }
  return indexed_race_in(uses, parts);
}

/// Each worker publishes what it is sure to write, and then what it reads of the others' writes.
std::string launch_planning::indexed_race_in(const std::vector<buffer_use>& uses,
                                             const cut& parts) {
  for (const buffer_use& use : uses) {
    if (!sure_ || !sure_->may_race_through_indices(use.buffer)) continue;
    memory_key key = parts.signature();
    for_each_set(use, [&](const access_set& set) { append_key(key, &set); });
    if (!memory_.indexed_races.contains(key)) {
      read_indices(
          parts, std::ranges::max(analysis_.function().accesses, {}, &clauses::access::indirection)
                     .indirection);
      const auto lists_of = [&](bool writes) {
        std::vector<inspection::index_list> lists;
        lists.reserve(job_.local.size());
        for (const worker_id own : job_.local) {
          lists.push_back({own, own,
                           sure_->racing_bytes(use.buffer, writes, parts.part_of(own),
                                               indices_[lists.size()])});
        }
        return lists;
      };
      const std::vector<inspection::index_list> writes = others_.publish(lists_of(true));
      std::vector<inspection::index_list> reads = lists_of(false);
      for (inspection::index_list& read : reads) {
        const auto other = std::ranges::find_if(writes, [&](const inspection::index_list& write) {
          return write.from != read.from && meet(write.elements, read.elements);
        });
        const regions::region common =
            other != writes.end() ? read.elements & other->elements : regions::region();
        read.elements = common.clipped({0, common.bounds().begin + 1});
      }
      regions::region raced;
      for (const inspection::index_list& read : others_.publish(reads)) raced |= read.elements;
      memory_.indexed_races[key] =
          raced.empty() ? "" : sure_->indexed_race_at(use.buffer, raced.bounds().begin);
    }
    if (const std::string& race = memory_.indexed_races[key]; !race.empty()) return race;
  }
  return {};
}

launch_planning::distribution_ptr launch_planning::distribution_of(
    const std::shared_ptr<const access_set>& set, const cut& parts, bool to_all) {
  memory_key key = parts.signature();
  append_key(key, set.get());
  key.push_back(to_all && !set->is_regular() ? 1 : 0);
  if (const auto known = memory_.distributions.find(key); known != memory_.distributions.end())
    return known->second;
  distribution_ptr made =
      set->is_regular() ? std::make_shared<cut_distribution>(
                              parts, request_.remainder ? elements_of(*set, parts) : set->whole(),
                              [set](const group_box& box) { return set->of(box); }, set.get())
                        : inspect(*set, parts, to_all);
  memory_.weigh(set->is_regular() ? set->whole().sections().size() : set->whole().count());
  return memory_.distributions[key] = std::move(made);
}

launch_planning::distribution_ptr launch_planning::inspect(const access_set& set, const cut& parts,
                                                           bool to_all) {
  int levels = 0;
  for (const int index : set.accesses())
    levels = std::max(levels, analysis_.function().accesses[index].indirection);
  read_indices(parts, levels);

  std::vector<inspection::index_list> lists;
  stray_notes strays;
  lists.reserve(job_.local.size());
  const std::optional<int64_t> least_harmless = least_harmless_index(set.first_access());
  for (std::size_t i = 0; i < job_.local.size(); ++i) {
    const group_box part = parts.part_of(job_.local[i]);
    lists.push_back(
        {job_.local[i], job_.local[i], set.inspect(part, indices_[i].contents, strays)});
    if (least_harmless && strays.least_dropped < *least_harmless)
      sure_->check_bounds(request_.buffers[set.first_access().parameter], part, indices_[i]);
  }
  for (const auto& [index, stray] : strays.by_access) {
    // An inferred clause may lack the test by which the kernel skips such an index.
    if (job_[request_.kernel].standing_of(stray.parameter).is_inferred()) continue;
    job_.strayed.emplace(request_.kernel, index);
    others_.warn(stray.where, warning_of(stray, job_[request_.kernel]));
  }
  if (to_all) lists = others_.publish(lists);
  regions_by_worker listed;
  regions::region whole = to_all ? regions::region() : set.whole();
  for (inspection::index_list& next : lists) {
    if (to_all) whole |= next.elements;
    listed[next.from] = std::move(next.elements);
  }
  return std::make_shared<listed_distribution>(std::move(listed), std::move(whole), to_all);
}

/// Which elements of an index buffer are read may depend on another, so they come level by level.
void launch_planning::read_indices(const cut& parts, int levels) {
  if (indices_cut_ != parts.signature()) {
    indices_cut_ = parts.signature();
    indices_.assign(job_.local.size(), {});
    index_levels_ = 0;
  }
  const std::vector<clauses::access>& accesses = analysis_.function().accesses;
  for (; index_levels_ < levels; ++index_levels_) {
    for (int parameter = 0; parameter < std::ssize(request_.buffers); ++parameter) {
      std::vector<int> reads;
      bool has_new_reads = false;
      for (int i = 0; i < std::ssize(accesses); ++i) {
        if (!accesses[i].implied || accesses[i].parameter != parameter ||
            accesses[i].indirection > index_levels_)
          continue;
        reads.push_back(i);
        has_new_reads = has_new_reads || accesses[i].indirection == index_levels_;
      }
      if (!has_new_reads) continue;

      const distribution_ptr needs = distribution_of(analysis_.set_of(std::move(reads)), parts);
      step_writer bringing(job_, memory_, others_);
      job_.workers->size() == 1
          ? bringing.hold_whole(request_.buffers[parameter], worker_id{0}, false)
          : bringing.read(request_.buffers[parameter], needs);
      std::vector<regions::region> wanted;
      wanted.reserve(job_.local.size());
      for (const worker_id worker : job_.local) wanted.push_back(needs->of(worker));
      std::vector<clauses::index_contents> contents =
          others_.read_indices(bringing.finish(), request_.buffers[parameter], wanted);
      for (std::size_t i = 0; i < contents.size(); ++i) {
        indices_[i].contents[parameter] = std::move(contents[i]);
        indices_[i].elements[parameter] = std::move(wanted[i]);
      }
      can_replay_ = false;
    }
  }
}

} // namespace dcl::planner

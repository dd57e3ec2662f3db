#include "compiler/infer/meta_function.hpp"

#include "compiler/infer/buffer_uses.hpp"
#include "compiler/infer/conditions.hpp"

namespace dcl::infer {
namespace {

/// Lanes that share out a group's work are best described together.
per best_unit(const std::vector<situation>& all, const launches& kernel) {
  const auto any = [&](auto test) {
    return std::ranges::any_of(all, [&](const situation& one) { return one.index && test(one); });
  };
  const auto has = [&](kind wanted) {
    return any([&](const situation& one) { return one.index->has(kinds(wanted)); });
  };
  const bool lanes_bound_loops = any([](const situation& one) {
    return one.index->has(kinds(kind::counter)) &&
           std::ranges::any_of(one.known.facts(), [](const poly& guard) {
             return guard.has(kinds(kind::local_id)) && guard.has(kinds(kind::counter));
           });
  });
  const bool offsets_are_fixed = std::ranges::all_of(
      kernel.dimensions, [](const launch_dimension& d) { return d.offset.is_constant(); });
  const bool suits_groups =
      has(kind::local_id) || lanes_bound_loops || (has(kind::group_id) && !has(kind::item_id));
  return suits_groups && !has(kind::element) && kernel.has_groups && offsets_are_fixed ? per::group
                                                                                       : per::item;
}

/// Whether two groups are likely to name one element.
bool is_shared(const clause& one) {
  const clause unguarded{"", 0, one.indices, {}, one.loops};
  return !one.note.empty() || one.has(kinds(kind::element)) ||
         !unguarded.has(kinds(kind::item_id, kind::group_id)) ||
         std::ranges::any_of(one.indices, [](const index_range& range) {
           return range.first && range.first->has(kinds(kind::remainder, kind::quotient));
         });
}

bool depends_on_arguments(const poly& value) {
  return std::ranges::any_of(value.all_atoms(), [](const atom* one) {
    return one->is == kind::named && !one->name.ends_with(')');
  });
}

} // namespace

inferred_function infer_function(const kernel_summary& summary, launches& kernel,
                                 std::optional<per> unit) {
  const std::vector<kernel_parameter>& parameters = kernel.kernel.parameters;
  inferred_function made;
  made.assumed.resize(parameters.size());
  const std::vector<buffer_use> uses = uses_of_buffers(summary, kernel);
  for (std::size_t p = 0; p < parameters.size(); ++p)
    made.widest_words.push_back(plain_word_for(summary, p));
  std::vector<situation> situations;
  const std::vector<access> distinct = with_arms_joined(summary.accesses);
  for (const access& touched : distinct) {
    for (situation& one : situations_of(touched, summary, kernel, made.assumed))
      situations.push_back(std::move(one));
  }
  made.unit = unit ? *unit : best_unit(situations, kernel);

  slicer slices(summary, made.unit);
  std::set<std::size_t> scattered;
  for (situation& one : situations) {
    const std::size_t alias = kernel.buffers[one.parameter].alias;
    const clause& added = made.clauses.emplace_back(
        slices.slice(std::move(one), uses[alias].only(access::act::store)));
    if (uses[alias].is_flagged() && is_shared(added)) scattered.insert(alias);
  }
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    if (made.widest_words[p].empty()) continue;
    const buffer_use& use = uses[kernel.buffers[p].alias];
    if (made.why_whole.empty()) made.why_whole = use.why_groups_may_talk(parameters[p].name, false);
    if (use.is_reduced() || scattered.contains(kernel.buffers[p].alias)) {
      made.widest_words[p] =
          use.is_reduced() ? reduction_word(*use.accesses[0]->combined) : "scatters";
      for (clause& one : made.clauses) {
        if (one.parameter == p) one.word = made.widest_words[p];
      }
    }
    tidy_assumptions(made.assumed[p], summary, kernel);
    // With arguments that wrap round, the kernel may skip what the clause names.
    const bool is_in_doubt = std::ranges::any_of(made.assumed[p], depends_on_arguments);
    for (clause& one : made.clauses) {
      if (is_in_doubt && one.parameter == p && one.word == "overwrites") one.word = "writes";
    }
  }
  merge_clauses(made.clauses, kernel);
  return made;
}

inferred_function widest_function(const kernel_summary& summary, const launches& kernel) {
  const std::vector<kernel_parameter>& parameters = kernel.kernel.parameters;
  const std::vector<buffer_use> uses = uses_of_buffers(summary, kernel);
  inferred_function made;
  made.assumed.resize(parameters.size());
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    std::string& word = made.widest_words.emplace_back(plain_word_for(summary, p));
    if (word.empty()) continue;
    const buffer_use& use = uses[kernel.buffers[p].alias];
    if (made.why_whole.empty()) made.why_whole = use.why_groups_may_talk(parameters[p].name, false);
    if (use.is_reduced()) word = reduction_word(*use.accesses[0]->combined);
    made.clauses.push_back(
        {.word = word, .parameter = p, .note = "the kernel is too large to analyse"});
  }
  return made;
}

} // namespace dcl::infer

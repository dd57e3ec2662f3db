#include "compiler/infer/meta_function.hpp"

#include <fmt/format.h>

#include "compiler/infer/conditions.hpp"
#include "core/errors.hpp"

namespace dcl::infer {
namespace {

using act = access::act;

std::string at_line(const access& touched) {
  return touched.line.empty() ? "" : " at " + touched.line;
}

/// What the accesses to one buffer allow, through whichever pointers.
struct buffer_use {
  std::vector<const access*> accesses;
  /// Whether every access is to whole scalars of the buffer, or for stores whole elements.
  bool is_aligned = true;

  [[nodiscard]] bool only(act does) const {
    return std::ranges::all_of(accesses, [&](const access* one) { return one->does == does; });
  }

  [[nodiscard]] bool is_reduced() const {
    return is_aligned && std::ranges::all_of(accesses, [&](const access* one) {
             return one->combined && one->combined == accesses[0]->combined;
           });
  }

  [[nodiscard]] bool is_flagged() const {
    return is_aligned && std::ranges::all_of(accesses, [&](const access* one) {
             return one->uniform_value && one->uniform_value == accesses[0]->uniform_value;
           });
  }
};

bool suits(const access& touched, const std::optional<type>& element) {
  if (!element) return false;
  if (!touched.combined) return touched.bytes == element->bytes;
  const scalar held = element->component;
  const bool is_ordered = touched.combined == reduction::min || touched.combined == reduction::max;
  return element->fields.empty() && (is_ordered || is_real(held) || is_real(touched.operand)
                                         ? held == touched.operand
                                         : bytes_of(held) == bytes_of(touched.operand));
}

std::string why_whole(const buffer_use& use, const std::string& pointer) {
  for (const access* one : use.accesses) {
    if (one->does == act::atomic && !use.is_reduced())
      return fmt::format("its groups may talk through the atomic on '{}'{}", pointer,
                         at_line(*one));
    if (one->does == act::load && one->is_volatile && !use.only(act::load))
      return fmt::format("its groups may talk through the volatile '{}'{}", pointer, at_line(*one));
  }
  return "";
}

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

std::string reduction_word(reduction combined) {
  static const std::map<reduction, const char*> signs{
      {reduction::add, "+"},     {reduction::min, "min"},  {reduction::max, "max"},
      {reduction::bit_and, "&"}, {reduction::bit_or, "|"}, {reduction::bit_xor, "^"}};
  return fmt::format("reduces({})", signs.at(combined));
}

/// The two arms of an `if` often make the same access, which then needs neither's condition.
std::vector<access> with_arms_joined(const std::vector<access>& all) {
  std::vector<access> joined;
  for (const access& next : all) {
    const auto absorbs = [&](std::size_t i) {
      access& kept = joined[i];
      if (kept.does != next.does || kept.address != next.address || kept.bytes != next.bytes ||
          kept.loop != next.loop || kept.parameters != next.parameters)
        return false;
      const std::vector<poly> either =
          conjuncts(any_of({all_of(kept.guards), all_of(next.guards)}));
      if (!std::ranges::all_of(either, [&](const poly& one) { return holds(kept.guards, one); }))
        return false;
      std::erase_if(kept.guards, [&](const poly& one) { return !holds(either, one); });
      return true;
    };
    std::size_t tried = 0;
    while (tried < joined.size() && !absorbs(tried)) ++tried;
    if (tried == joined.size()) joined.push_back(next);
  }
  return joined;
}

bool depends_on_arguments(const poly& value) {
  return std::ranges::any_of(value.all_atoms(), [](const atom* one) {
    return one->is == kind::named && !one->name.ends_with(')');
  });
}

/// One condition may make another needless.
void tidy(std::vector<poly>& assumed, const kernel_summary& summary, launches& kernel) {
  scope anywhere(kernel);
  for (const poly& divisor : summary.divisors) anywhere.add(truth(divisor));
  std::ranges::stable_sort(assumed, {}, &poly::size);
  for (std::size_t i = assumed.size(); i-- > 0;) {
    std::vector<poly> others = assumed;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
    if (anywhere.with(all_of(others)).proves(assumed[i])) assumed = std::move(others);
  }
  for (poly& condition : assumed) condition = without_errors(condition, anywhere, anywhere);
}

} // namespace

inferred_function infer_function(const kernel_summary& summary, launches& kernel,
                                 std::optional<per> unit) {
  const std::vector<kernel_parameter>& parameters = kernel.kernel.parameters;
  inferred_function made;
  made.assumed.resize(parameters.size());
  made.widest_words.resize(parameters.size());
  std::vector<buffer_use> uses(parameters.size());
  std::vector<situation> situations;
  for (const access& touched : summary.accesses) {
    for (const std::size_t p : touched.parameters) {
      if (touched.does != act::load && parameters[p].read_only)
        throw input_error(
            fmt::format("it may write through '{}', which is const", parameters[p].name));
      buffer_use& use = uses[kernel.buffers[p].alias];
      use.accesses.push_back(&touched);
      use.is_aligned = use.is_aligned && suits(touched, kernel.buffers[p].element);
      if (made.widest_words[p] != "writes")
        made.widest_words[p] = touched.does == act::load ? "reads" : "writes";
    }
  }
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
    const clause& added =
        made.clauses.emplace_back(slices.slice(std::move(one), uses[alias].only(act::store)));
    if (uses[alias].is_flagged() && is_shared(added)) scattered.insert(alias);
  }
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    if (made.widest_words[p].empty()) continue;
    const buffer_use& use = uses[kernel.buffers[p].alias];
    if (made.why_whole.empty()) made.why_whole = why_whole(use, parameters[p].name);
    if (use.is_reduced() || scattered.contains(kernel.buffers[p].alias)) {
      made.widest_words[p] =
          use.is_reduced() ? reduction_word(*use.accesses[0]->combined) : "scatters";
      for (clause& one : made.clauses) {
        if (one.parameter == p) one.word = made.widest_words[p];
      }
    }
    tidy(made.assumed[p], summary, kernel);
    // With arguments that wrap round, the kernel may skip what the clause names.
    const bool is_in_doubt = std::ranges::any_of(made.assumed[p], depends_on_arguments);
    for (clause& one : made.clauses) {
      if (is_in_doubt && one.parameter == p && one.word == "overwrites") one.word = "writes";
    }
  }
  merge_clauses(made.clauses, kernel);
  return made;
}

} // namespace dcl::infer

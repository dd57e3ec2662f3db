#include "compiler/infer/scope.hpp"

#include <utility>

namespace dcl::infer {
namespace {

constexpr wide hash_scale = two_to(16);

bool has_large_scale(const poly& value) {
  return std::ranges::any_of(value.terms(), [](const term& one) {
    return !one.factors.empty() && magnitude(one.scale) >= hash_scale;
  });
}

bool is_curved(const poly& value) {
  return std::ranges::any_of(value.terms(), [](const term& one) {
    return std::ranges::count_if(one.factors, [](const atom* a) { return !poly(a).is_uniform(); }) >
           1;
  });
}

/// A sum of a few longs passes. A product of them does not.
bool may_overflow(const poly& value) {
  return value.range().reach() > two_to(has_large_scale(value) ? 63 : 66);
}

} // namespace

bool is_expressible(const poly& value, kind_set leaves) {
  return std::ranges::all_of(value.terms(), [&](const term& one) {
    return magnitude(one.scale) < two_to(62) &&
           std::ranges::all_of(one.factors,
                               [&](const atom* a) { return is_expressible(a, leaves); });
  });
}

bool is_expressible(const atom* one, kind_set leaves) {
  if (one->operands.empty()) return (leaves & kinds(one->is)) != 0;
  const poly& a = one->operands.front();
  const poly& b = one->operands.back();
  const bool scrambles = one->is >= kind::quotient && one->is <= kind::bit_xor;
  const bool mixes = one->is >= kind::bit_and && one->is <= kind::bit_xor;
  if (one->is == kind::element && (leaves & kinds(kind::element)) == 0) return false;
  if ((scrambles || one->is == kind::wrap) && (may_overflow(a) || may_overflow(b))) return false;
  if (one->is == kind::wrap && (std::abs(one->index) > 32 || has_large_scale(a))) return false;
  if (one->is == kind::remainder && !a.is_uniform() && has_large_scale(a)) return false;
  if (one->is == kind::remainder && is_curved(a)) return false;
  if (one->is >= kind::quotient && one->is <= kind::shift_right &&
      b.has(kinds(kind::item_id, kind::group_id)))
    return false;
  if (mixes && !a.is_uniform() && !b.is_uniform()) return false;
  // A condition's parts lose their order, so one may read an element that another rules out.
  if (one->is == kind::select && a.has(kinds(kind::element))) return false;
  if (one->is == kind::power && a.range().high > 62) return false;
  // A range that holds a hash of an element costs less than a list of them.
  if ((mixes || one->is == kind::remainder) && a.has(kinds(kind::element))) return false;
  return std::ranges::all_of(one->operands,
                             [&](const poly& operand) { return is_expressible(operand, leaves); });
}

void scope::add(const poly& condition) {
  for (const poly& part : conjuncts(condition)) add_once(facts_, part);
  forget_failures();
}

void scope::forget_failures() {
  std::erase_if(proved_, [](const auto& entry) { return !entry.second; });
}

scope scope::with(const poly& condition) const {
  scope inner = *this;
  inner.add(condition);
  return inner;
}

void scope::replace(const atom* old, const poly& value) {
  translated_.clear();
  proved_.clear();
  for (const poly& condition : std::exchange(facts_, {})) add(replaced(condition, old, value));
}

bool scope::proves(const poly& condition) {
  if (condition == 1 || holds(facts_, condition)) return true;
  if (const auto known = proved_.find(condition); known != proved_.end()) return known->second;
  if (condition.as(kind::all) != nullptr)
    return std::ranges::all_of(conjuncts(condition),
                               [&](const poly& part) { return proves(part); });
  translated_.resize(kernel_->cases.size());
  const poly doubt = opposite(condition);
  bool is_proved = true;
  for (std::size_t i = 0; i < translated_.size() && is_proved; ++i) {
    launch_case& launch = kernel_->cases[i];
    std::vector<fact>& own = translated_[i];
    while (own.size() < facts_.size())
      own.push_back(fact::of(launch.in_spec_terms(facts_[own.size()])));
    std::vector<fact> granted;
    for (std::size_t j = 0; assumed_ != nullptr && j < assumed_->size(); ++j)
      granted.push_back(fact::of(launch.in_spec_terms((*assumed_)[j])));
    std::vector<const fact*> known;
    for (const std::vector<fact>* list : {&own, &granted, &launch.facts}) {
      for (const fact& each : *list) known.push_back(&each);
    }
    is_proved = is_refuted(launch.in_spec_terms(doubt), known, kernel_->pool);
  }
  return proved_[condition] = is_proved;
}

bool scope::is_impossible() {
  std::vector<poly> varying = facts_;
  std::erase_if(varying, [](const poly& one) { return one.is_uniform() && one != 0; });
  return !varying.empty() && scope(*kernel_, assumed_).proves(opposite(all_of(facts_)));
}

bool scope::tentatively(const std::function<bool()>& attempt) {
  const std::size_t before = assumed_ != nullptr ? assumed_->size() : 0;
  if (attempt()) return true;
  if (assumed_ != nullptr && assumed_->size() > before) {
    assumed_->resize(before);
    proved_.clear();
  }
  return false;
}

bool scope::grants(const poly& low, const poly& high) {
  if (proves(at_most(low, high))) return true;
  return assumed_ != nullptr && tentatively([&] {
           std::optional<std::pair<wide, poly>> best;
           std::vector<poly> excesses;
           add_uppers(low - high, uniform_leaves, 0, excesses);
           for (const poly& excess : excesses) {
             const std::optional<wide> room = kernel_->least_typical(-excess);
             if (room && *room >= 0 && (!best || *room > best->first)) best = {*room, excess};
           }
           if (!best) return false;
           for (const poly& part : conjuncts(at_most(best->second, 0))) add_once(*assumed_, part);
           forget_failures();
           return true;
         });
}

int scope::sign_of(const poly& value) {
  if (proves(at_most(0, value))) return 1;
  if (proves(at_most(value, 0))) return -1;
  // The sign of a sum such as `16 - 2 * n` is not to be guessed.
  const auto is_known = [&](launch_case& launch) {
    return kernel_->typical(launch, value, false).has_value();
  };
  if (!value.is_uniform() || (value.terms().size() > 1 && value.offset() > 0 &&
                              !std::ranges::all_of(kernel_->cases, is_known)))
    return 0;
  return grants(0, value) ? 1 : grants(value, 0) ? -1 : 0;
}

} // namespace dcl::infer

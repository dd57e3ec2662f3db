#include "compiler/infer/prover.hpp"

#include <utility>

#include "compiler/infer/algebra.hpp"
#include "compiler/infer/linear.hpp"

namespace dcl::infer {
namespace {

constexpr int most_case_splits = 60;
constexpr std::size_t most_inequalities = 160;

/// A condition, and values that are at least 0. These do not go through the algebra, which would
/// simplify an operation's own definition away.
struct alternative {
  poly condition;
  std::vector<poly> inequalities{};
};
using disjunction = std::vector<alternative>;

/// One of these holds for the atom.
disjunction definition_of(const atom* one) {
  const poly it = one;
  const poly& a = one->operands.front();
  const poly& b = one->operands.back();
  const poly positive = less(0, b);
  switch (one->is) {
    case kind::minimum: return {{1, {it - a, a - it, b - it}}, {1, {it - b, b - it, a - it}}};
    case kind::maximum: return {{1, {it - a, a - it, it - b}}, {1, {it - b, b - it, it - a}}};
    case kind::select:
      return {{a, {it - one->operands[1], one->operands[1] - it}}, {opposite(a), {it - b, b - it}}};
    case kind::quotient:
    case kind::remainder: {
      const poly quotient = make(kind::quotient, {a, b});
      const poly rest = one->is == kind::remainder ? it : a - b * quotient;
      const poly gap = a - b * quotient - rest;
      return {{all_of({positive, at_most(0, a)}),
               {gap, -gap, rest, b - 1 - rest, quotient, a - quotient, a - rest}},
              {all_of({positive, less(a, 0)}), {gap, -gap, -rest, b - 1 + rest, -quotient}},
              {opposite(positive)}};
    }
    case kind::ceil_quotient:
      return {{positive, {b * it - a, a + b - 1 - b * it}}, {opposite(positive)}};
    case kind::shift_right: {
      const poly step = make(kind::power, {b});
      return {{1, {a - step * it, step * it + step - 1 - a}}};
    }
    case kind::bit_and:
      if (b.is_constant() && b.offset() > 0 && (b.offset() & (b.offset() + 1)) == 0) {
        const poly gap = a - make(kind::bit_and, {a, -b - 1}) - it;
        return {{1, {gap, -gap}}};
      }
      return {{at_most(0, minimum(a, b)), {it, a - it, b - it}},
              {all_of({at_most(0, a), less(b, 0)}), {it, a - it}},
              {all_of({at_most(0, b), less(a, 0)}), {it, b - it}},
              {less(maximum(a, b), 0)}};
    case kind::bit_or:
    case kind::bit_xor:
      return {{at_most(0, minimum(a, b)), {it, a + b - it, it - a + b, it + a - b}},
              {less(minimum(a, b), 0)}};
    default: return {{1}};
  }
}

/// The facts of one case. It is copied where the proof splits.
class proof_case {
public:
  proof_case(const std::vector<const fact*>& facts, atom_pool& pool, int& cases_left)
      : unused_(facts), pool_(&pool), cases_left_(&cases_left) {}

  void assume(const alternative& chosen) {
    for (const poly& inequality : chosen.inequalities) add_inequality(inequality);
    const atom* test = chosen.condition.as_atom();
    if (test == nullptr) return add_inequality(chosen.condition - 1);
    const poly& value = test->operands[0];
    disjunction choices;
    if (test->is == kind::at_least_zero) return add_inequality(value);
    if (test->is == kind::zero) return assume({1, {value, -value}});
    if (test->is == kind::nonzero) choices = {{less(0, value)}, {less(value, 0)}};
    for (const poly& part : test->operands) {
      if (test->is == kind::all) assume({part});
      if (test->is == kind::any) choices.push_back({part});
    }
    if (test->is != kind::all) add_choice(std::move(choices));
    for (const atom* inner : value.atoms()) {
      if (test->is == kind::nonzero) meet(inner);
    }
  }

  bool is_impossible() {
    if (--*cases_left_ < 0) return false;
    take_up_facts();
    if (are_contradictory(inequalities_, *pool_)) return true;
    if (choices_.empty()) return products_contradict();
    const disjunction choices = std::move(choices_.front());
    choices_.erase(choices_.begin());
    return std::ranges::all_of(choices, [&](const alternative& chosen) {
      proof_case part = *this;
      part.choices_.clear();
      part.assume(chosen);
      part.take_up_facts();
      part.choices_.insert(part.choices_.end(), choices_.begin(), choices_.end());
      return part.is_impossible();
    });
  }

private:
  void add_inequality(const poly& value) {
    if (value.is_constant() && value.offset() >= 0) return;
    if (inequalities_.size() < most_inequalities) add_once(inequalities_, value);
    for (const atom* one : value.atoms()) meet(one);
  }

  void meet(const atom* one) { add_once(met_, one); }

  void add_choice(disjunction choices) {
    std::erase_if(choices, [](const alternative& one) { return one.condition == 0; });
    if (choices.size() == 1) return assume(choices[0]);
    // What all alternatives share needs no split.
    for (std::size_t i = 0; !choices.empty() && i < choices[0].inequalities.size(); ++i) {
      const poly& shared = choices[0].inequalities[i];
      const auto has_it = [&](const alternative& one) { return holds(one.inequalities, shared); };
      if (std::ranges::all_of(choices, has_it)) add_inequality(shared);
    }
    choices_.push_back(std::move(choices));
  }

  /// Breadth first, so that the choices nearest to the claim are split first.
  void take_up_facts() {
    for (; followed_ < met_.size(); ++followed_) {
      const atom* one = met_[followed_];
      if (!one->operands.empty()) add_choice(definition_of(one));
      std::vector<const fact*> left;
      for (const fact* next : std::exchange(unused_, {}))
        holds(next->triggers, one) ? assume({next->condition}) : left.push_back(next);
      unused_ = std::move(left);
    }
  }

  /// Multiplies inequalities by the factors that they are missing, where those have a known sign.
  bool products_contradict() {
    std::vector<atom_list> products;
    for (const poly& inequality : inequalities_) {
      for (const term& one : inequality.terms()) {
        if (one.factors.size() > 1) add_once(products, one.factors);
      }
    }
    std::map<const atom*, wide> least;
    const auto least_of = [&](const atom* factor) {
      const auto [known, is_new] = least.try_emplace(factor, std::max<wide>(factor->range.low, -1));
      for (bool rises = is_new; rises && known->second < 1; known->second += rises ? 1 : 0) {
        inequalities_.push_back(poly::constant(known->second) - factor);
        rises = are_contradictory(inequalities_, *pool_);
        inequalities_.pop_back();
      }
      return known->second;
    };
    std::vector<poly> more = inequalities_;
    for (const atom_list& factors : products) {
      for (const atom* factor : factors) {
        const poly rest = poly(std::vector<term>{{factors, 1}}).split(factor).first;
        if (std::ranges::any_of(rest.atoms(), [&](const atom* a) { return least_of(a) < 0; }))
          continue;
        const poly spare =
            rest - map_atoms(rest, [&](const atom* a) { return poly::constant(least_of(a)); });
        add_once(more, spare);
        if (least_of(factor) >= 0)
          add_once(more, (factor - poly::constant(least_of(factor))) * spare);
        for (const poly& inequality : inequalities_) {
          const poly scale = inequality.split(factor).first;
          if (scale.is_constant() && scale != 0 && inequality.range().reach() < two_to(64) &&
              more.size() < most_inequalities)
            add_once(more, inequality * spare);
        }
      }
    }
    return more.size() > inequalities_.size() && are_contradictory(more, *pool_);
  }

  std::vector<poly> inequalities_;
  std::vector<disjunction> choices_;
  atom_list met_;
  std::size_t followed_ = 0;
  std::vector<const fact*> unused_;
  atom_pool* pool_;
  int* cases_left_;
};

} // namespace

bool is_refuted(const poly& claim, const std::vector<const fact*>& facts, atom_pool& pool) {
  if (claim == 0) return true;
  int cases_left = most_case_splits;
  proof_case whole(facts, pool, cases_left);
  whole.assume({claim});
  for (const fact* known : facts) {
    if (known->condition == 0) return true;
  }
  return whole.is_impossible();
}

} // namespace dcl::infer

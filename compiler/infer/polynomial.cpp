#include "compiler/infer/polynomial.hpp"

namespace dcl::infer {
namespace {

constexpr std::size_t most_work = 40'000'000;
constexpr std::size_t work_of_atom = 100;
constexpr std::size_t most_terms = 4096;

bool is_older(const atom* a, const atom* b) { return a->age < b->age; }

/// By degree first, so that multiplying by a term keeps the order.
bool precedes(const atom_list& a, const atom_list& b) {
  if (a.size() != b.size()) return a.size() < b.size();
  return std::ranges::lexicographical_compare(a, b, is_older);
}

wide checked(bool overflows, wide value) {
  if (overflows || magnitude(value) >= endless) throw too_complex{};
  return value;
}

wide saturated_product(wide a, wide b) {
  wide product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return (a < 0) == (b < 0) ? endless : -endless;
  return std::clamp(product, -endless, endless);
}

} // namespace

wide floor_divide(wide a, wide b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

wide common_divisor(wide a, wide b) { return b == 0 ? magnitude(a) : common_divisor(b, a % b); }

interval interval::of_type(int bits, bool is_signed) {
  if (is_signed) return {-two_to(bits - 1), two_to(bits - 1) - 1};
  return {0, two_to(bits) - 1};
}

interval operator*(interval a, interval b) {
  const auto [low, high] =
      std::minmax({saturated_product(a.low, b.low), saturated_product(a.low, b.high),
                   saturated_product(a.high, b.low), saturated_product(a.high, b.high)});
  return {low, high};
}

interval hull(interval a, interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

poly::poly(std::vector<term> terms) {
  std::ranges::sort(terms, precedes, &term::factors);
  for (term& next : terms) {
    if (!terms_.empty() && terms_.back().factors == next.factors) {
      terms_.back().scale = checked(false, terms_.back().scale + next.scale);
    } else {
      terms_.push_back(std::move(next));
    }
  }
  std::erase_if(terms_, [](const term& one) { return one.scale == 0; });
}

poly poly::constant(wide value) { return poly(std::vector<term>{{{}, checked(false, value)}}); }

bool poly::is_constant() const { return terms_.empty() || terms_.back().factors.empty(); }

wide poly::offset() const {
  return !terms_.empty() && terms_[0].factors.empty() ? terms_[0].scale : 0;
}

const atom* poly::as_atom() const {
  const bool is_one = terms_.size() == 1 && terms_[0].scale == 1 && terms_[0].factors.size() == 1;
  return is_one ? terms_[0].factors[0] : nullptr;
}

const atom* poly::as(kind wanted) const {
  const atom* one = as_atom();
  return one != nullptr && one->is == wanted ? one : nullptr;
}

atom_list poly::atoms() const {
  atom_list all;
  for (const term& one : terms_) {
    for (const atom* factor : one.factors) add_once(all, factor);
  }
  std::ranges::sort(all, is_older);
  return all;
}

atom_list poly::all_atoms() const {
  atom_list all = atoms();
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const poly& operand : all[i]->operands) {
      for (const atom* inner : operand.atoms()) add_once(all, inner);
    }
  }
  std::ranges::sort(all, is_older);
  return all;
}

bool poly::has(kind_set wanted) const {
  return std::ranges::any_of(terms_, [&](const term& one) {
    return std::ranges::any_of(one.factors, [&](const atom* a) { return a->contents & wanted; });
  });
}

bool poly::mentions(const atom* wanted) const {
  return has(kinds(wanted->is)) && holds(all_atoms(), wanted);
}

interval poly::range() const {
  interval sum{0, 0};
  for (const term& one : terms_) {
    interval product{one.scale, one.scale};
    for (const atom* factor : one.factors) product = product * factor->range;
    sum.low = sum.low == -endless || product.low == -endless
                  ? -endless
                  : std::clamp(sum.low + product.low, -endless, endless);
    sum.high = sum.high == endless || product.high == endless
                   ? endless
                   : std::clamp(sum.high + product.high, -endless, endless);
  }
  return sum;
}

std::size_t poly::size() const {
  std::size_t size = terms_.size();
  for (const term& one : terms_) {
    for (const atom* factor : one.factors) size += factor->size;
  }
  return size;
}

std::pair<poly, poly> poly::split(const atom* factor) const { return divided(factor); }

std::pair<poly, poly> poly::divided(const poly& divisor) const {
  const term& lead = divisor.terms_.back();
  poly quotient;
  poly rest;
  for (poly left = *this; !left.terms_.empty();) {
    const term top = left.terms_.back();
    term part{{}, top.scale / lead.scale};
    if (part.scale != 0 && std::ranges::includes(top.factors, lead.factors, is_older)) {
      std::ranges::set_difference(top.factors, lead.factors, std::back_inserter(part.factors),
                                  is_older);
      const poly step(std::vector{part});
      quotient = quotient + step;
      left = left - step * divisor;
    } else {
      rest.terms_.insert(rest.terms_.begin(), top);
      left.terms_.pop_back();
    }
  }
  return {quotient, rest};
}

std::optional<poly> poly::exactly_divided(const poly& divisor) const {
  if (divisor == 0) return std::nullopt;
  auto [quotient, rest] = divided(divisor);
  return rest == 0 ? std::optional(std::move(quotient)) : std::nullopt;
}

poly operator+(const poly& a, const poly& b) {
  std::vector<term> terms = a.terms_;
  terms.insert(terms.end(), b.terms_.begin(), b.terms_.end());
  return poly(std::move(terms));
}

poly operator*(const poly& a, const poly& b) {
  if (a.terms_.size() * b.terms_.size() > most_terms) throw too_complex{};
  std::vector<term> terms;
  for (const term& left : a.terms_) {
    for (const term& right : b.terms_) {
      term& product = terms.emplace_back();
      std::ranges::merge(left.factors, right.factors, std::back_inserter(product.factors),
                         is_older);
      const bool overflows = __builtin_mul_overflow(left.scale, right.scale, &product.scale);
      checked(overflows, product.scale);
    }
  }
  return poly(std::move(terms));
}

bool operator<(const poly& a, const poly& b) {
  return std::ranges::lexicographical_compare(a.terms_, b.terms_, [](const term& x, const term& y) {
    return x.factors == y.factors ? x.scale < y.scale : precedes(x.factors, y.factors);
  });
}

const atom* atom_pool::add(atom made) {
  const atom** known = nullptr;
  if (!made.operands.empty()) {
    known = &operations_[{made.is, made.index, made.operands}];
    if (*known != nullptr) return *known;
  }
  spend(work_of_atom);
  made.age = atoms_.size();
  made.pool = this;
  made.contents = kinds(made.is);
  for (const poly& operand : made.operands) {
    made.size = std::min(made.size + operand.size(), most_work);
    for (const atom* inner : operand.atoms()) made.contents |= inner->contents;
  }
  const atom* added = &atoms_.emplace_back(std::move(made));
  if (known != nullptr) *known = added;
  return added;
}

void atom_pool::spend(std::size_t work) {
  spent_ += work;
  if (spent_ > most_work) throw too_complex{};
}

} // namespace dcl::infer

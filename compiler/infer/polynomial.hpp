// Integers and conditions as polynomials over atoms, in exact arithmetic.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace dcl::infer {

__extension__ using wide = __int128;

constexpr wide two_to(int bits) { return wide{1} << bits; }
constexpr wide magnitude(wide value) { return value < 0 ? -value : value; }
wide floor_divide(wide a, wide b);
wide common_divisor(wide a, wide b);

/// An end that reaches `endless` stands for no bound.
constexpr wide endless = two_to(100);

struct interval {
  wide low = -endless;
  wide high = endless;

  static interval of_type(int bits, bool is_signed);
  [[nodiscard]] bool within(interval outer) const { return low >= outer.low && high <= outer.high; }
  [[nodiscard]] wide reach() const { return std::max(magnitude(low), magnitude(high)); }
};

interval operator*(interval a, interval b);
interval hull(interval a, interval b);

/// A number has outgrown 128 bits, or the work its budget.
struct too_complex {};

enum class kind : std::uint8_t {
  // Leaves that all work-items of a launch agree on.
  named,   ///< An argument or a size, which a meta-function knows as `name`.
  setting, ///< A value that only the spec knows.
  address, ///< Of the buffer for parameter `index`, or with -1 of other memory.
  // Leaves that vary. The ids are of dimension `index`.
  item_id,
  group_id,
  local_id,
  counter, ///< The passes that loop `index` has finished, or with -1 a place within one access.
  unknown, ///< It may differ in each pass of loop `index`, if that is not -1.
  stepper, ///< The variable of a meta-function's `for`.
  // Operations.
  element, ///< Of the buffer for parameter `index`, which the launch does not change.
  lookup,  ///< The first operand picks one of the others.
  quotient,
  remainder,
  ceil_quotient,
  shift_right,
  power, ///< Of two.
  bit_and,
  bit_or,
  bit_xor,
  minimum,
  maximum,
  select,
  wrap, ///< The low `index` bits, or with a sign the low `-index` bits.
  // Conditions, which are 0 or 1. They are operands only of each other and of `select`.
  at_least_zero,
  zero,
  nonzero,
  all,
  any
};

using kind_set = std::uint32_t;
template <typename... Kinds>
constexpr kind_set kinds(Kinds... each) {
  return ((kind_set{1} << static_cast<unsigned>(each)) | ...);
}
constexpr kind_set varying_kinds = kinds(kind::item_id, kind::group_id, kind::local_id,
                                         kind::counter, kind::unknown, kind::stepper);

struct atom;
using atom_list = std::vector<const atom*>;

struct term {
  /// Oldest first.
  atom_list factors;
  wide scale = 0;
  friend bool operator==(const term&, const term&) = default;
};

class poly {
public:
  poly() = default;
  template <std::integral Integer>
  poly(Integer value) : poly(constant(value)) {}
  poly(const atom* one) : terms_{{{one}, 1}} {}
  explicit poly(std::vector<term> terms);
  static poly constant(wide value);

  [[nodiscard]] const std::vector<term>& terms() const { return terms_; }
  [[nodiscard]] bool is_constant() const;
  /// The term that has no factors.
  [[nodiscard]] wide offset() const;
  [[nodiscard]] poly without_offset() const { return *this - constant(offset()); }
  /// The atom, if it is just that.
  [[nodiscard]] const atom* as_atom() const;
  [[nodiscard]] const atom* as(kind wanted) const;
  /// The factors of its terms, oldest first.
  [[nodiscard]] atom_list atoms() const;
  /// With those inside them, which come first.
  [[nodiscard]] atom_list all_atoms() const;
  [[nodiscard]] bool has(kind_set wanted) const;
  [[nodiscard]] bool mentions(const atom* wanted) const;
  [[nodiscard]] bool is_uniform() const { return !has(varying_kinds); }
  [[nodiscard]] interval range() const;
  /// The number of terms and atoms that its text would have.
  [[nodiscard]] std::size_t size() const;
  /// `a` and `b` such that it is `a * factor + b`, where no term of `b` has that factor.
  [[nodiscard]] std::pair<poly, poly> split(const atom* factor) const;
  /// The same for a divisor that is not 0. Quotients of numbers are truncated.
  [[nodiscard]] std::pair<poly, poly> divided(const poly& divisor) const;
  [[nodiscard]] std::optional<poly> exactly_divided(const poly& divisor) const;

  friend poly operator+(const poly& a, const poly& b);
  friend poly operator*(const poly& a, const poly& b);
  friend poly operator-(const poly& a) { return a * -1; }
  friend poly operator-(const poly& a, const poly& b) { return a + -b; }
  friend bool operator==(const poly&, const poly&) = default;
  friend bool operator<(const poly& a, const poly& b);

private:
  std::vector<term> terms_;
};

class atom_pool;

struct atom {
  kind is = kind::unknown;
  int index = -1;
  std::vector<poly> operands{};
  interval range{};
  std::string name{};
  /// The pool fills in the rest. An atom is younger than those in its operands.
  std::size_t age = 0;
  kind_set contents = 0;
  std::size_t size = 1;
  atom_pool* pool = nullptr;
};

/// Owns atoms, and makes equal operations one object.
class atom_pool {
public:
  atom_pool() = default;
  atom_pool(const atom_pool&) = delete;
  atom_pool& operator=(const atom_pool&) = delete;

  /// A leaf is always new.
  const atom* add(atom made);
  /// Throws too_complex once the budget for one kernel is gone.
  void spend(std::size_t work);
  void renew_budget() { spent_ = 0; }

private:
  std::deque<atom> atoms_;
  std::map<std::tuple<kind, int, std::vector<poly>>, const atom*> operations_;
  std::size_t spent_ = 0;
};

template <typename List, typename Value>
bool holds(const List& list, const Value& value) {
  return std::find(list.begin(), list.end(), value) != list.end();
}

template <typename Value>
void add_once(std::vector<Value>& list, const Value& value) {
  if (!holds(list, value)) list.push_back(value);
}

} // namespace dcl::infer

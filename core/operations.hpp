// The language's operators and functions as values, for code that evaluates a tree of them.
#pragma once

#include <cstdint>

#include "dcl/plan/numbers.hpp"

namespace dcl {

/// `&&`, `||` and `?:` are not here: they choose which operands to evaluate.
enum class operation : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  remainder,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  min,
  max,
  ceil_div,
  round_up,
  pow,
  negate,
  bit_not,
  logical_not,
  abs,
  sqrt,
  exp,
  log,
  log2,
  sin,
  cos,
  floor,
  ceil
};

constexpr bool is_unary(operation applied) { return applied >= operation::negate; }

/// An integer and a real make two reals. An operation that only integers have must be given them.
number apply(operation applied, number a, number b = {});

} // namespace dcl

// The part of the parser that reads the operands of instructions, and the constants in them.
#pragma once

#include "compiler/ptx/data_type.hpp"
#include "compiler/ptx/lexer.hpp"
#include "compiler/ptx/syntax.hpp"

namespace dcl::ptx {

/// A constant expression. It gives an `integer`, a `single` or a `real`.
operand parse_constant(lexer& in);
std::uint64_t parse_integer(lexer& in);
/// One number, with no operators.
std::uint64_t parse_literal(lexer& in);
/// What follows a name, as in `+ 4`, or 0 if nothing does.
std::uint64_t parse_addend(lexer& in);
/// In a call, parentheses make a list.
operand parse_operand(lexer& in, bool is_in_call);

/// The bits of a constant as a value of a type, unless it cannot be one.
std::optional<std::uint64_t> bits_as(const operand& constant, data_type type);

} // namespace dcl::ptx

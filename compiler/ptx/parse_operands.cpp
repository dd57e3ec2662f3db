#include "compiler/ptx/parse_operands.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>

#include "compiler/ptx/limits.hpp"

namespace dcl::ptx {
namespace {

using form = operand::form;

operand constant(form kind, std::uint64_t bits) { return {kind, "", bits}; }

operand number_in(const token& written) {
  std::string_view digits = written.text;
  const auto read = [&](auto value, auto format) {
    const char* const last = digits.data() + digits.size();
    const auto [end, error] = std::from_chars(digits.data(), last, value, format);
    if (error != std::errc() || end != last)
      throw fault(written.where, "this is no number, or is out of range");
    return value;
  };
  const auto has_prefix = [&](char letter) {
    if (digits.size() < 2 || digits[0] != '0' || (digits[1] | ' ') != letter) return false;
    digits.remove_prefix(2);
    return true;
  };
  if (has_prefix('f')) return constant(form::single, read(std::uint32_t{}, 16));
  if (has_prefix('d')) return constant(form::real, read(std::uint64_t{}, 16));
  if (digits.ends_with('U')) digits.remove_suffix(1);
  if (has_prefix('x')) return constant(form::integer, read(std::uint64_t{}, 16));
  if (has_prefix('b')) return constant(form::integer, read(std::uint64_t{}, 2));
  if (digits.find_first_of(".eE") != std::string_view::npos) {
    return constant(form::real,
                    std::bit_cast<std::uint64_t>(read(double{}, std::chars_format::general)));
  }
  return constant(form::integer, read(std::uint64_t{}, digits.starts_with('0') ? 8 : 10));
}

/// Of PTX's operators, those whose result does not depend on whether an operand is signed.
class constant_reader {
public:
  explicit constant_reader(lexer& in) : in_(in) {}

  operand read(int least_precedence = 1) {
    operand left = read_term();
    while (precedence() >= least_precedence) {
      const int own = precedence();
      const token sign = in_.take();
      if (sign.text == "<") in_.expect("<");
      const operand right = read(own + 1);
      if (left.kind != form::integer || right.kind != form::integer)
        throw fault(sign.where, "arithmetic on real constants is not supported");
      left.bits = apply(sign.text[0], left.bits, right.bits);
    }
    return left;
  }

private:
  [[nodiscard]] int precedence() const {
    static const std::map<std::string_view, int> all{{"|", 1}, {"^", 2}, {"&", 3}, {"<", 4},
                                                     {"+", 5}, {"-", 5}, {"*", 6}};
    const auto found = all.find(in_.peek().text);
    return found == all.end() ? 0 : found->second;
  }

  static std::uint64_t apply(char sign, std::uint64_t a, std::uint64_t b) {
    switch (sign) {
      case '|': return a | b;
      case '^': return a ^ b;
      case '&': return a & b;
      case '<': return b < 64 ? a << b : 0;
      case '+': return a + b;
      case '-': return a - b;
      default: return a * b;
    }
  }

  operand read_term() {
    if (++depth_ > limit::nesting) {
      throw fault(in_.peek().where,
                  fmt::format("this constant is nested more than {} deep", limit::nesting));
    }
    operand term;
    if (in_.accept("(")) {
      term = read();
      in_.expect(")");
    } else if (in_.accept("+")) {
      term = read_term();
    } else if (in_.accept("-")) {
      term = read_term();
      const std::uint64_t sign = std::uint64_t{1} << (term.kind == form::single ? 31U : 63U);
      term.bits = term.kind == form::integer ? -term.bits : term.bits ^ sign;
    } else if (in_.accept("~")) {
      term = read_term();
      if (term.kind != form::integer) in_.refuse("an integer before this");
      term.bits = ~term.bits;
    } else if (in_.accept("WARP_SZ")) {
      term = constant(form::integer, 32);
    } else {
      term = number_in(in_.expect(token::form::number, "an operand"));
    }
    --depth_;
    return term;
  }

  lexer& in_;
  std::size_t depth_ = 0;
};

std::uint64_t integer_in(const operand& read, const position& where) {
  if (read.kind != form::integer) throw fault(where, "expected an integer");
  return read.bits;
}

operand parse_simple(lexer& in) {
  const bool is_negated = in.accept("!");
  if (!is_negated && (!in.is_at(token::form::word) || in.is_at("WARP_SZ")))
    return parse_constant(in);
  operand named{form::name, std::string(in.expect(token::form::word, "a predicate").text)};
  named.is_negated = is_negated;
  named.bits = parse_addend(in);
  return named;
}

operand parse_parts(lexer& in, form kind, std::string_view closer) {
  operand whole{kind};
  if (in.accept(closer)) return whole;
  do {
    whole.parts.push_back(parse_simple(in));
  } while (in.accept(","));
  in.expect(closer);
  return whole;
}

operand parse_address(lexer& in) {
  const position where = in.peek().where;
  operand address = parse_simple(in);
  if (address.kind != form::name) integer_in(address, where);
  address.kind = form::address;
  // A texture or a tensor has coordinates, which are kept only so that it can be refused by name.
  while (in.accept(","))
    address.parts.push_back(in.accept("{") ? parse_parts(in, form::vector, "}") : parse_simple(in));
  in.expect("]");
  return address;
}

} // namespace

operand parse_constant(lexer& in) { return constant_reader(in).read(); }

std::uint64_t parse_integer(lexer& in) {
  const position where = in.peek().where;
  return integer_in(parse_constant(in), where);
}

std::uint64_t parse_literal(lexer& in) {
  const token written = in.expect(token::form::number, "a number");
  return integer_in(number_in(written), written.where);
}

std::uint64_t parse_addend(lexer& in) {
  return in.is_at("+") || in.is_at("-") ? parse_integer(in) : 0;
}

operand parse_operand(lexer& in, bool is_in_call) {
  if (is_in_call && in.accept("(")) return parse_parts(in, form::list, ")");
  if (in.accept("[")) return parse_address(in);
  operand first = in.accept("{") ? parse_parts(in, form::vector, "}") : parse_simple(in);
  if (!in.accept("|")) return first;
  return {.kind = form::pair, .parts = {std::move(first), parse_simple(in)}};
}

std::optional<std::uint64_t> bits_as(const operand& constant, data_type type) {
  if (constant.kind == form::integer) {
    if (type == pred) return constant.bits != 0 ? 1 : 0;
    // Zero is the only integer that means the same as a value and as bits.
    if (!type.is_integral() && constant.bits != 0) return std::nullopt;
    return constant.bits & (~std::uint64_t{0} >> (64 - type.bits));
  }
  if (constant.kind != form::single && constant.kind != form::real) return std::nullopt;
  if (!type.is_real() && type.is != data_type::family::untyped) return std::nullopt;
  if (type.bits == (constant.kind == form::single ? 32 : 64)) return constant.bits;
  if (type.bits == 32)
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(constant.bits)));
  if (type != f64) return std::nullopt;
  return std::bit_cast<std::uint64_t>(
      static_cast<double>(std::bit_cast<float>(static_cast<std::uint32_t>(constant.bits))));
}

} // namespace dcl::ptx

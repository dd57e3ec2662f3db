#include "dsl/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/errors.hpp"
#include "dsl/limits.hpp"

namespace dcl::syntax {
namespace {

int precedence_of(const token& sign) {
  static const std::map<std::string, int> levels{
      {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5},  {"==", 6},
      {"!=", 6}, {"<", 7},  {"<=", 7}, {">", 7},  {">=", 7}, {"<<", 8},
      {">>", 8}, {"+", 9},  {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
  return levels.at(sign.text);
}

/// Joins operands from `next` on, for as long as the operators bind at least as tightly as `least`.
expression climb(operator_chain& chain, std::size_t& next, int least) {
  expression left = std::move(chain.operands[next]);
  while (next < chain.operators.size() && precedence_of(chain.operators[next]) >= least) {
    const token& sign = chain.operators[next++];
    expression joined{form::binary, left.where, sign.text, {}, {}};
    add_operand(joined, std::move(left));
    add_operand(joined, climb(chain, next, precedence_of(sign) + 1));
    left = std::move(joined);
  }
  return left;
}

} // namespace

void add_operand(expression& to, expression operand) {
  to.height = std::max(to.height, operand.height + 1);
  if (to.height > limit::expression_height) {
    throw input_error(fmt::format("this expression chains more than {} operators; name parts of "
                                  "it with 'let'",
                                  limit::expression_height),
                      to.where);
  }
  to.operands.push_back(std::move(operand));
}

expression by_precedence(operator_chain chain) {
  std::size_t next = 0;
  return climb(chain, next, 0);
}

bool is_selection(const expression& written) {
  return written.kind == form::member || written.kind == form::subscript;
}

std::string path_of(const expression& written) {
  if (written.kind == form::name) return written.text;
  const std::string outer = is_selection(written) ? path_of(written.operands[0]) : "";
  if (outer.empty()) return "";
  if (written.kind == form::member) return outer + "." + written.text;
  if (written.operands.size() != 2 || written.operands[1].kind != form::literal) return "";
  return fmt::format("{}[{}]", outer, format(written.operands[1].value));
}

} // namespace dcl::syntax

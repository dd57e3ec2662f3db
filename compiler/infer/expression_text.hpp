// A printer of polynomials as expressions of the language, for inferred clauses.
#pragma once

#include "compiler/infer/clause.hpp"

namespace dcl::infer {

class expression_writer {
public:
  /// How tightly an expression binds.
  enum class level : std::uint8_t { loose, either, both, comparison, sum, product, primary };

  /// In parentheses if it binds less tightly than `least`.
  std::string text(const poly& value, level least = level::loose);
  std::string text(const index_range& range);

  /// Of ids and loops' variables.
  std::map<const atom*, std::string> names;
  /// By their entries.
  std::map<std::vector<poly>, std::string> tables;
  /// Parts of sums that a `let` has named.
  std::vector<std::pair<poly, std::string>> constants;

private:
  struct code {
    std::string text;
    level binds = level::primary;
  };

  static std::string bound(const code& written, level least);
  code write(const poly& value);
  code write_atom(const atom* one);
  code write_comparison(const atom* test);
  code write_term(const term& one);
  std::string arguments(const std::vector<poly>& values);
};

} // namespace dcl::infer

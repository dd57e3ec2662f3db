// A meta-function that the spec gives, as polynomials, for witnesses and proofs.
#pragma once

#include "compiler/infer/clause.hpp"

namespace dcl::infer {

struct written_clause {
  spec_location where;
  std::size_t parameter = 0;
  /// As in `clause`.
  std::string word;
  /// From the outside in: a condition, or a loop.
  std::vector<std::variant<poly, clause_loop>> enclosures;
  std::vector<index_range> indices;
  /// For the read of an index buffer within a slice: that slice's pointer.
  std::optional<std::size_t> implied_by{};

  [[nodiscard]] bool changes() const { return word != "reads"; }
};

struct written_function {
  written_function(const checked::kernel& written, const spec_index& spec, launches& kernel);

  per unit;
  std::vector<written_clause> clauses;
  /// The parameters whose elements it looks up, which counts as reading them.
  std::set<std::size_t> index_buffers;
  std::set<std::size_t> racing;
  std::vector<std::string> ids;
  /// Its ids, constants and loops' variables.
  std::set<std::string> names;
};

} // namespace dcl::infer

// Where a checked spec defines each name, and launches each kernel.
#pragma once

#include <map>

#include "core/scalars.hpp"
#include "dsl/checked.hpp"

namespace dcl::infer {

struct known_condition {
  const checked::term* condition;
  bool holds;
};

struct launch_site {
  spec_location where;
  const checked::launch* launch;
  /// Requirements, and the conditions of the blocks round it.
  std::vector<known_condition> conditions;
};

struct spec_index {
  spec_index() = default;
  explicit spec_index(const checked::spec& spec);

  /// Whether a value is the same wherever the names in it are in scope.
  [[nodiscard]] bool is_steady(const checked::term& value) const;

  const std::vector<checked::symbol>* symbols = nullptr;
  /// By symbol. A variable's definition is its first value, and a parameter's its default.
  std::map<std::size_t, const checked::term*> definitions;
  std::map<std::size_t, const checked::term*> loop_ranges;
  std::map<std::size_t, const std::vector<checked::term>*> extents;
  std::map<std::string, std::vector<launch_site>> sites;

private:
  void add(const checked::block& block, std::vector<known_condition>& conditions);
};

} // namespace dcl::infer

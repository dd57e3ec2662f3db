// A spec with its names resolved, its conversions spelt out and its defs expanded.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/operations.hpp"
#include "dcl/plan/description.hpp"
#include "dcl/plan/meta.hpp"

namespace dcl::checked {

/// `faulty` is a name whose declaration had an error. Its uses raise no more.
enum class role : std::uint8_t { faulty, constant, variable, table, buffer };

struct symbol {
  std::string name;
  role is = role::faulty;
  /// The type of the value, of a table's entries, or of a buffer's elements.
  type of;
  bool in_meta = false;
  /// Whether a long loop may give it a new value on each pass.
  bool varies = false;
  /// Its value, a table's entries or a buffer's extents, each where all runs have the same.
  std::vector<std::optional<number>> known;
  bool is_parameter = false;
  /// For each dimension of a buffer, the parameter that alone is its extent, or "".
  std::vector<std::string> extent_parameters;
};

enum class form : std::uint8_t {
  faulty,    ///< An error has been reported for it.
  literal,   ///< `value`
  symbol,    ///< Symbol `index`.
  operation, ///< `applied`, to operands that are all integers or all reals.
  both,      ///< a && b
  either,    ///< a || b
  select,    ///< a ? b : c
  clamp,     ///< clamp(a, b, c)
  promote,   ///< An integer as a real.
  cast,      ///< To `held`.
  lookup,    ///< Entry a of table `index`.
  // Parts of statements.
  list,        ///< A table's entries, or the leaves of a vector or struct.
  through,     ///< a..b by c
  until,       ///< a..<b by c
  whole,       ///< *
  wrap,        ///< wrap(a)
  slice,       ///< Of buffer `index`. With no operands, all of it.
  local_array, ///< local(a)
  // In the run block.
  read,       ///< `name` is element, sum, min or max, of slice a.
  coordinate, ///< Index `index` of the element that a formula fills.
  // In meta-functions.
  id,           ///< Of dimension `index`.
  argument,     ///< Leaf `index` of the kernel's parameter `name`.
  pick,         ///< Entry a of the operands after it, which are the array `name`.
  pointed,      ///< Element [a, ...] of the kernel's pointer `name`.
  launch_value, ///< get_`name`(a)
};

struct term {
  form kind = form::faulty;
  spec_location where;
  bool is_real = false;
  std::vector<term> operands{};
  std::size_t index = 0;
  std::string name{};
  number value{};
  operation applied = operation::add;
  scalar held = scalar::i64;
};

/// Whether `test` holds for the term or any term in it.
template <typename Test>
bool contains(const term& whole, const Test& test) {
  if (test(whole)) return true;
  for (const term& operand : whole.operands) {
    if (contains(operand, test)) return true;
  }
  return false;
}

term literal(number value, spec_location where);
/// Faulty if any operand is.
term make(form kind, spec_location where, bool is_real, std::vector<term> operands);
term as_real(term value);
term cast(scalar to, term value);
bool is_range(const term& index);

/// Plain text, then the value that is inserted after it.
struct string_part {
  std::string text;
  std::optional<term> value;
  std::string style;
};
using quoted = std::vector<string_part>;

struct statement;
using block = std::vector<statement>;

struct parameter {
  std::size_t symbol;
  std::optional<term> preset;
};

/// Of a constant, a variable or a table.
struct definition {
  std::size_t symbol;
  term value;
};

struct requirement {
  term condition;
  quoted message;
  /// Whether it repeats conditions of the spec, and so is no further use of their names.
  bool is_derived = false;
};

struct buffer {
  std::size_t symbol;
  std::vector<term> extents;
};

struct kernel {
  std::string name;
  /// Empty if it has no meta-function.
  std::optional<per> unit;
  block body;
};

struct assignment {
  std::size_t symbol;
  term value;
};

struct launch {
  std::string kernel;
  std::vector<term> arguments;
  std::vector<term> over{};
  std::vector<term> groups{};
  std::vector<term> local{};
  std::vector<term> offset{};
};

struct swap {
  std::size_t first;
  std::size_t second;
};

struct for_loop {
  std::size_t symbol;
  term range;
  block body;
};

struct while_loop {
  term condition;
  block body;
};

struct branch {
  term condition;
  block body;
};

struct choice {
  std::vector<branch> branches;
  block otherwise;
};

struct loop_exit {};

/// `word` is load, store or append. The subject is a slice, or a value of type `held`.
struct transfer {
  std::string word;
  term subject;
  scalar held;
  quoted dataset;
  /// Of the slice of the dataset that a load takes.
  std::vector<term> indices;
};

struct print {
  quoted line;
};

/// With a formula if `indices`, which define its names, are not empty.
struct fill {
  term target;
  block indices;
  std::vector<term> leaves;
};

struct copy {
  term target;
  term source;
};

/// One call of a def: constants for its value arguments, then its body.
struct expansion {
  std::string name;
  block body;
};

struct background {
  /// A real.
  std::optional<term> share;
  block body;
};

struct clause {
  std::string word;
  std::optional<reduction> combined;
  std::string pointer;
  std::vector<term> indices;
};

/// One pointer of a `races` clause.
struct races {
  std::string pointer;
};

struct split {
  std::vector<std::size_t> dimensions;
};

struct statement {
  spec_location where;
  std::variant<loop_exit, parameter, definition, requirement, buffer, kernel, assignment, launch,
               swap, for_loop, while_loop, choice, transfer, print, fill, copy, expansion,
               background, clause, races, split>
      is;
};

struct spec {
  std::vector<symbol> symbols;
  /// Each comes after all that it uses. Kernels that are never launched are left out.
  block declarations;
  block run;
  /// Without the spec's path and text, and the sources. A kernel's `source` counts the files that
  /// the `source_reader` has read with success.
  job_description description;
};

} // namespace dcl::checked

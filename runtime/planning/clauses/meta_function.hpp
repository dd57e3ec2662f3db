// A meta-function as plain values: a pool of expressions, and a list of accesses.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/operations.hpp"
#include "dcl/plan/meta.hpp"

namespace dcl::clauses {

/// Variables 0 to 2 are the ids, and each later one belongs to a depth of loop.
using variable_set = std::uint64_t;
constexpr int id_count = 3;
constexpr int most_variables = 64;

enum class node_kind : std::uint8_t {
  constant,
  variable,    ///< `index` is the variable.
  argument,    ///< `index` is an entry of `meta_function::arguments`.
  launch_size, ///< `index` is a `launch_quantity`, and the operand a dimension.
  operation,
  select, ///< The operands are a condition and two choices.
  cast,
  lookup, ///< The last operand picks one of the others.
  element ///< `index` is a pointer parameter, and the operands are indices.
};

enum class launch_quantity : std::uint8_t { global_size, local_size, group_count, global_offset };

struct node_facts {
  node_kind kind = node_kind::constant;
  operation applied = operation::add;
  scalar cast_to = scalar::i64;
  int index = 0;
  number constant{};
  std::string table_name{};
  bool is_real = false;
  variable_set variables = 0;
  /// How many reads of index buffers must follow one another before its value is known.
  int indirection = 0;
};

/// An expression while it is built, and shared by whatever uses it.
struct expr_node : node_facts {
  std::vector<expr> operands;
  int depth = 0;
};

/// Works out a new node's type, variables and depth from its operands.
expr make_expr(node_facts facts, std::vector<expr> operands = {});

using node_id = int;
constexpr node_id no_node = -1;

struct node : node_facts {
  std::vector<node_id> operands;
};

/// A condition, or a loop that gives `variable` the values from `first` to `bound`.
struct enclosure {
  spec_location where;
  node_id condition = no_node;
  int variable = 0;
  node_id first = no_node;
  node_id bound = no_node;
  node_id step = no_node;
  bool includes_bound = false;
};

/// The elements from `first` to `last`, one by one. Without `last` it is a single index, and
/// without either the whole extent. Any other range has become a loop.
struct access_index {
  node_id first = no_node;
  node_id last = no_node;
  bool wraps = false;
  /// Whether it is an element of an index buffer, or counts up to one. Such an index is warned of
  /// where it lies outside its target.
  bool is_from_buffer = false;
  /// Whether it is that, or is computed from an element, and does not wrap.
  bool depends_on_buffer = false;
};

/// Neighbouring dimensions of a slice, with the conditions and loops that bear on them. No two
/// factors share a variable, so the slice's elements are the product of theirs.
struct factor {
  std::vector<enclosure> enclosures;
  std::size_t first_dimension = 0;
  std::vector<access_index> indices;
  variable_set variables = 0;
};

enum class access_mode : std::uint8_t { reads, writes, overwrites, reduces, scatters };

/// One slice of one clause.
struct access {
  spec_location where;
  int parameter = 0;
  access_mode mode = access_mode::reads;
  reduction combined = reduction::add;
  /// Whether it stands for an expression's read of an index buffer.
  bool implied = false;
  /// 1 also for a flat index into a buffer of more dimensions.
  std::size_t dimensions = 0;
  /// Those with dimensions are in the order of their dimensions.
  std::vector<factor> factors;
  int indirection = 0;
  /// The entries of `meta_function::arguments`, and the index buffers, that it depends on.
  std::vector<int> arguments;
  std::vector<int> index_parameters;
};

struct argument_reference {
  int parameter = 0;
  int leaf = 0;
  friend bool operator==(argument_reference, argument_reference) = default;
};

struct meta_function {
  per unit = per::item;
  /// Operands come before the nodes that use them.
  std::vector<node> nodes;
  std::vector<argument_reference> arguments;
  std::vector<access> accesses;
  /// The parameters under `races`.
  std::vector<int> racing;
  std::optional<std::vector<int>> split;
  int variable_count = id_count;

  /// Not under `split none`, whose groups may wait for one another.
  [[nodiscard]] bool is_divisible() const { return !split || !split->empty(); }
  [[nodiscard]] bool depends_on_groups() const {
    return unit != per::item || std::ranges::any_of(nodes, [](const node& each) {
             const auto quantity = static_cast<launch_quantity>(each.index);
             return each.kind == node_kind::launch_size &&
                    (quantity == launch_quantity::local_size ||
                     quantity == launch_quantity::group_count);
           });
  }
};

} // namespace dcl::clauses

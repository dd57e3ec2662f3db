// Turns a plan's calls on `meta` into a meta_function.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core/errors.hpp"
#include "core/scalars.hpp"
#include "runtime/planning/clauses/factors.hpp"

namespace dcl {
namespace {

expr variable(int index) {
  return clauses::make_expr({.kind = clauses::node_kind::variable,
                             .index = index,
                             .variables = clauses::variable_set{1} << index});
}

expr launch_size(clauses::launch_quantity quantity, const expr& dimension) {
  return clauses::make_expr(
      {.kind = clauses::node_kind::launch_size, .index = static_cast<int>(quantity)}, {dimension});
}

/// As in OpenCL, the id in a dimension that no launch has is 0.
expr id_in(const expr& dimension) {
  if (dimension.node().kind == clauses::node_kind::constant) {
    const integer d = dimension.node().constant.as_integer();
    return d >= 0 && d < clauses::id_count ? variable(static_cast<int>(d.value())) : expr(0);
  }
  return select(dimension == 0, variable(0),
                select(dimension == 1, variable(1), select(dimension == 2, variable(2), 0)));
}

expr id_past_offset(const expr& dimension) {
  return id_in(dimension) - launch_size(clauses::launch_quantity::global_offset, dimension);
}

} // namespace

struct meta::recording {
  const kernel_description& kernel;
  clauses::meta_function function{};
  spec_location where{};
  std::vector<clauses::enclosure> open{};
  /// Holds each expression too, so that its address is not used again.
  std::unordered_map<const clauses::expr_node*, std::pair<clauses::node_id, expr>> pooled{};

  clauses::node_id pool(const expr& added) {
    if (const auto known = pooled.find(&added.node()); known != pooled.end())
      return known->second.first;
    clauses::node copy{added.node(), {}};
    for (const expr& operand : added.node().operands) copy.operands.push_back(pool(operand));
    function.nodes.push_back(std::move(copy));
    const auto id = static_cast<clauses::node_id>(function.nodes.size() - 1);
    pooled.emplace(&added.node(), std::pair(id, added));
    return id;
  }

  [[nodiscard]] int parameter_named(const std::string& name) const {
    const auto found = std::ranges::find(kernel.parameters, name, &kernel_parameter::name);
    ensure(found != kernel.parameters.end(), "a meta-function names its kernel's parameters");
    return static_cast<int>(found - kernel.parameters.begin());
  }

  expr open_loop(const meta_index& range) {
    const int index =
        clauses::id_count + static_cast<int>(std::ranges::count(open, clauses::no_node,
                                                                &clauses::enclosure::condition));
    if (index >= clauses::most_variables) {
      throw input_error(fmt::format("loops and ranges nest over {} deep",
                                    clauses::most_variables - clauses::id_count),
                        where);
    }
    function.variable_count = std::max(function.variable_count, index + 1);
    open.push_back({where, clauses::no_node, index, pool(range.first.value()),
                    pool(range.bound.value()), pool(range.step.value_or(1)), range.includes_bound});
    return variable(index);
  }

  [[nodiscard]] bool is_element(clauses::node_id id) const {
    return function.nodes[id].kind == clauses::node_kind::element;
  }

  [[nodiscard]] clauses::access_index single_index(clauses::node_id id, bool wraps) const {
    const clauses::node& single = function.nodes[id];
    const auto counts_up_to_element = [&](const clauses::enclosure& around) {
      return around.condition == clauses::no_node && single.kind == clauses::node_kind::variable &&
             around.variable == single.index && is_element(around.bound);
    };
    return {id, clauses::no_node, wraps,
            !wraps && (is_element(id) || std::ranges::any_of(open, counts_up_to_element))};
  }

  clauses::access_index index_for(const meta_index& written, bool is_last) {
    if (!written.first) return {};
    if (!written.bound) return single_index(pool(*written.first), written.wraps);
    if (!is_last || written.step || written.wraps)
      return single_index(pool(open_loop(written)), written.wraps);
    return {pool(*written.first),
            pool(written.includes_bound ? *written.bound : *written.bound - 1), false,
            is_element(pool(*written.bound))};
  }

  clauses::access& add(clauses::access_mode mode, const std::string& pointer,
                       const std::vector<meta_index>& slice) {
    const std::size_t enclosing = open.size();
    std::vector<clauses::access_index> indices;
    indices.reserve(slice.size());
    for (const meta_index& written : slice) {
      clauses::access_index& index =
          indices.emplace_back(index_for(written, &written == &slice.back()));
      const auto is_indirect = [&](clauses::node_id id) {
        return id != clauses::no_node && function.nodes[id].indirection > 0;
      };
      index.depends_on_buffer =
          index.is_from_buffer ||
          (!index.wraps && (is_indirect(index.first) || is_indirect(index.last)));
    }
    clauses::access& added = function.accesses.emplace_back();
    added.where = where;
    added.parameter = parameter_named(pointer);
    added.mode = mode;
    factorise(added, open, indices, function.nodes);
    open.resize(enclosing);
    return added;
  }
};

meta_index meta_index::by(const expr& stride) const {
  meta_index stepped = *this;
  stepped.step = stride;
  return stepped;
}

meta::scope::scope(meta& owner, expr variable) : owner_(owner), variable_(std::move(variable)) {}
meta::scope::~scope() { owner_.recording_->open.pop_back(); }

meta::meta(const kernel_description& kernel, per unit) : recording_(new recording{kernel}) {
  recording_->function.unit = unit;
}

meta::~meta() = default;

meta& meta::at(int line, int column) {
  recording_->where = {line, column};
  return *this;
}

expr meta::id(int dimension) { return id_in(dimension); }

expr meta::argument(const std::string& name, int leaf) {
  const clauses::argument_reference wanted{recording_->parameter_named(name), leaf};
  std::vector<clauses::argument_reference>& known = recording_->function.arguments;
  const auto index = std::ranges::find(known, wanted) - known.begin();
  if (index == std::ssize(known)) known.push_back(wanted);
  const scalar type = leaves_of(recording_->kernel.parameters[wanted.parameter].of).at(leaf).type;
  return clauses::make_expr({.kind = clauses::node_kind::argument,
                             .index = static_cast<int>(index),
                             .is_real = is_real(type)});
}

expr meta::element(const std::string& pointer, const std::vector<expr>& index) {
  clauses::access& read =
      recording_->add(clauses::access_mode::reads, pointer, {index.begin(), index.end()});
  read.implied = true;
  // The conditions and loops around the read must be known before it can be fetched.
  return clauses::make_expr({.kind = clauses::node_kind::element,
                             .index = read.parameter,
                             .indirection = read.indirection},
                            index);
}

expr meta::global_size(const expr& dimension) {
  return launch_size(clauses::launch_quantity::global_size, dimension);
}
expr meta::local_size(const expr& dimension) {
  return launch_size(clauses::launch_quantity::local_size, dimension);
}
expr meta::num_groups(const expr& dimension) {
  return launch_size(clauses::launch_quantity::group_count, dimension);
}
expr meta::local_id(const expr& dimension) {
  return id_past_offset(dimension) % local_size(dimension);
}

expr meta::group_id(const expr& dimension) const {
  return recording_->function.unit == per::group
             ? id_in(dimension)
             : id_past_offset(dimension) / local_size(dimension);
}

meta_index meta::through(const expr& first, const expr& last) {
  meta_index range = until(first, last);
  range.includes_bound = true;
  return range;
}

meta_index meta::until(const expr& first, const expr& bound) {
  meta_index range(first);
  range.bound = bound;
  return range;
}

meta_index meta::wrap(meta_index index) {
  index.wraps = true;
  return index;
}

meta::scope meta::when(const expr& condition) {
  recording_->open.push_back({recording_->where, recording_->pool(condition)});
  return {*this, condition};
}

meta::scope meta::each(const meta_index& range) { return {*this, recording_->open_loop(range)}; }

void meta::reads(const std::string& pointer, indices slice) {
  recording_->add(clauses::access_mode::reads, pointer, slice);
}
void meta::writes(const std::string& pointer, indices slice) {
  recording_->add(clauses::access_mode::writes, pointer, slice);
}
void meta::overwrites(const std::string& pointer, indices slice) {
  recording_->add(clauses::access_mode::overwrites, pointer, slice);
}
void meta::scatters(const std::string& pointer, indices slice) {
  recording_->add(clauses::access_mode::scatters, pointer, slice);
}

void meta::reduces(reduction combined, const std::string& pointer, indices slice) {
  recording_->add(clauses::access_mode::reduces, pointer, slice).combined = combined;
}

void meta::races(const std::string& pointer) {
  recording_->function.racing.push_back(recording_->parameter_named(pointer));
}

void meta::split(std::initializer_list<int> dimensions) { recording_->function.split = dimensions; }

std::shared_ptr<const clauses::meta_function> meta::finish() {
  return std::make_shared<const clauses::meta_function>(std::move(recording_->function));
}

} // namespace dcl

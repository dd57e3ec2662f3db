#include "compiler/infer/sure_nodes.hpp"

namespace dcl::infer {
namespace {

using node_kind = sure_node::kind;

constexpr int long_bits = 64;

} // namespace

sure_nodes::sure_nodes(const launches& kernel) {
  const auto name = [&](const poly& value, sure_node leaf) {
    if (const atom* one = value.as_atom()) leaves_[one] = std::move(leaf);
  };
  for (int d = 0; d < std::ssize(kernel.dimensions); ++d) {
    const launch_dimension& along = kernel.dimensions.at(d);
    name(along.global_size, {node_kind::global_size, d});
    name(along.local_size, {node_kind::local_size, d});
    name(along.group_count, {node_kind::group_count, d});
    name(along.offset, {node_kind::global_offset, d});
    name(along.item_id, {node_kind::item_id, d});
    name(along.group_id, {node_kind::group_id, d});
    name(along.local_id, {node_kind::local_id, d});
  }
  for (int p = 0; p < std::ssize(kernel.arguments); ++p) {
    for (const auto& [place, value] : kernel.arguments[p])
      name(value, {node_kind::argument, p, static_cast<std::int64_t>(place.offset)});
  }
}

int sure_nodes::add(sure_node made) {
  const auto [known, is_new] = numbers_.try_emplace(made, static_cast<int>(nodes_.size()));
  if (is_new) nodes_.push_back(std::move(made));
  return known->second;
}

int sure_nodes::constant(wide value) {
  if (value < INT64_MIN || value > INT64_MAX) throw too_complex{};
  return add({node_kind::constant, 0, static_cast<std::int64_t>(value)});
}

int sure_nodes::apply(operation applied, int a, int b) {
  return add({node_kind::operation, 0, 0, {a, b}, applied});
}

int sure_nodes::node_of(const poly& value, std::vector<sure_access::enclosure>& enclosures) {
  for (const atom* one : value.all_atoms()) {
    if (one->is == kind::wrap && one->index == long_bits)
      enclosures.push_back(
          {apply(operation::greater_equal, sum_of(one->operands[0]), constant(0))});
  }
  return sum_of(value);
}

int sure_nodes::sum_of(const poly& value) {
  std::optional<int> sum;
  for (const term& one : value.terms()) {
    std::optional<int> product;
    if (one.scale != 1 || one.factors.empty()) product = constant(one.scale);
    for (const atom* factor : one.factors)
      product =
          product ? apply(operation::multiply, *product, atom_node(factor)) : atom_node(factor);
    sum = sum ? apply(operation::add, *sum, *product) : *product;
  }
  return sum ? *sum : constant(0);
}

int sure_nodes::atom_node(const atom* one) {
  if (const auto known = of_atom_.find(one); known != of_atom_.end()) return known->second;
  const int made = one->is == kind::counter ? add({node_kind::counter, one->index})
                   : one->operands.empty()  ? add(leaves_.at(one))
                                            : operation_node(one);
  return of_atom_[one] = made;
}

int sure_nodes::operation_node(const atom* one) {
  static const std::map<kind, operation> binary{{kind::quotient, operation::divide},
                                                {kind::remainder, operation::remainder},
                                                {kind::ceil_quotient, operation::ceil_div},
                                                {kind::shift_right, operation::shift_right},
                                                {kind::bit_and, operation::bit_and},
                                                {kind::bit_or, operation::bit_or},
                                                {kind::bit_xor, operation::bit_xor},
                                                {kind::minimum, operation::min},
                                                {kind::maximum, operation::max}};
  std::vector<int> of;
  of.reserve(one->operands.size());
  for (const poly& operand : one->operands) of.push_back(sum_of(operand));
  const auto choose = [&](int condition, int yes, int no) {
    return add({node_kind::select, 0, 0, {condition, yes, no}});
  };
  switch (one->is) {
    case kind::element: return add({node_kind::element, one->index, 0, of});
    case kind::lookup: return add({node_kind::lookup, 0, 0, of});
    case kind::select: return choose(of[0], of[1], of[2]);
    case kind::power: return apply(operation::shift_left, constant(1), of[0]);
    case kind::at_least_zero: return apply(operation::greater_equal, of[0], constant(0));
    case kind::zero: return apply(operation::equal, of[0], constant(0));
    case kind::nonzero: return apply(operation::not_equal, of[0], constant(0));
    case kind::wrap: {
      if (std::abs(one->index) == long_bits) return of[0];
      const int low = constant(one->range.low);
      const int mask = constant(one->range.high - one->range.low);
      return apply(operation::add,
                   apply(operation::bit_and, apply(operation::subtract, of[0], low), mask), low);
    }
    case kind::all:
    case kind::any: {
      int whole = of.back();
      for (std::size_t i = of.size() - 1; i-- > 0;)
        whole = one->is == kind::all ? choose(of[i], whole, constant(0))
                                     : choose(of[i], constant(1), whole);
      return whole;
    }
    default: return apply(binary.at(one->is), of[0], of[1]);
  }
}

} // namespace dcl::infer

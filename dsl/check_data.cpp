// The statements that set and move data: assignments, swap, load, store and append.
#include "core/errors.hpp"
#include "core/messages.hpp"
#include "core/scalars.hpp"
#include "dsl/checker.hpp"
#include "dsl/evaluate.hpp"

namespace dcl::dsl {
namespace {

/// `+` for `+=`, and "" for `=`.
std::string operator_in(const syntax::token& sign) {
  return sign.text.substr(0, sign.text.size() - 1);
}

} // namespace

void checker::check(const syntax::assignment& assignment, spec_location where) {
  if (assignment.target.kind == syntax::form::name && !is_slice(assignment.target)) {
    assign_variable(assignment, where);
  } else {
    assign_slice(assignment, where);
  }
}

void checker::assign_variable(const syntax::assignment& assignment, spec_location where) {
  const std::size_t index = resolve({assignment.target.text, where});
  term value = value_of(assignment.value);
  const checked::symbol& target = result_.symbols[index];
  if (target.is == role::faulty) return;
  if (target.is != role::variable) {
    fault(where, "'{}' cannot change; only a variable declared with 'var' can",
          assignment.target.text);
    return;
  }
  if (const std::string sign = operator_in(assignment.sign); !sign.empty()) {
    value = binary(sign, name_value(assignment.target), std::move(value));
  }
  emit(where, checked::assignment{index, cast(target.of.component, std::move(value))});
}

void checker::assign_slice(const syntax::assignment& assignment, spec_location where) {
  const expression& written = assignment.value;
  std::vector<std::pair<token, std::size_t>> named;
  term target = slice_of(assignment.target, &named);
  if (target.kind == form::faulty) return;
  const type element = result_.symbols[target.index].of;
  warn_of_element_loop(target);

  if (const std::string sign = operator_in(assignment.sign); !sign.empty()) {
    term old = read_of("element", target);
    if (old.kind == form::faulty) return;
    emit(where, checked::fill{
                    std::move(target), {}, terms(binary(sign, std::move(old), value_of(written)))});
    return;
  }
  if (named.empty() && is_slice(written)) {
    term source = slice_of(written);
    if (source.kind == form::faulty) return;
    const type& from = result_.symbols[source.index].of;
    const bool is_value =
        is_single(source) && is_scalar(from) && !(is_single(target) && same_layout(from, element));
    if (!is_value) return copy_slice(std::move(target), std::move(source), where);
  }
  const std::size_t first_index = result_.symbols.size();
  term leaves;
  checked::block indices = check_block({}, where, [&] {
    for (const auto& [name, position] : named) {
      bind(name, define(name, {form::coordinate, name.where, false, {}, position}, name.where));
    }
    leaves = leaves_for(element, written, true);
  });
  if (!named.empty()) hoist_reads(leaves, first_index, where);
  emit(where, checked::fill{std::move(target), std::move(indices), std::move(leaves.operands)});
}

void checker::copy_slice(term target, term source, spec_location where) {
  const checked::symbol& to = result_.symbols[target.index];
  const checked::symbol& from = result_.symbols[source.index];
  if (!same_layout(to.of, from.of)) {
    fault(source.where, "'{}' holds {} and '{}' holds {}; a copy that converts needs a kernel",
          to.name, to.of.name, from.name, from.of.name);
  }
  warn_of_element_loop(source);
  emit(where, checked::copy{std::move(target), std::move(source)});
}

/// A formula is evaluated where its elements live, so it cannot take part in a collective read.
void checker::hoist_reads(term& formula, std::size_t first_index, spec_location where) {
  if (formula.kind != form::read) {
    for (term& operand : formula.operands) hoist_reads(operand, first_index, where);
    return;
  }
  const auto is_index = [&](const term& part) {
    return part.kind == form::symbol && part.index >= first_index;
  };
  if (contains(formula, is_index)) {
    fault(formula.where, "a formula cannot read a buffer at its own indices; that needs a kernel");
    return;
  }
  const token name{result_.symbols[formula.operands[0].index].name + "_" + formula.name,
                   formula.where};
  const bool is_real = formula.is_real;
  const std::size_t hoisted = define(name, std::move(formula), where);
  formula = {form::symbol, name.where, is_real, {}, hoisted};
}

void checker::check(const syntax::swap& swap, spec_location where) {
  const auto buffer_named = [&](const token& name) {
    return slice_of({syntax::form::name, name.where, name.text, {}, {}});
  };
  const term first = buffer_named(swap.first);
  const term second = buffer_named(swap.second);
  if (first.kind == form::faulty || second.kind == form::faulty) return;
  const checked::symbol& a = result_.symbols[first.index];
  const checked::symbol& b = result_.symbols[second.index];
  bool is_same_shape = a.known.size() == b.known.size();
  for (std::size_t d = 0; is_same_shape && d < a.known.size(); ++d) {
    is_same_shape = !a.known[d] || !b.known[d] || a.known[d] == b.known[d];
  }
  if (!same_layout(a.of, b.of)) {
    fault(where, "swap needs buffers of one type, but '{}' holds {} and '{}' holds {}", a.name,
          a.of.name, b.name, b.of.name);
  } else if (!is_same_shape) {
    fault(where, "swap needs buffers of one shape, but '{}' and '{}' differ", a.name, b.name);
  }
  emit(where, checked::swap{first.index, second.index});
}

void checker::check(const syntax::transfer& transfer, spec_location where) {
  const bool is_load = transfer.word.text == "load";
  const expression& written = transfer.subject;
  term subject = is_load || is_slice(written) ? slice_of(written) : value_of(written);
  checked::quoted dataset = transfer.dataset ? check_string(*transfer.dataset) : checked::quoted{};
  std::vector<term> indices;
  std::vector<index_kind> kinds;
  for (const expression& index : transfer.indices) {
    const term& added = indices.emplace_back(index_of(index));
    kinds.push_back(added.kind == form::whole  ? index_kind::whole
                    : checked::is_range(added) ? index_kind::range
                                               : index_kind::single);
  }
  if (subject.kind == form::faulty) return;
  if (is_load && !subject.operands.empty()) {
    fault(written.where,
          "'load' fills a whole buffer, not a slice\nfor a slice of the dataset, write: load {0} "
          "as \"{0}\"[...]",
          result_.symbols[subject.index].name);
  }
  if (!is_load && !indices.empty())
    fault(transfer.indices[0].where, "only 'load' takes a slice of a dataset");

  scalar held = subject.is_real ? scalar::f64 : scalar::i64;
  if (subject.kind == form::cast) held = subject.held;
  if (subject.kind == form::symbol || subject.kind == form::slice) {
    held = result_.symbols[subject.index].of.component;
    if (dataset.empty()) dataset = {{result_.symbols[subject.index].name, {}, {}}};
  } else if (dataset.empty()) {
    fault(written.where, "this value has no name; add one with: as \"NAME\"");
    return;
  }
  std::optional<std::string> name;
  try {
    name = evaluate(dataset, result_.symbols);
  } catch (const input_error&) {
    name.reset(); // The run reports it, if it ever gets there.
  }
  if (name && transfer.dataset && name->find_first_not_of('/') == std::string::npos) {
    fault(transfer.dataset->where, "a dataset needs a name");
  }
  if (!is_reached_) return;
  if (!is_load) {
    result_.description.has_output = true;
  } else if (name) {
    const checked::symbol& buffer = result_.symbols[subject.index];
    std::vector<std::int64_t> constants;
    constants.reserve(buffer.known.size());
    for (const std::optional<number>& extent : buffer.known)
      constants.push_back(extent ? extent->as_integer().value() : -1);
    result_.description.loads.push_back({where, *name, buffer.name, buffer.extent_parameters,
                                         constants, kinds, buffer.of, conditions_ == 0});
  }
  emit(where, checked::transfer{transfer.word.text, std::move(subject), held, std::move(dataset),
                                std::move(indices)});
}

} // namespace dcl::dsl

#include "compiler/infer/written_function.hpp"

#include "compiler/infer/buffer_uses.hpp"
#include "compiler/infer/spec_reader.hpp"

namespace dcl::infer {
namespace {

using checked::form;

class function_reader {
public:
  function_reader(written_function& made, const spec_index& spec, launches& kernel)
      : made_(made), spec_(spec), kernel_(kernel), values_(spec, kernel) {
    values_.meta_value = [this](const checked::term& value) { return meta_value(value); };
  }

  void read(const checked::block& block) {
    for (const checked::statement& statement : block) {
      if (const auto* definition = std::get_if<checked::definition>(&statement.is)) {
        define(definition->symbol, value_of(definition->value));
        if (definition->value.kind == form::id && definition->value.index == made_.ids.size() &&
            made_.names.size() == made_.ids.size() + 1)
          made_.ids.push_back((*spec_.symbols)[definition->symbol].name);
      } else if (const auto* loop = std::get_if<checked::for_loop>(&statement.is)) {
        const atom* variable = kernel_.pool.add({.is = kind::stepper});
        open_.emplace_back(clause_loop{variable, range_of(loop->range)});
        define(loop->symbol, variable);
        read(loop->body);
        open_.pop_back();
      } else if (const auto* choice = std::get_if<checked::choice>(&statement.is)) {
        read(*choice);
      } else if (const auto* clause = std::get_if<checked::clause>(&statement.is)) {
        read(*clause, statement.where);
      } else if (const auto* races = std::get_if<checked::races>(&statement.is)) {
        made_.racing.insert(parameter_named(races->pointer));
      }
    }
  }

private:
  void read(const checked::clause& clause, spec_location where) {
    slice_of_ = parameter_named(clause.pointer);
    written_clause added{where,
                         *slice_of_,
                         clause.combined ? reduction_word(*clause.combined) : clause.word,
                         open_,
                         {}};
    for (const checked::term& index : clause.indices) added.indices.push_back(range_of(index));
    made_.clauses.push_back(std::move(added));
    slice_of_.reset();
  }

  /// The same atom as the kernel's own load of that element has.
  poly element_at(const checked::term& pointed) {
    const std::size_t p = parameter_named(pointed.name);
    const std::vector<poly>& extents = kernel_.buffers[p].extents;
    written_clause implied{pointed.where, p, "reads", open_, {}, slice_of_};
    poly flat;
    poly is_inside = pointed.operands.size() == 1 || pointed.operands.size() == extents.size();
    for (const checked::term& operand : pointed.operands) {
      const poly index = value_of(operand);
      const std::size_t d = implied.indices.size();
      implied.indices.push_back({index, index});
      if (d == 0 || d >= extents.size()) {
        flat = index;
      } else {
        flat = flat * extents[d] + index;
        is_inside = all_of({is_inside, between(0, index, extents[d] - 1)});
      }
    }
    made_.clauses.push_back(std::move(implied));
    const interval values = infer::range_of(kernel_.kernel.parameters[p].of.component);
    return select(
        is_inside,
        kernel_.pool.add({kind::element, static_cast<int>(p), {flat}, values, pointed.name}),
        values_.setting(values));
  }

  void read(const checked::choice& choice) {
    const std::size_t outside = open_.size();
    for (const checked::branch& branch : choice.branches) {
      const poly holds = truth(value_of(branch.condition));
      open_.emplace_back(holds);
      read(branch.body);
      open_.back() = opposite(holds);
    }
    read(choice.otherwise);
    open_.resize(outside);
  }

  void define(std::size_t symbol, const poly& value) {
    values_.symbols[symbol] = value;
    made_.names.insert((*spec_.symbols)[symbol].name);
  }

  [[nodiscard]] std::size_t parameter_named(const std::string& name) const {
    const std::vector<kernel_parameter>& all = kernel_.kernel.parameters;
    return std::ranges::find(all, name, &kernel_parameter::name) - all.begin();
  }

  poly value_of(const checked::term& value) {
    contains(value, [&](const checked::term& part) {
      if (part.kind == form::pointed) made_.index_buffers.insert(parameter_named(part.name));
      return false;
    });
    return values_.value_of(value);
  }

  index_range range_of(const checked::term& index) {
    if (index.kind == form::whole) return {};
    if (index.kind == form::wrap) {
      index_range inner = range_of(index.operands[0]);
      inner.wraps = true;
      return inner;
    }
    if (!checked::is_range(index)) return {value_of(index), value_of(index)};
    const poly step = index.operands.size() > 2 ? value_of(index.operands[2]) : 1;
    const poly gap = index.kind == form::until ? select(less(step, 0), -1, 1) : 0;
    return {value_of(index.operands[0]), value_of(index.operands[1]) - gap, step};
  }

  std::optional<poly> meta_value(const checked::term& value) {
    if (value.kind == form::pointed) return element_at(value);
    if (value.kind == form::id) {
      const launch_dimension& d = kernel_.dimensions.at(value.index);
      return made_.unit == per::item ? d.item_id : d.group_id;
    }
    if (value.kind == form::argument) {
      const std::size_t p = parameter_named(value.name);
      for (const argument_leaf& one : kernel_.arguments[p]) {
        if (one.place.offset == leaves_of(kernel_.kernel.parameters[p].of).at(value.index).offset)
          return one.value;
      }
    }
    if (value.kind != form::launch_value) return std::nullopt;
    static const std::map<std::string, poly launch_dimension::*> sizes{
        {"group_id", &launch_dimension::group_id},
        {"local_id", &launch_dimension::local_id},
        {"global_size", &launch_dimension::global_size},
        {"local_size", &launch_dimension::local_size},
        {"num_groups", &launch_dimension::group_count}};
    const poly d = values_.value_of(value.operands[0]);
    if (!d.is_constant() || d.offset() < 0 || d.offset() > 2) return std::nullopt;
    return kernel_.dimensions.at(d.offset()).*sizes.at(value.name);
  }

  written_function& made_;
  const spec_index& spec_;
  launches& kernel_;
  spec_reader values_;
  /// The pointer whose slice is being read.
  std::optional<std::size_t> slice_of_;
  std::vector<std::variant<poly, clause_loop>> open_;
};

} // namespace

written_function::written_function(const checked::kernel& written, const spec_index& spec,
                                   launches& kernel)
    : unit(written.unit.value()) {
  function_reader(*this, spec, kernel).read(written.body);
}

} // namespace dcl::infer

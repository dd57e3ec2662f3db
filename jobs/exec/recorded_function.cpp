#include "jobs/exec/recorded_function.hpp"

#include <map>

#include "core/errors.hpp"
#include "runtime/planning/clauses/meta_function.hpp"

namespace dcl::exec {
namespace {

using checked::form;
using checked::term;

class recorder {
public:
  recorder(const kernel_description& kernel, per unit) : meta_(kernel, unit) {}

  void record(const checked::block& block) {
    for (const checked::statement& statement : block) {
      meta_.at(statement.where.line, statement.where.column);
      std::visit([&](const auto& kind) { record(kind); }, statement.is);
    }
  }

  std::shared_ptr<const clauses::meta_function> finish() {
    clauses::meta_function whole = *meta_.finish();
    whole.split = split_;
    return std::make_shared<const clauses::meta_function>(std::move(whole));
  }

private:
  template <typename Statement>
  void record(const Statement& /*other*/) {
    throw internal_error("a meta-function has a statement of the `run` block");
  }

  void record(const checked::kernel& kernel) { record(kernel.body); }

  void record(const checked::definition& definition) {
    const term& value = definition.value;
    symbols_[definition.symbol] =
        value.kind == form::list ? values_of(value.operands) : std::vector{value_of(value)};
  }

  void record(const checked::for_loop& loop) {
    for (const expr& variable : meta_.each(index_of(loop.range))) {
      symbols_[loop.symbol] = {variable};
      record(loop.body);
    }
  }

  void record(const checked::choice& choice, std::size_t arm = 0) {
    if (arm == choice.branches.size()) return record(choice.otherwise);
    const expr condition = value_of(choice.branches[arm].condition);
    if (const auto taken = meta_.when(condition)) record(choice.branches[arm].body);
    if (const auto passed_over = meta_.when(!condition)) record(choice, arm + 1);
  }

  void record(const checked::clause& clause) {
    static const std::map<std::string, void (meta::*)(const std::string&, meta::indices)> calls{
        {"reads", &meta::reads},
        {"writes", &meta::writes},
        {"overwrites", &meta::overwrites},
        {"scatters", &meta::scatters}};
    const meta_index flat = index_of(clause.indices.at(0));
    clause.combined ? meta_.reduces(*clause.combined, clause.pointer, {flat})
                    : (meta_.*calls.at(clause.word))(clause.pointer, {flat});
  }

  void record(const checked::races& races) { meta_.races(races.pointer); }

  void record(const checked::split& split) {
    split_.emplace(split.dimensions.begin(), split.dimensions.end());
  }

  meta_index index_of(const term& index) {
    if (index.kind == form::whole) return all;
    if (index.kind == form::wrap) return meta::wrap(index_of(index.operands[0]));
    if (!is_range(index)) return value_of(index);
    const std::vector<expr> ends = values_of(index.operands);
    const meta_index range =
        (index.kind == form::until ? meta::until : meta::through)(ends[0], ends[1]);
    return ends.size() > 2 ? range.by(ends[2]) : range;
  }

  std::vector<expr> values_of(const std::vector<term>& terms) {
    std::vector<expr> values;
    values.reserve(terms.size());
    for (const term& next : terms) values.push_back(value_of(next));
    return values;
  }

  expr launch_value(const std::string& name, const expr& dimension) const {
    static const std::map<std::string, expr (*)(const expr&)> calls{
        {"global_size", meta::global_size},
        {"local_size", meta::local_size},
        {"num_groups", meta::num_groups},
        {"local_id", meta::local_id}};
    return name == "group_id" ? meta_.group_id(dimension) : calls.at(name)(dimension);
  }

  expr value_of(const term& value) {
    const std::vector<expr> of = values_of(value.operands);
    const auto index = static_cast<int>(value.index);
    switch (value.kind) {
      case form::literal: return value.value;
      case form::symbol: return symbols_.at(value.index).front();
      case form::operation:
        if (value.applied == operation::round_up) return round_up(of[0], of[1]);
        return clauses::make_expr({.kind = clauses::node_kind::operation, .applied = value.applied},
                                  of);
      case form::both: return of[0] && of[1];
      case form::either: return of[0] || of[1];
      case form::select: return select(of[0], of[1], of[2]);
      case form::clamp: return clamp(of[0], of[1], of[2]);
      case form::promote: return real(of[0]);
      case form::cast:
        return value.is_real ? to_real(value.held, of[0]) : to_integer(value.held, of[0]);
      case form::lookup: return lookup("the table", symbols_.at(value.index), of[0]);
      case form::id: return meta::id(index);
      case form::argument: return meta_.argument(value.name, index);
      case form::pick: return lookup(value.name, {of.begin() + 1, of.end()}, of[0]);
      case form::pointed: return meta_.element(value.name, of);
      case form::launch_value: return launch_value(value.name, of[0]);
      default: throw internal_error("a meta-function has a term of the `run` block");
    }
  }

  meta meta_;
  /// `meta` takes only a list that is written out.
  std::optional<std::vector<int>> split_;
  /// A value, or a table's entries.
  std::map<std::size_t, std::vector<expr>> symbols_;
};

} // namespace

std::shared_ptr<const clauses::meta_function> recorded_function(const driver::host_kernel& kernel) {
  if (kernel.declarations.empty()) return nullptr;
  recorder calls(kernel.described,
                 std::get<checked::kernel>(kernel.declarations.back().is).unit.value());
  calls.record(kernel.declarations);
  return calls.finish();
}

} // namespace dcl::exec

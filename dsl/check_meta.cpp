// Meta-functions and their clauses.
#include <algorithm>

#include "dsl/checker.hpp"
#include "dsl/limits.hpp"

namespace dcl::dsl {
namespace {

bool takes_buffer(const kernel_parameter& parameter) {
  return parameter.passed == passing::global_pointer ||
         parameter.passed == passing::constant_pointer;
}

std::optional<reduction> reduction_named(const std::string& sign) {
  static const std::map<std::string, reduction> all{
      {"+", reduction::add},     {"min", reduction::min},  {"max", reduction::max},
      {"&", reduction::bit_and}, {"|", reduction::bit_or}, {"^", reduction::bit_xor}};
  if (sign.empty()) return std::nullopt;
  return all.at(sign);
}

bool has_only_races(const syntax::block& body) {
  return !body.empty() && std::ranges::all_of(body, [](const syntax::statement& one) {
    return std::holds_alternative<syntax::races>(one.is);
  });
}

} // namespace

void checker::check(const syntax::kernel& kernel, spec_location /*where*/) {
  const token& name = kernel.name;
  kernel_facts* facts = resolve_kernel(name);
  if (facts == nullptr) return;
  if (facts->declaration) {
    fault(name.where, "kernel '{}' already has a meta-function, on line {}", name.text,
          facts->declaration->where.line);
    return;
  }
  if (kernel.ids.size() > limit::launch_dimensions) {
    fault(kernel.ids[limit::launch_dimensions].where,
          "a launch has at most 3 dimensions, so at most 3 ids");
  }
  const temporarily in_meta(zone_, zone::meta);
  const temporarily of_kernel(meta_, facts);
  if (has_only_races(kernel.body)) {
    std::ranges::move(check_block(kernel.body, name.where, [] {}),
                      std::back_inserter(facts->lone_races));
    return;
  }
  facts->is_per_group = kernel.unit.text == "group";
  if (facts->is_per_group && facts->signature.sees_group.empty()) {
    facts->signature.sees_group = "has a 'per group' meta-function";
  }
  checked::block body = check_block(kernel.body, name.where, [&] {
    for (const token& id : kernel.ids) {
      bind(id, define(id, {form::id, id.where, false, {}, facts->ids.size()}, id.where));
      facts->ids.push_back(id.text);
    }
  });
  std::ranges::move(facts->lone_races, std::back_inserter(body));
  const temporarily into(out_, &body);
  check_pointers(name);
  facts->declaration = {
      name.where, checked::kernel{facts->signature.description.name,
                                  facts->is_per_group ? per::group : per::item, std::move(body)}};
}

void checker::check_pointers(const token& kernel_name) {
  for (const kernel_parameter& parameter : meta_->signature.description.parameters) {
    if (!takes_buffer(parameter)) continue;
    const std::string& name = parameter.name;
    const std::vector<pointer_use>& uses = meta_->uses[name];
    if (uses.empty() && meta_->signature.cuda && parameter.passed == passing::constant_pointer) {
      const spec_location where = kernel_name.where;
      meta_->uses[name].push_back({"reads", {}, 1, where});
      emit(where, checked::clause{"reads", {}, name, terms(term{form::whole, where})});
    }
    const auto changing = std::find_if(
        uses.begin(), uses.end(), [](const pointer_use& use) { return use.changes_elements(); });
    for (const pointer_use& use : uses) {
      if ((use.word == "unused") != (uses[0].word == "unused")) {
        fault(use.where, "'{}' is both used and listed as unused", name);
      } else if (use.word == "index" && changing != uses.end()) {
        fault(use.where,
              "an index buffer must be one that the kernel only reads, but line {} has '{} {}'",
              changing->where.line, changing->word, name);
      } else if (use.combined != uses[0].combined) {
        fault(use.where, "'{}' is both reduced and otherwise used in one launch (see line {})",
              name, uses[0].where.line);
      } else {
        continue;
      }
      break;
    }
  }
}

bool checker::is_idle_pointer(const std::string& name) const {
  return meta_->signature.cuda && meta_->signature.cuda->idle_pointers.contains(name);
}

const kernel_parameter* checker::resolve_pointer(const token& name) {
  const kernel_description& kernel = meta_->signature.description;
  std::vector<std::string> pointers;
  for (const kernel_parameter& parameter : kernel.parameters) {
    if (takes_buffer(parameter)) pointers.push_back(parameter.name);
    if (parameter.name != name.text) continue;
    if (takes_buffer(parameter)) return &parameter;
    fault(name.where, "'{}' is not a global or constant pointer, so it takes no clause", name.text);
    return nullptr;
  }
  std::string hint = suggestion(name.text, pointers);
  if (hint.empty()) {
    for (const std::string& pointer : pointers)
      hint += (hint.empty() ? "; it has " : ", ") + pointer;
  }
  fault(name.where, "kernel '{}' has no pointer '{}'{}", kernel.name, name.text, hint);
  return nullptr;
}

void checker::check(const syntax::clause& clause, spec_location /*where*/) {
  const std::function<term(const expression&)> clause_index = [&](const expression& index) {
    if (index.kind != syntax::form::call || index.text != "wrap") return index_of(index);
    if (index.operands.size() != 1) return fault(index.where, "wrap takes one index or range");
    return make(form::wrap, index.where, false, terms(index_of(index.operands[0])));
  };
  for (const expression& slice : clause.slices) {
    const expression& base = slice.kind == syntax::form::subscript ? slice.operands[0] : slice;
    const std::string name = path_of(base);
    if (name.empty() || (base.kind == syntax::form::subscript && !meta_->signature.cuda)) {
      fault(slice.where, "a clause takes slices, such as a[i] or a[y, x]");
      continue;
    }
    checked::clause touched{clause.word.text, reduction_named(clause.combined.text), name, {}};
    for (std::size_t i = 1; i < slice.operands.size(); ++i) {
      touched.indices.push_back(clause_index(slice.operands[i]));
    }
    if (is_idle_pointer(name)) continue;
    const kernel_parameter* pointer = resolve_pointer({name, base.where});
    if (pointer == nullptr) continue;
    const pointer_use use{touched.word, touched.combined, touched.indices.size(), slice.where};
    if (use.indices == 0) {
      fault(slice.where, "'{0}' needs an index; {0}[*] is all of it", name);
    } else if (use.indices > limit::buffer_dimensions) {
      fault(slice.where, "a slice has at most {} indices", limit::buffer_dimensions);
    } else if (use.changes_elements() && pointer->read_only) {
      fault(slice.where, "'{}' is {} in the source, so the kernel cannot write it; use 'reads'",
            name, pointer->passed == passing::constant_pointer ? "__constant" : "const");
    }
    meta_->uses[name].push_back(use);
    emit(slice.where, std::move(touched));
  }
}

void checker::check(const syntax::unused& unused, spec_location /*where*/) {
  const std::vector<kernel_parameter>& parameters = meta_->signature.description.parameters;
  for (const expression& written : unused.pointers) {
    const token name{path_of(written), written.where};
    if (name.text.empty()) {
      fault(name.where, "'unused' takes the names of pointers");
      continue;
    }
    const auto is_its_local_pointer = [&](const kernel_parameter& parameter) {
      return parameter.name == name.text && parameter.passed == passing::local_pointer;
    };
    if (std::any_of(parameters.begin(), parameters.end(), is_its_local_pointer)) continue;
    if (!is_idle_pointer(name.text) && resolve_pointer(name) != nullptr)
      meta_->uses[name.text].push_back({"unused", {}, 0, name.where});
  }
}

void checker::check(const syntax::races& races, spec_location where) {
  if (conditions_ > 0)
    fault(where, "'races' is about the whole launch, so it cannot be inside 'if' or 'for'");
  for (const expression& written : races.pointers) {
    const token name{path_of(written), written.where};
    if (name.text.empty()) {
      fault(name.where, "'races' takes the names of pointers");
    } else if (!is_idle_pointer(name.text) && resolve_pointer(name) != nullptr) {
      emit(name.where, checked::races{name.text});
    }
  }
}

void checker::check(const syntax::split& split, spec_location where) {
  if (conditions_ > 0)
    fault(where, "'split' is about the whole launch, so it cannot be inside 'if' or 'for'");
  if (std::exchange(meta_->has_split, true)) fault(where, "a meta-function has only one 'split'");
  const std::vector<std::string>& ids = meta_->ids;
  std::vector<std::size_t> dimensions;
  for (const token& id : split.ids) {
    const auto dimension =
        static_cast<std::size_t>(std::find(ids.begin(), ids.end(), id.text) - ids.begin());
    if (dimension == ids.size()) {
      if (id.text == "none" && split.ids.size() == 1) break;
      fault(id.where, "'split' takes the kernel's ids, or 'none' alone, and '{}' is not an id{}",
            id.text, suggestion(id.text, ids));
    } else if (std::find(dimensions.begin(), dimensions.end(), dimension) != dimensions.end()) {
      fault(id.where, "'split' names '{}' twice", id.text);
    }
    dimensions.push_back(dimension);
  }
  emit(where, checked::split{std::move(dimensions)});
}

} // namespace dcl::dsl

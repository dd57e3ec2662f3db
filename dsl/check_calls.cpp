// Calls, and the defs that they expand.
#include <algorithm>

#include "core/messages.hpp"
#include "dsl/checker.hpp"

namespace dcl::dsl {

void checker::check(const syntax::call& call, spec_location where) {
  const std::string& name = call.name.text;
  const auto def = defs_.find(name);
  if (def != defs_.end() && call.sized.empty()) return expand(*def->second, call);
  if (def != defs_.end() && !is_kernel(name)) {
    fault(call.sized[0].word.where, "'{}' is a def, and takes no sizes", name);
  } else if (call.sized.empty() && !is_kernel(name)) {
    std::vector<std::string> names = keys_of(defs_);
    for (const std::string& kernel : kernel_names()) names.push_back(kernel);
    fault(where, "unknown def or kernel '{}'{}", name, suggestion(name, names));
  } else if (kernel_facts* kernel = resolve_kernel(call.name)) {
    return check_launch(call, *kernel);
  }
  check_stray_arguments(call);
  checked::launch dropped;
  if (!call.sized.empty()) check_sizes(call, dropped);
}

/// Arguments that match no parameter can still hold misspelt names.
void checker::check_stray_arguments(const syntax::call& call) {
  for (const expression& argument : call.arguments) {
    if (argument.kind == syntax::form::name) resolve({argument.text, argument.where});
  }
}

void checker::expand(const syntax::definition& definition, const syntax::call& call) {
  const token& name = call.name;
  if (call.arguments.size() != definition.parameters.size()) {
    fault(name.where, "'{}' takes {}, not {}", name.text,
          counted(static_cast<std::int64_t>(definition.parameters.size()), "argument"),
          call.arguments.size());
    return check_stray_arguments(call);
  }
  if (std::find(open_defs_.begin(), open_defs_.end(), name.text) != open_defs_.end()) {
    fault(name.where, "a def cannot recurse, and this calls '{}' from inside itself", name.text);
    return;
  }
  std::vector<std::size_t> arguments;
  checked::block body = check_block({}, name.where, [&] {
    for (const expression& argument : call.arguments) {
      arguments.push_back(def_argument(definition.parameters[arguments.size()], argument));
    }
  });
  for (checked::statement& statement : check_def_body(definition, arguments, name.where)) {
    body.push_back(std::move(statement));
  }
  emit(name.where, checked::expansion{name.text, std::move(body)});
}

/// A name is passed as itself. Only a variable is copied, as a def cannot change its caller's.
std::size_t checker::def_argument(const token& parameter, const expression& written) {
  if (written.kind != syntax::form::name)
    return define(parameter, value_of(written), written.where);
  const token name{written.text, written.where};
  const std::size_t named = resolve(name);
  if (result_.symbols[named].is != role::variable) return named;
  const std::size_t copy = define(name, value_of(written), written.where);
  result_.symbols[copy].of = result_.symbols[named].of;
  return copy;
}

checked::block checker::check_def_body(const syntax::definition& definition,
                                       const std::vector<std::size_t>& arguments,
                                       spec_location where) {
  const temporarily hiding(first_visible_, scopes_.size());
  const temporarily outside_loops(loops_, 0);
  const temporarily outside_background(in_background_, false);
  checked_defs_.insert(definition.name.text);
  open_defs_.push_back(definition.name.text);
  checked::block body = check_block(definition.body, where, [&] {
    for (std::size_t i = 0; i < arguments.size(); ++i) bind(definition.parameters[i], arguments[i]);
  });
  open_defs_.pop_back();
  return body;
}

/// A def that nothing calls is checked with parameters that could be anything, and adds nothing to
/// the job.
void checker::check(const syntax::definition& definition, spec_location where) {
  if (checked_defs_.contains(definition.name.text)) return;
  const temporarily in_run(zone_, zone::run);
  const temporarily uncalled(is_reached_, false);
  const std::vector<std::size_t> anything(definition.parameters.size(), add_symbol({}));
  check_def_body(definition, anything, where);
}

} // namespace dcl::dsl

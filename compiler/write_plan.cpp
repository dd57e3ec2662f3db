#include "compiler/write_plan.hpp"

#include <fmt/format.h>

#include "compiler/cpp_names.hpp"
#include "compiler/cpp_text.hpp"
#include "compiler/write_description.hpp"
#include "compiler/write_terms.hpp"
#include "core/scalars.hpp"

namespace dcl {
namespace {

using checked::form;
using checked::term;

bool can_fail(const term& value) {
  return contains(value, [](const term& part) {
    if (part.kind != form::operation) {
      return part.kind == form::cast || part.kind == form::lookup || part.kind == form::read;
    }
    return !part.is_real && (part.applied < operation::bit_and || part.applied > operation::max);
  });
}

class plan_writer {
public:
  /// `used` are the symbols that the plan reads, which only writing it once can tell.
  plan_writer(const checked::spec& spec, std::set<std::size_t> used)
      : spec_(spec), used_(std::move(used)), terms_(spec.symbols) {
    write_all(spec.declarations);
    line("job.start();");
    write_all(spec.run);
  }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::set<std::size_t>& used() const { return terms_.used; }
  [[nodiscard]] const cpp_names& names() const { return names_; }

private:
  template <typename... Values>
  void line(fmt::format_string<Values...> pattern, Values&&... values) {
    text_.append(2 * depth_, ' ');
    text_ += fmt::format(pattern, std::forward<Values>(values)...) + '\n';
  }

  [[nodiscard]] std::string at(place where) const {
    return fmt::format("{}.at({}, {})", terms_.in_meta ? "meta" : "job", where.line, where.column);
  }

  /// A condition that first sets its place, if it needs one.
  std::string placed(const term& condition) {
    return (can_fail(condition) ? at(condition.where) + ", " : "") + terms_.condition(condition);
  }

  std::string declared(const std::string& type, std::size_t symbol) {
    terms_.names[symbol] = names_.take(spec_.symbols[symbol].name);
    return fmt::format("{}{} {}", used_.contains(symbol) ? "" : "[[maybe_unused]] ", type,
                       terms_.names[symbol]);
  }

  [[nodiscard]] std::string number_type(std::size_t symbol) const {
    return is_real(spec_.symbols[symbol].of.component) ? "double" : "dcl::integer";
  }

  void write_all(const checked::block& block) {
    for (const checked::statement& statement : block) {
      std::visit([&](const auto& kind) { write(kind, statement.where); }, statement.is);
    }
  }

  void write_inside(const checked::block& block) {
    names_.open_scope();
    ++depth_;
    write_all(block);
    --depth_;
    names_.close_scope();
  }

  // Declarations.

  void write(const checked::parameter& parameter, place where) {
    const checked::symbol& symbol = spec_.symbols[parameter.symbol];
    line("{} = {}.{}_parameter({}{});",
         declared("const " + number_type(parameter.symbol), parameter.symbol), at(where),
         is_real(symbol.of.component) ? "real" : "integer", c_string(symbol.name),
         parameter.preset ? ", " + terms_.value(*parameter.preset) : "");
  }

  void write(const checked::definition& definition, place where) {
    const checked::symbol& symbol = spec_.symbols[definition.symbol];
    const auto is_pointed = [](const term& part) { return part.kind == form::pointed; };
    if (terms_.in_meta ? contains(definition.value, is_pointed) : can_fail(definition.value))
      line("{};", at(where));
    std::string value = terms_.value(definition.value);
    std::string type = terms_.in_meta ? "dcl::expr" : number_type(definition.symbol);
    if (symbol.is == checked::role::table) {
      type = fmt::format("{}<{}>", terms_.in_meta ? "std::vector" : "dcl::table", type);
      if (!terms_.in_meta) value = fmt::format("{{{}, {}}}", c_string(symbol.name), value);
    }
    line("{} = {};",
         declared((symbol.is == checked::role::variable ? "" : "const ") + type, definition.symbol),
         value);
  }

  void write(const checked::requirement& required, place where) {
    line("if ({}, {}) job.fail({});", at(where), terms_.condition(required.condition, false),
         terms_.string(required.message));
  }

  void write(const checked::buffer& buffer, place where) {
    const checked::symbol& symbol = spec_.symbols[buffer.symbol];
    line("{} = {}.declare_buffer({}, {}, {{{}}});", declared("const dcl::buffer", buffer.symbol),
         at(where), c_string(symbol.name), cpp_type(symbol.of), terms_.values(buffer.extents));
  }

  void write(const checked::kernel& kernel, place where) {
    kernels_[kernel.name] = names_.take(kernel.name);
    const std::string start = fmt::format("const dcl::kernel {} = {}.declare_kernel({}",
                                          kernels_[kernel.name], at(where), c_string(kernel.name));
    if (!kernel.unit) return line("{});", start);
    const bool has_ids = !kernel.body.empty() &&
                         std::holds_alternative<checked::definition>(kernel.body[0].is) &&
                         std::get<checked::definition>(kernel.body[0].is).value.kind == form::id;
    line("{}, dcl::per::{}, [&]({}dcl::meta& meta) {{", start,
         kernel.unit == per::item ? "item" : "group", has_ids ? "" : "[[maybe_unused]] ");
    terms_.in_meta = true;
    write_inside(kernel.body);
    terms_.in_meta = false;
    line("}});");
  }

  void write(const checked::clause& clause, place where) {
    constexpr std::array reductions{"add", "min", "max", "bit_and", "bit_or", "bit_xor"};
    line("{}.{}({}{}, {{{}}});", at(where), clause.word,
         clause.combined ? fmt::format("dcl::reduction::{}, ",
                                       reductions.at(static_cast<std::size_t>(*clause.combined)))
                         : "",
         c_string(clause.pointer), terms_.values(clause.indices));
  }

  void write(const checked::split& split, place where) {
    line("{}.split({{{}}});", at(where), fmt::join(split.dimensions, ", "));
  }

  // Control flow.

  void write(const checked::for_loop& loop, place where) {
    names_.open_scope();
    line("for ({} : {}.each({})) {{",
         declared(terms_.in_meta ? "const dcl::expr&" : "const dcl::integer", loop.symbol),
         at(where), terms_.value(loop.range));
    write_inside(loop.body);
    line("}}");
    names_.close_scope();
  }

  void write(const checked::while_loop& loop, place /*where*/) {
    line("while ({}) {{", placed(loop.condition));
    write_inside(loop.body);
    line("}}");
  }

  void write(const checked::choice& choice, place /*where*/) {
    if (terms_.in_meta) return write_meta_choice(choice, 0);
    for (const checked::branch& branch : choice.branches) {
      line("{}if ({}) {{", &branch == choice.branches.data() ? "" : "} else ",
           placed(branch.condition));
      write_inside(branch.body);
    }
    if (!choice.otherwise.empty()) line("}} else {{");
    write_inside(choice.otherwise);
    line("}}");
  }

  /// Both arms are recorded, each under its own condition.
  void write_meta_choice(const checked::choice& choice, std::size_t index) {
    const checked::branch& branch = choice.branches[index];
    const auto open = [&](bool wanted) {
      line("if (const auto taken = {}.when({})) {{", at(branch.condition.where),
           terms_.condition(branch.condition, wanted));
    };
    open(true);
    write_inside(branch.body);
    line("}}");
    const bool is_last = index + 1 == choice.branches.size();
    if (is_last && choice.otherwise.empty()) return;
    open(false);
    if (is_last) {
      write_inside(choice.otherwise);
    } else {
      ++depth_;
      write_meta_choice(choice, index + 1);
      --depth_;
    }
    line("}}");
  }

  void write(const checked::loop_exit& /*exit*/, place /*where*/) { line("break;"); }

  void write(const checked::expansion& expansion, place where) {
    line("{{ // {}, called on line {}", expansion.name, where.line);
    write_inside(expansion.body);
    line("}}");
  }

  // The run block.

  void write(const checked::assignment& assignment, place where) {
    if (can_fail(assignment.value)) line("{};", at(where));
    // Compilers warn of `x = x`.
    if (assignment.value.kind == form::symbol && assignment.value.index == assignment.symbol)
      return;
    line("{} = {};", terms_.names.at(assignment.symbol), terms_.value(assignment.value));
  }

  void write(const checked::launch& launch, place where) {
    std::vector<std::string> sizes;
    for (const auto& [word, values] :
         {std::pair("over", &launch.over), std::pair("groups", &launch.groups),
          std::pair("local", &launch.local), std::pair("offset", &launch.offset)}) {
      if (!values->empty())
        sizes.push_back(fmt::format(".{} = {{{}}}", word, terms_.values(*values)));
    }
    line("{}.launch({}, {{{}}}, {{{}}});", at(where), kernels_.at(launch.kernel),
         terms_.values(launch.arguments), fmt::join(sizes, ", "));
  }

  void write(const checked::swap& swap, place where) {
    terms_.used.insert({swap.first, swap.second});
    line("{}.swap({}, {});", at(where), terms_.names.at(swap.first), terms_.names.at(swap.second));
  }

  void write(const checked::transfer& transfer, place where) {
    line("{}.{}({}{}, {});", at(where), transfer.word,
         transfer.subject.kind == form::slice ? "" : cpp_scalar(transfer.held) + ", ",
         terms_.value(transfer.subject), terms_.string(transfer.dataset));
  }

  void write(const checked::print& print, place where) {
    line("{}.print({});", at(where), terms_.string(print.line));
  }

  void write(const checked::copy& copy, place where) {
    line("{}.copy({}, {});", at(where), terms_.value(copy.target), terms_.value(copy.source));
  }

  void write(const checked::fill& fill, place where) {
    const std::string target = terms_.value(fill.target);
    if (fill.indices.empty())
      return line("{}.fill({}, {{{}}});", at(where), target, terms_.values(fill.leaves));
    line("{}.fill_by_formula({}, [=](const dcl::position& position) {{", at(where), target);
    write_inside(fill.indices);
    line("  return std::array<dcl::number, {}>{{{{{}}}}};", fill.leaves.size(),
         terms_.values(fill.leaves));
    line("}});");
  }

  const checked::spec& spec_;
  std::set<std::size_t> used_;
  term_writer terms_;
  cpp_names names_;
  std::map<std::string, std::string> kernels_;
  std::string text_;
  std::size_t depth_ = 1;
};

} // namespace

std::string write_plan(const checked::spec& spec) {
  const plan_writer plan(spec, plan_writer(spec, {}).used());
  std::string undefined;
  for (const std::string& name : plan.names().possible_macros())
    undefined += "#undef " + name + "\n";
  return fmt::format(
      "// The launch plan that dcl wrote for {}.\n#include <dcl/plan.hpp>\n{}\nnamespace {{\n\n"
      "void plan(dcl::job& job) {{\n{}}}\n\n{}\n}} // namespace\n\n"
      "int main(int argc, char** argv) {{ return dcl::run_job(argc, argv, describe(), plan); }}\n",
      c_string(spec.description.spec_path), undefined, plan.text(),
      write_description(spec.description));
}

} // namespace dcl

#include "compiler/ptx/parse.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ptx/limits.hpp"
#include "compiler/ptx/parse_operands.hpp"
#include "compiler/ptx/parse_variables.hpp"

namespace dcl::ptx {
namespace {

class parser {
public:
  explicit parser(std::string_view text) : in_(text), variables_(in_) {}

  module read_module() {
    const std::size_t start = in_.next_offset();
    if (!in_.accept(".version")) in_.refuse("'.version', with which PTX begins");
    in_.expect(token::form::number, "a version");
    module_.text = in_.text();
    module_.statements.push_back({since(start)});
    while (!in_.is_at(token::form::end)) {
      if (read_debugging()) continue;
      const std::size_t begin = in_.next_offset();
      module_.statements.emplace_back();
      read_declaration();
      module_.statements.back().written = since(begin);
    }
    return std::move(module_);
  }

private:
  [[nodiscard]] text_range since(std::size_t begin) const { return {begin, in_.taken_offset()}; }

  const std::string& declare(std::string declared) {
    return module_.statements.back().names.emplace_back(std::move(declared));
  }

  std::string name(std::string_view wanted) {
    return std::string(in_.expect(token::form::word, wanted).text);
  }

  int small_number() {
    return static_cast<int>(std::min<std::uint64_t>(parse_literal(in_), INT32_MAX));
  }

  void read_declaration() {
    const position where = in_.peek().where;
    if (in_.accept(".target")) {
      do {
        const std::string target = name("a target");
        module_.is_debug |= target == "debug";
        if (target == "map_f64_to_f32")
          throw fault(where, "'map_f64_to_f32' is not supported; compile for sm_13 or later");
      } while (in_.accept(","));
      return;
    }
    if (in_.accept(".address_size")) {
      if (parse_literal(in_) != 64)
        throw fault(where, "only '.address_size 64' is supported; compile with -m64");
      return;
    }
    if (in_.is_at(".pragma")) {
      read_pragma();
      return;
    }
    if (in_.accept(".alias")) return read_alias(where);
    const bool is_extern = in_.accept(".extern");
    while (in_.accept(".visible") || in_.accept(".weak") || in_.accept(".common")) {
    }
    if (in_.is_at(".entry") || in_.is_at(".func")) return read_function();
    for (variable& declared : variables_.read_statement()) {
      declared.is_extern = is_extern;
      const auto [known, is_new] = module_.variables.try_emplace(declare(declared.name), declared);
      if (!is_new && !is_extern && !known->second.is_extern) refuse_repeat(where, declared.name);
      if (!is_new && !is_extern) known->second = std::move(declared);
    }
  }

  /// An alias stays undefined, so that only the kernels that call it are refused.
  void read_alias(const position& where) {
    module_.functions[declare(name("a function"))].where = where;
    in_.expect(",");
    name("a function");
    in_.expect(";");
  }

  [[noreturn]] static void refuse_repeat(const position& where, const std::string& repeated) {
    throw fault(where, fmt::format("'{}' is defined twice", repeated));
  }

  bool read_debugging() {
    const int line = in_.peek().where.line;
    if (in_.accept(".file")) {
      const int number = small_number();
      std::string& path = module_.files[number];
      // Clang gives the folder apart.
      for (path.clear(); in_.is_at(token::form::string);) {
        const std::string_view part = in_.take().text;
        if (part[1] == '/') path.clear();
        if (!path.empty()) path += '/';
        path += part.substr(1, part.size() - 2);
      }
      in_.skip_line(line);
    } else if (in_.accept(".loc")) {
      read_source_line(line);
    } else if (in_.accept(".section")) {
      while (!in_.accept("}")) {
        if (in_.take().kind == token::form::end) in_.refuse("'}'");
      }
    } else {
      return false;
    }
    return true;
  }

  void read_source_line(int line) {
    const auto triple = [&] { return std::array{small_number(), small_number(), small_number()}; };
    const std::array<int, 3> own = triple();
    source_ = {own[0], own[1], own[2]};
    while (!in_.is_at(token::form::end) && in_.peek().where.line == line && !in_.is_at("}")) {
      if (in_.take().text != "inlined_at") continue;
      const std::array<int, 3> caller = triple();
      const auto known = outermost_.find(caller);
      source_ =
          known != outermost_.end() ? known->second : source_line{caller[0], caller[1], caller[2]};
    }
    outermost_[own] = source_;
  }

  /// Gives whether it forbids unrolling.
  bool read_pragma() {
    in_.expect(".pragma");
    bool forbids = false;
    do {
      forbids |= in_.expect(token::form::string, "a string").text == "\"nounroll\"";
    } while (in_.accept(","));
    in_.expect(";");
    return forbids;
  }

  std::vector<variable> read_parameters() {
    std::vector<variable> all;
    if (!in_.accept("(") || in_.accept(")")) return all;
    do {
      all.push_back(variables_.read_one());
    } while (in_.accept(","));
    in_.expect(")");
    return all;
  }

  parameter_list read_parameter_list(std::vector<variable>& into) {
    const std::size_t begin = in_.is_at("(") ? in_.next_offset() : in_.taken_offset();
    into = read_parameters();
    return {since(begin), into.empty()};
  }

  void read_function() {
    function read;
    read.where = in_.peek().where;
    read.is_kernel = in_.take().text == ".entry";
    if (!read.is_kernel) read.results = read_parameters();
    read.name = declare(name("a name"));
    module_.statements.back().parameters = read_parameter_list(read.parameters);
    while (in_.is_at(token::form::directive)) read_tuning(read);
    if (!in_.accept(";")) {
      source_ = {};
      read.body.begin = in_.next_offset() + 1;
      read_scope(read, std::nullopt, 0);
      read.body.end = in_.taken_offset() - 1;
    }
    function& known = module_.functions[read.name];
    if (!known.scopes.empty()) {
      if (!read.scopes.empty()) refuse_repeat(read.where, read.name);
      return;
    }
    if (read.is_kernel && !read.scopes.empty()) module_.kernels.push_back(read.name);
    known = std::move(read);
  }

  /// Those that are dropped are hints, or show again in instructions that are refused.
  void read_tuning(function& tuned) {
    if (in_.is_at(".pragma")) {
      read_pragma();
      return;
    }
    const std::size_t begin = in_.next_offset();
    const token directive = in_.take();
    std::array<std::int64_t, 3> sizes{1, 1, 1};
    for (std::size_t d = 0; d < sizes.size() && in_.is_at(token::form::number); ++d) {
      sizes.at(d) = std::min<std::int64_t>(small_number(), limit::window_bytes);
      in_.accept(",");
    }
    if (directive.text.find("cluster") != std::string_view::npos)
      module_.annotations.push_back(since(begin));
    if (directive.text == ".reqntid") tuned.required_threads = sizes;
    if (directive.text == ".maxntid") tuned.most_threads = sizes[0] * sizes[1] * sizes[2];
  }

  void read_scope(function& into, std::optional<std::size_t> parent, std::size_t depth) {
    if (depth > limit::nesting) {
      throw fault(in_.peek().where,
                  fmt::format("braces are nested more than {} deep", limit::nesting));
    }
    in_.expect("{");
    const std::size_t own = into.scopes.size();
    into.scopes.emplace_back().parent = parent;
    while (!in_.accept("}")) {
      position where = in_.peek().where;
      where.source = source_;
      const std::size_t begin = in_.next_offset();
      if (in_.accept(";")) continue;
      if (read_debugging()) {
        module_.annotations.push_back(since(begin));
      } else if (in_.is_at("{")) {
        read_scope(into, own, depth + 1);
      } else if (in_.is_at(".pragma")) {
        if (read_pragma()) into.instructions.push_back({where, {}, "nounroll", {}, own});
      } else if (const bool is_extern = in_.accept(".extern");
                 is_extern || variables_.is_at_declaration()) {
        for (variable& declared : variables_.read_statement()) {
          declared.is_extern = is_extern;
          // `%r<5>` and `%r` may stand side by side.
          const std::string key = declared.name + (declared.numbered > 0 ? "<>" : "");
          if (!into.scopes[own].variables.try_emplace(key, declared).second)
            refuse_repeat(declared.where, declared.name);
        }
      } else {
        read_statement(into, {where, {}, "", {}, own});
      }
    }
  }

  void read_statement(function& into, instruction read) {
    const std::size_t begin = in_.next_offset();
    if (in_.accept("@")) read.guard = parse_operand(in_, false);
    read.opcode = name("an instruction");
    if (!read.guard && in_.accept(":")) {
      if (!into.scopes[read.scope].labels.emplace(read.opcode, read_label(into)).second)
        refuse_repeat(read.where, read.opcode);
      return;
    }
    while (in_.is_at(token::form::directive)) read.opcode += in_.take().text;
    const bool is_call = read.opcode.starts_with("call");
    while (!in_.accept(";")) {
      if (!read.operands.empty() && !in_.accept(",")) in_.refuse("',' or ';'");
      read.operands.push_back(parse_operand(in_, is_call));
    }
    read.written = since(begin);
    into.instructions.push_back(std::move(read));
  }

  label read_label(function& in) {
    label read{in.instructions.size(), {}};
    if (in_.accept(".branchtargets") || in_.accept(".calltargets")) {
      do {
        read.targets.push_back(name("a label"));
      } while (in_.accept(","));
      in_.expect(";");
    } else if (in_.accept(".callprototype")) {
      std::vector<variable> unused = read_parameters();
      in_.expect("_");
      in.prototypes.push_back(read_parameter_list(unused));
      while (in_.is_at(token::form::directive) || in_.is_at(token::form::number)) in_.take();
      in_.expect(";");
    }
    return read;
  }

  lexer in_;
  variable_reader variables_;
  module module_;
  source_line source_;
  /// For each place in a source, the outermost call that it was last inlined at.
  std::map<std::array<int, 3>, source_line> outermost_;
};

} // namespace

module parse(std::string_view text) { return parser(text).read_module(); }

} // namespace dcl::ptx

#include "compiler/infer/function_text.hpp"

#include <fmt/ranges.h>

#include "compiler/infer/expression_text.hpp"

namespace dcl::infer {
namespace {

constexpr std::size_t line_width = 98;
constexpr std::size_t worth_a_name = 17;

std::string first_word(const std::string& path) {
  return path.substr(0, path.find_first_of(".[("));
}

bool is_identifier(const std::string& name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

class body_writer {
public:
  body_writer(const inferred_function& function, launches& kernel)
      : function_(function), kernel_(kernel), taken_{"by", "in", "none", "if", "else"} {
    for (const kernel_parameter& parameter : kernel.kernel.parameters)
      taken_.insert(first_word(parameter.name));
  }

  std::string fresh(const std::string& wish, const std::string& otherwise) {
    const std::string stem = is_identifier(wish) && !taken_.contains(wish) ? wish : otherwise;
    std::string name = stem;
    for (int number = 2; !taken_.insert(name).second; ++number)
      name = stem + std::to_string(number);
    return name;
  }

  void name_ids(const std::vector<std::string>& ids) {
    for (std::size_t d = 0; d < kernel_.dimensions.size(); ++d) {
      const launch_dimension& along = kernel_.dimensions.at(d);
      auto& names = expressions_.names;
      names[along.item_id.as_atom()] = fmt::format("get_global_id({})", d);
      names[along.group_id.as_atom()] = fmt::format("get_group_id({})", d);
      names[along.local_id.as_atom()] = fmt::format("get_local_id({})", d);
      if (d < ids.size())
        names[(function_.unit == per::item ? along.item_id : along.group_id).as_atom()] = ids[d];
    }
  }

  void reserve(const std::set<std::string>& names) { taken_.insert(names.begin(), names.end()); }

  /// The names of its constants end in `suffix`.
  std::vector<std::string> write(const std::vector<std::size_t>& pointers,
                                 const std::string& suffix) {
    std::vector<clause> clauses = function_.clauses;
    std::erase_if(clauses, [&](const clause& one) { return !holds(pointers, one.parameter); });
    std::ranges::stable_sort(clauses, {}, [](const clause& one) {
      return std::tuple(one.word != "reads", one.word, one.parameter);
    });
    for (const clause& one : clauses) name_tables(one.values(), suffix);
    for (const std::size_t p : pointers) name_tables(function_.assumed[p], suffix);
    name_repeats(clauses, suffix);
    write_blocks(std::move(clauses));
    write_unused(pointers);
    write_fallback(pointers);
    return std::move(lines_);
  }

private:
  [[nodiscard]] const std::string& name_of(std::size_t parameter) const {
    return kernel_.kernel.parameters[parameter].name;
  }

  void name_tables(const std::vector<poly>& values, const std::string& suffix) {
    for (const poly& value : values) {
      for (const atom* one : value.all_atoms()) {
        if (one->is != kind::lookup) continue;
        const std::vector entries(one->operands.begin() + 1, one->operands.end());
        if (expressions_.tables.contains(entries)) continue;
        std::vector<std::string> texts;
        texts.reserve(entries.size());
        for (const poly& entry : entries) texts.push_back(expressions_.text(entry));
        const std::string& name = expressions_.tables[entries] =
            fresh(one->name + suffix, "table" + suffix);
        lines_.push_back(fmt::format("let {} = {{{}}}", name, fmt::join(texts, ", ")));
      }
    }
  }

  void name_repeats(const std::vector<clause>& clauses, const std::string& suffix) {
    std::vector<std::pair<poly, const char*>> seen;
    for (const clause& one : clauses) {
      for (std::size_t d = 0; d < one.indices.size(); ++d) {
        const index_range& range = one.indices[d];
        constexpr std::array stems{"column", "row", "plane", "block"};
        const char* stem = one.indices.size() == 1 ? "start" : stems.at(one.indices.size() - 1 - d);
        // A constant stands outside the conditions that make its value safe.
        if (!range.first || (one.has(kinds_that_may_fail) && !one.guards.empty())) continue;
        seen.emplace_back(*range.first, stem);
        if (range.first != range.last) seen.emplace_back(*range.last, stem);
      }
    }
    for (auto& [value, stem] : seen) {
      std::vector<term> terms = value.terms();
      std::erase_if(terms, [](const term& one) { return poly(std::vector{one}).is_uniform(); });
      value = poly(std::move(terms));
    }
    for (const auto& [value, stem] : seen) {
      if (std::ranges::count(seen, value, &std::pair<poly, const char*>::first) < 2 ||
          value.has(kinds(kind::stepper, kind::element)))
        continue;
      const std::string text = expressions_.text(value);
      if (text.size() < worth_a_name) continue;
      const std::string name = fresh("", stem + suffix);
      lines_.push_back(fmt::format("let {} = {}", name, text));
      expressions_.constants.emplace_back(value, name);
    }
  }

  std::vector<std::string> headers_of(const clause& one) {
    std::vector<std::string> headers;
    const auto add_guards = [&](bool inside_loops) {
      std::string all;
      const auto count = std::ranges::count_if(one.guards, [&](const poly& guard) {
        return guard.has(kinds(kind::stepper)) == inside_loops;
      });
      for (const poly& guard : one.guards) {
        if (guard.has(kinds(kind::stepper)) != inside_loops) continue;
        all += all.empty() ? "if " : " && ";
        all += expressions_.text(guard, count > 1 ? expression_writer::level::comparison
                                                  : expression_writer::level::loose);
      }
      if (!all.empty()) headers.push_back(all);
    };
    add_guards(false);
    const std::set<std::string> outside = taken_;
    for (const auto& [variable, over] : one.loops) {
      std::string range = expressions_.text(over);
      if (over.first == over.last) range = fmt::format("({0})..({0})", range);
      expressions_.names[variable] = fresh(variable->name, "k");
      headers.push_back(fmt::format("for {} in {}", expressions_.names[variable], range));
    }
    taken_ = outside;
    add_guards(true);
    return headers;
  }

  void write_blocks(std::vector<clause> clauses) {
    // By the condition that stands round them, or "".
    std::vector<std::pair<std::string, std::vector<std::string>>> blocks{{}};
    while (!clauses.empty()) {
      const clause first = clauses[0];
      const auto others =
          std::stable_partition(clauses.begin(), clauses.end(), [&](const clause& one) {
            return one.guards == first.guards && one.loops == first.loops;
          });
      std::vector<std::string> headers = headers_of(first);
      const std::string outer = !headers.empty() && headers[0].starts_with("if ") ? headers[0] : "";
      if (!outer.empty()) headers.erase(headers.begin());
      auto block = std::ranges::find(blocks, outer, &decltype(blocks)::value_type::first);
      if (block == blocks.end()) block = blocks.insert(block, {outer, {}});
      for (std::string& line : nested(headers, statements_for({clauses.begin(), others})))
        block->second.push_back(std::move(line));
      clauses.erase(clauses.begin(), others);
    }
    for (const auto& [outer, lines] : blocks)
      add_lines(outer.empty() ? lines : nested({outer}, lines));
  }

  std::vector<std::string> statements_for(const std::vector<clause>& clauses) {
    std::size_t width = 0;
    for (const clause& one : clauses) width = std::max(width, one.word.size());
    std::vector<std::string> lines;
    std::string open_word;
    for (const clause& one : clauses) {
      std::vector<std::string> indices;
      indices.reserve(one.indices.size());
      for (const index_range& range : one.indices) indices.push_back(expressions_.text(range));
      const std::string slice =
          fmt::format("{}[{}]", name_of(one.parameter), fmt::join(indices, ", "));
      if (!one.note.empty()) lines.push_back(fmt::format("# Widened, as {}.", one.note));
      if (one.note.empty() && one.word == open_word &&
          lines.back().size() + slice.size() + 6 < line_width) {
        lines.back() += ", " + slice;
      } else {
        lines.push_back(fmt::format("{:{}} {}", one.word, width, slice));
      }
      open_word = one.note.empty() ? one.word : "";
    }
    return lines;
  }

  void add_lines(const std::vector<std::string>& lines) {
    lines_.insert(lines_.end(), lines.begin(), lines.end());
  }

  static std::vector<std::string> nested(const std::vector<std::string>& headers,
                                         std::vector<std::string> lines) {
    for (std::size_t depth = headers.size(); depth-- > 0;) {
      if (lines.size() == 1 && !lines[0].ends_with('}') &&
          2 * depth + headers[depth].size() + lines[0].size() + 5 <= line_width) {
        lines[0] = fmt::format("{} {{ {} }}", headers[depth], lines[0]);
        continue;
      }
      for (std::string& line : lines) line.insert(0, "  ");
      lines.insert(lines.begin(), headers[depth] + " {");
      lines.emplace_back("}");
    }
    return lines;
  }

  void write_unused(const std::vector<std::size_t>& pointers) {
    std::vector<std::string> names;
    for (const std::size_t p : pointers) {
      const auto mentions = [&](const clause& one) {
        return one.parameter == p || std::ranges::any_of(one.values(), [&](const poly& value) {
                 return std::ranges::any_of(value.all_atoms(), [&](const atom* a) {
                   return a->is == kind::element && a->index == static_cast<int>(p);
                 });
               });
      };
      if (function_.assumed[p].empty() && std::ranges::none_of(function_.clauses, mentions))
        names.push_back(name_of(p));
    }
    if (!names.empty()) lines_.push_back(fmt::format("unused {}", fmt::join(names, ", ")));
  }

  void write_fallback(const std::vector<std::size_t>& pointers) {
    std::vector<poly> assumed;
    std::vector<clause> wide_clauses;
    for (const std::size_t p : pointers) {
      for (const poly& condition : function_.assumed[p]) add_once(assumed, condition);
      if (!function_.assumed[p].empty()) wide_clauses.push_back({function_.widest_words[p], p});
    }
    if (wide_clauses.empty()) return;
    std::ranges::stable_sort(wide_clauses, {}, &clause::word);
    lines_.emplace_back(
        "# Beyond these limits, the kernel's integers may wrap round or change sign.");
    const std::vector<poly> all = assumed;
    std::erase_if(assumed, [&](const poly& one) {
      return std::ranges::any_of(all, [&](const poly& other) {
        return other != one && one.as(kind::at_least_zero) != nullptr &&
               other.as(kind::at_least_zero) != nullptr &&
               less(other.as_atom()->operands[0], one.as_atom()->operands[0]) == 1;
      });
    });
    std::vector<std::string> tests{"if"};
    for (const poly& condition : assumed) {
      const std::string test =
          expressions_.text(opposite(condition), expression_writer::level::both);
      if (tests.back() != "if" && tests.back().size() + test.size() + 8 > line_width)
        tests.emplace_back("  ");
      tests.back() += (tests.back() == "if" ? " " : " || ") + test;
    }
    add_lines({tests.begin(), tests.end() - 1});
    add_lines(nested({tests.back()}, statements_for(wide_clauses)));
  }

  const inferred_function& function_;
  launches& kernel_;
  std::set<std::string> taken_;
  expression_writer expressions_;
  std::vector<std::string> lines_;
};

} // namespace

std::string function_text(const inferred_function& function, const kernel_summary& summary,
                          launches& kernel, std::size_t ids) {
  body_writer body(function, kernel);
  const bool is_per_item = function.unit == per::item;
  std::vector<std::string> names;
  for (std::size_t d = 0; d < ids; ++d) {
    const std::string axis = ids == 1 ? (is_per_item ? "i" : "") : std::string(1, "xyz"[d]);
    names.push_back(body.fresh((is_per_item ? summary.item_names : summary.group_names).at(d),
                               is_per_item ? axis : "g" + axis));
  }
  body.name_ids(names);
  std::vector<std::size_t> pointers;
  for (std::size_t p = 0; p < kernel.kernel.parameters.size(); ++p) {
    if (takes_buffer(kernel.kernel.parameters[p])) pointers.push_back(p);
  }
  std::string text = fmt::format("kernel {} per {} ({}) {{\n", kernel.kernel.name,
                                 is_per_item ? "item" : "group", fmt::join(names, ", "));
  for (const std::string& line : body.write(pointers, "")) text += "  " + line + "\n";
  if (!function.why_whole.empty())
    text += fmt::format("  # It is left whole, as {}.\n  split none\n", function.why_whole);
  return text + "}\n";
}

std::string pointer_text(const inferred_function& function, launches& kernel, std::size_t parameter,
                         const written_names& written) {
  const std::string& pointer = kernel.kernel.parameters[parameter].name;
  std::vector<poly> values = function.assumed[parameter];
  for (const clause& one : function.clauses) {
    if (one.parameter != parameter) continue;
    for (const poly& value : one.values()) values.push_back(value);
  }
  for (const poly& value : values) {
    for (const atom* one : value.all_atoms()) {
      // The meta-function's own name would hide the kernel's.
      if ((one->is == kind::named || one->is == kind::element) &&
          written.all.contains(first_word(one->name)))
        return fmt::format("{} {}[*]", function.widest_words[parameter], pointer);
    }
  }
  body_writer body(function, kernel);
  body.reserve(written.all);
  body.name_ids(written.ids);
  const std::string suffix = is_identifier(pointer) ? pointer : std::to_string(parameter);
  return fmt::to_string(fmt::join(body.write({parameter}, "_" + suffix), "\n"));
}

} // namespace dcl::infer

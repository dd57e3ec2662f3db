#include "compiler/ir/print_tree.hpp"

#include <algorithm>

namespace dcl::ir {
namespace {

using kind = control_statement::kind;
using position = control_sequence::const_iterator;

bool is_conditional_break(const control_statement& statement) {
  return statement.is == kind::branch && statement.otherwise.empty() &&
         statement.body.size() == 1 && statement.body.front().is == kind::break_loop;
}

bool continues(const control_sequence& body) {
  return std::any_of(body.begin(), body.end(), [](const control_statement& each) {
    return each.is == kind::continue_loop ||
           (each.is == kind::branch && (continues(each.body) || continues(each.otherwise)));
  });
}

class tree_printer {
public:
  tree_printer(const std::vector<block_text>& blocks, c_names& names)
      : blocks_(blocks), names_(names) {}

  std::string print(const control_tree& tree) {
    while (flags_.size() < tree.flags)
      line("bool " + flags_.emplace_back(names_.fresh("go" + std::to_string(flags_.size()))) + ";");
    while (selectors_.size() < tree.selectors)
      line("uint " + selectors_.emplace_back(names_.fresh("entry")) + ";");
    for (const control_statement& statement : tree.body) print(statement);
    return std::move(text_);
  }

private:
  void line(const std::string& text) { text_.append(2 * depth_, ' ').append(text) += '\n'; }

  void indented(position begin, position end) {
    ++depth_;
    for (; begin != end; ++begin) print(*begin);
    --depth_;
  }

  [[nodiscard]] std::string text_of(const condition& test) const {
    switch (test.is) {
      case condition::kind::chooses: {
        const auto& [taken, not_taken] = blocks_[test.subject].choices[test.value];
        return test.is_negated ? not_taken : taken;
      }
      case condition::kind::flag: return (test.is_negated ? "!" : "") + flags_[test.subject];
      case condition::kind::selector:
        return selectors_[test.subject] + (test.is_negated ? " != " : " == ") +
               std::to_string(test.value);
      default: break;
    }
    std::string text;
    for (const condition& part : test.parts) {
      if (!text.empty()) text += test.is == condition::kind::all ? " && " : " || ";
      text += tight(text_of(part));
    }
    return text;
  }

  void print(const control_statement& statement) {
    switch (statement.is) {
      case kind::run:
        for (const std::string& each : blocks_[statement.subject].statements) line(each);
        break;
      case kind::set_flag:
        line(flags_[statement.subject] + (statement.value != 0 ? " = true;" : " = false;"));
        break;
      case kind::set_selector:
        line(selectors_[statement.subject] + " = " + std::to_string(statement.value) + ";");
        break;
      case kind::branch: print_branch(statement); break;
      case kind::loop: print_loop(statement); break;
      case kind::break_loop: line("break;"); break;
      case kind::continue_loop: line("continue;"); break;
    }
  }

  void print_branch(const control_statement& first) {
    if (is_conditional_break(first)) return line("if (" + text_of(first.test) + ") break;");
    const control_statement* branch = &first;
    for (const char* start = "if (";; start = "} else if (") {
      line(start + text_of(branch->test) + ") {");
      indented(branch->body.begin(), branch->body.end());
      if (branch->otherwise.size() != 1 || branch->otherwise.front().is != kind::branch) break;
      branch = &branch->otherwise.front();
    }
    if (!branch->otherwise.empty()) {
      line("} else {");
      indented(branch->otherwise.begin(), branch->otherwise.end());
    }
    line("}");
  }

  void print_loop(const control_statement& loop) {
    const control_sequence& body = loop.body;
    if (loop.unroll == tunable_unroll) {
      line(tunable_unroll_macro);
    } else if (loop.unroll) {
      line("#pragma unroll" + (*loop.unroll == 0 ? "" : " " + std::to_string(*loop.unroll)));
    }
    if (!body.empty() && is_conditional_break(body.front())) {
      line("while (" + text_of(negated(body.front().test)) + ") {");
      indented(std::next(body.begin()), body.end());
      line("}");
    } else if (!body.empty() && is_conditional_break(body.back()) && !continues(body)) {
      line("do {");
      indented(body.begin(), std::prev(body.end()));
      line("} while (" + text_of(negated(body.back().test)) + ");");
    } else {
      line("for (;;) {");
      indented(body.begin(), body.end());
      line("}");
    }
  }

  const std::vector<block_text>& blocks_;
  c_names& names_;
  std::vector<std::string> flags_;
  std::vector<std::string> selectors_;
  std::string text_;
  std::size_t depth_ = 1;
};

} // namespace

std::string print_tree(const control_tree& tree, const std::vector<block_text>& blocks,
                       c_names& names) {
  return tree_printer(blocks, names).print(tree);
}

} // namespace dcl::ir

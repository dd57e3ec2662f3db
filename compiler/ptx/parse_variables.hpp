// The part of the parser that reads declarations of registers, parameters and variables.
#pragma once

#include "compiler/ptx/lexer.hpp"
#include "compiler/ptx/syntax.hpp"

namespace dcl::ptx {

/// For "shared" and the like, without the dot.
std::optional<space> space_named(std::string_view name);

/// Reads the declarations of one module, and holds their initial values to the limit.
class variable_reader {
public:
  explicit variable_reader(lexer& in) : in_(in) {}

  [[nodiscard]] bool is_at_declaration() const;
  /// One name, as in a list of parameters.
  variable read_one();
  /// As in `.reg .f32 a, b;`
  std::vector<variable> read_statement();

private:
  variable read_type();
  void read_name(variable& declared);
  void read_values(variable& declared, std::size_t depth, std::size_t start);
  void read_value(variable& declared, std::size_t offset);

  lexer& in_;
  /// For the variable being read, the bytes of an element at each depth of braces.
  std::vector<std::size_t> strides_;
  std::size_t initial_bytes_ = 0;
};

} // namespace dcl::ptx

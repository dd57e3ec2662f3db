// A PTX module as it is written. Nothing here knows what an instruction means.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ptx/fault.hpp"

namespace dcl::ptx {

/// Where an address points.
enum class space : std::uint8_t { generic, reg, global, constant, shared, local, param };

/// Some bytes of `module::text`.
struct text_range {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// A list of parameters with its parentheses. If it is left out, the range is empty.
struct parameter_list {
  text_range written{};
  bool is_empty = true;
};

struct operand {
  enum class form : std::uint8_t {
    name,    ///< A register, variable, function or label, plus `bits`.
    integer, ///< `bits`
    single,  ///< The float whose bits are `bits`.
    real,    ///< The double whose bits are `bits`.
    address, ///< `[name + bits]`. The name may be empty.
    vector,  ///< `{a, b}`
    list,    ///< `(a, b)`
    pair     ///< `a|b`
  };
  form kind = form::name;
  std::string name{};
  std::uint64_t bits = 0;
  /// `!p`
  bool is_negated = false;
  std::vector<operand> parts{};
};

/// An address in an initial value, as in `generic(table) + 4`.
struct initial_address {
  std::size_t offset = 0;
  std::size_t bytes = 0;
  std::string name;
  std::uint64_t addend = 0;
  /// Where the address is given a byte at a time, the bits to skip.
  unsigned shift = 0;
};

/// A register, a parameter, or a variable in memory.
struct variable {
  position where;
  space in = space::reg;
  std::string name;
  /// As in "f32".
  std::string type;
  unsigned lanes = 1;
  /// For `%r<5>`, 5. Otherwise 0.
  std::size_t numbered = 0;
  /// 0 for an array whose extent is left open.
  std::size_t bytes = 0;
  std::size_t alignment = 1;
  bool is_array = false;
  bool is_extern = false;
  /// For a parameter with `.ptr`.
  bool is_pointer = false;
  /// The bytes that follow these are zero.
  std::vector<std::uint8_t> initial;
  std::vector<initial_address> addresses;
};

struct instruction {
  position where;
  std::optional<operand> guard;
  /// As in "ld.global.f32".
  std::string opcode;
  std::vector<operand> operands;
  /// An index into `function::scopes`.
  std::size_t scope = 0;
  text_range written{};
};

struct label {
  /// The index of the instruction that follows it.
  std::size_t instruction = 0;
  /// From `.branchtargets` or `.calltargets`.
  std::vector<std::string> targets;
};

/// What is declared between a pair of braces.
struct scope {
  std::optional<std::size_t> parent;
  std::map<std::string, variable> variables;
  std::map<std::string, label> labels;
};

struct function {
  position where;
  std::string name;
  bool is_kernel = false;
  std::vector<variable> results;
  std::vector<variable> parameters;
  /// From `.reqntid` and `.maxntid`.
  std::optional<std::array<std::int64_t, 3>> required_threads;
  std::optional<std::int64_t> most_threads;
  /// The outermost first. Empty for a function that is only declared.
  std::vector<scope> scopes;
  /// `.pragma "nounroll"` is among them, with the opcode "nounroll".
  std::vector<instruction> instructions;
  /// Between the outermost braces.
  text_range body{};
  /// From `.callprototype`.
  std::vector<parameter_list> prototypes{};
};

/// A statement outside any function, or a whole function.
struct module_statement {
  text_range written{};
  /// What it declares or defines.
  std::vector<std::string> names{};
  /// For a function.
  parameter_list parameters{};
};

struct module {
  std::string text;
  /// In the order of the text, without the directives for debuggers.
  std::vector<module_statement> statements;
  /// The directives within those that give a source's lines, or group blocks in clusters.
  std::vector<text_range> annotations;
  /// By their PTX names, which are mangled unless they are `extern "C"`.
  std::map<std::string, variable> variables;
  std::map<std::string, function> functions;
  /// In the order of the text.
  std::vector<std::string> kernels;
  /// From `.file`.
  std::map<int, std::string> files;
  /// From `.target`. NVIDIA's assembler then fuses no product with a sum.
  bool is_debug = false;
};

} // namespace dcl::ptx

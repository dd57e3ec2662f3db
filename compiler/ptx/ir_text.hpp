// A writer of one LLVM function as text. LLVM then checks every type as it reads it, whatever the
// PTX held, and the lifter needs none of its headers.
#pragma once

#include <set>
#include <vector>

#include "compiler/ptx/data_type.hpp"

namespace dcl::ptx {

struct value {
  data_type type;
  std::string text;

  [[nodiscard]] std::string typed() const { return type.in_llvm() + " " + text; }
};

value constant(data_type type, std::uint64_t bits);

class ir_text {
public:
  /// With `order`, a call's value depends on its arguments alone, but it must keep its place.
  enum class effects : std::uint8_t { none, order, some, convergent };

  /// `result = instruction`, where the result may have a type that `value` cannot hold.
  std::string emit(const std::string& instruction);
  value emit(data_type type, const std::string& instruction) { return {type, emit(instruction)}; }
  void statement(const std::string& instruction);

  /// Gives a pointer to a variable that lives as long as the function.
  std::string variable(data_type type);
  value load(data_type type, const std::string& pointer);
  void store(const value& stored, const std::string& pointer);

  std::string new_label();
  /// The block before it must have been ended.
  void begin(const std::string& label);
  void jump(const std::string& label) { statement("br label " + label); }

  value binary(std::string_view operation, const value& a, const value& b);
  value binary(std::string_view operation, const value& a, std::uint64_t b);
  /// As in "icmp slt".
  value compare(std::string_view test, const value& a, const value& b);
  value select(const value& condition, const value& a, const value& b);
  value cast(std::string_view operation, const value& from, data_type to);
  /// Keeps the bits, cutting them short or extending them as the type of `from` asks.
  value resize(const value& from, data_type to);

  /// `arguments` have their types in front. The result of a function of type "void" is "".
  std::string call(const std::string& result, const std::string& function,
                   const std::vector<std::string>& arguments, effects has);
  value call(data_type result, const std::string& function, const std::vector<value>& arguments,
             effects has = effects::none);
  /// For a function whose arguments vary.
  std::string call_variadic(const std::string& result, const std::string& function,
                            const std::vector<std::string>& arguments);
  /// `llvm.NAME`, overloaded on the type of its first argument.
  value intrinsic(std::string_view name, const std::vector<value>& arguments);

  [[nodiscard]] std::string module_text(const std::string& function_head) const;

private:
  std::string call_as(const std::string& result, const std::string& type,
                      const std::string& function, const std::vector<std::string>& arguments);

  std::string variables_;
  std::string body_;
  std::set<std::string> declarations_;
  std::size_t names_ = 0;
};

} // namespace dcl::ptx

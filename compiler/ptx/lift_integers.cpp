// Arithmetic on integers.
#include <fmt/format.h>

#include "compiler/ptx/lifter.hpp"

namespace dcl::ptx {

lifter::handlers lifter::integer_handlers() {
  return {{"add", &lifter::lift_sum},          {"sub", &lifter::lift_sum},
          {"addc", &lifter::lift_sum},         {"subc", &lifter::lift_sum},
          {"mul", &lifter::lift_product},      {"mad", &lifter::lift_product},
          {"madc", &lifter::lift_product},     {"mul24", &lifter::lift_product24},
          {"mad24", &lifter::lift_product24},  {"div", &lifter::lift_division},
          {"rem", &lifter::lift_division},     {"abs", &lifter::lift_sign},
          {"neg", &lifter::lift_sign},         {"min", &lifter::lift_extreme},
          {"max", &lifter::lift_extreme},      {"sad", &lifter::lift_absolute_difference},
          {"dp4a", &lifter::lift_dot_product}, {"dp2a", &lifter::lift_dot_product}};
}

void lifter::lift_sum() {
  const data_type type = take_integer_type();
  const std::string& name = opcode_.name();
  if (type == s32 && name.size() == 3 && opcode_.take("sat"))
    return lift_pure(type, {type, type}, name + "_sat((int)a, (int)b)");
  const std::vector<value> inputs{read(1, type), read(2, type)};
  if (current().opcode.find(".cc") != std::string::npos || name.ends_with('c'))
    return lift_carrying(type, inputs, "");
  write(ir_.binary(name, inputs[0], inputs[1]));
}

/// A subtraction adds the complement, as the hardware does, so its flag is set when nothing is
/// borrowed. NVIDIA's compiler keeps the real flag from one volatile statement to the next.
void lifter::lift_carrying(data_type type, const std::vector<value>& inputs,
                           const std::string& part) {
  require(type.bits >= 32);
  const bool subtracts = opcode_.name().starts_with("sub");
  const bool is_product = inputs.size() == 3;
  const std::string word = type.in_opencl();
  const std::string left =
      !is_product ? "a"
                  : (part == "lo" ? "a * b"
                                  : fmt::format("mul_hi(({0})a, ({0})b)", type.signed_in_opencl()));
  const std::string portable =
      fmt::format("const {0} left = {1}, sum = left + {2}, r = sum + {3};\n{4}return r;", word,
                  left, is_product ? "c" : (subtracts ? "~b" : "b"),
                  opcode_.name().ends_with('c') ? "*(uint*)carry" : (subtracts ? "1" : "0"),
                  opcode_.take("cc") ? "*(uint*)carry = sum < left || r < sum;\n" : "");
  const std::string native = fmt::format(
      "{0} r;\nasm volatile(\"{1} %0, %1, %2{2};\" : \"={3}\"(r) : \"{3}\"(a), \"{3}\"(b){4});\n"
      "return r;",
      word, current().opcode, is_product ? ", %3" : "", constraint_of(type),
      is_product ? fmt::format(", \"{}\"(c)", constraint_of(type)) : "");
  const std::string function = library_.define(
      {word, support_name(current().opcode),
       fmt::format("uchar* carry, {0} a, {0} b{1}", word, is_product ? ", " + word + " c" : ""),
       portable, native});
  std::vector<std::string> arguments{"ptr " + carry_};
  for (const value& input : inputs) arguments.push_back(input.typed());
  write({type, ir_.call(type.in_llvm(), function, arguments, ir_text::effects::some)});
}

void lifter::lift_product() {
  const data_type type = take_integer_type();
  const std::string part = opcode_.take_one({"lo", "hi", "wide"});
  require(!part.empty() && (part != "wide" || type.bits < 64));
  const bool adds = opcode_.name() != "mul";
  if (adds && part == "hi" && type == s32 && opcode_.take("sat"))
    return lift_pure(type, {type, type, type}, "add_sat(mul_hi((int)a, (int)b), (int)c)");
  const value a = read(1, type);
  const value b = read(2, type);
  if (adds && part != "wide" &&
      (current().opcode.find(".cc") != std::string::npos || opcode_.name() == "madc")) {
    return lift_carrying(type, {a, b, read(3, type)}, part);
  }
  require(opcode_.name() != "madc");
  const data_type result = part == "wide" ? type.sized(2 * type.bits) : type;
  const value product =
      part != "hi" ? ir_.binary("mul", ir_.resize(a, result), ir_.resize(b, result))
                   : pure(fmt::format("mul.hi.{}{}", type.is_signed() ? 's' : 'u', type.bits), type,
                          {a, b}, fmt::format("mul_hi(({0})a, ({0})b)", type.signed_in_opencl()));
  write(adds ? ir_.binary("add", product, read(3, result)) : product);
}

void lifter::lift_product24() {
  const data_type type = take_integer_type();
  const std::string part = opcode_.take_one({"lo", "hi"});
  require(type.bits == 32 && !part.empty());
  const std::string product =
      fmt::format("(uint)((long)(({0})(a << 8) >> 8) * (({0})(b << 8) >> 8) >> {1})",
                  type.signed_in_opencl(), part == "hi" ? 16 : 0);
  if (opcode_.name() == "mul24") return lift_pure(type, {type, type}, product);
  const bool saturates = type == s32 && part == "hi" && opcode_.take("sat");
  lift_pure(type, {type, type, type},
            saturates ? fmt::format("add_sat((int){}, (int)c)", product) : product + " + c");
}

/// PTX leaves the result of a division by zero open, but it must not stop a CPU.
void lifter::lift_division() {
  const data_type type = take_integer_type();
  const bool is_remainder = opcode_.name() == "rem";
  const std::string overflow =
      type.is_signed()
          ? fmt::format("({})b == -1 ? {} : ", type.signed_in_opencl(), is_remainder ? "0" : "-a")
          : "";
  lift_pure(type, {type, type},
            fmt::format("b == 0 ? -1L : {0}({1})a {2} ({1})b", overflow, type.signed_in_opencl(),
                        is_remainder ? '%' : '/'));
}

void lifter::lift_sign() {
  const value a = read(1, take_integer_type());
  write(opcode_.name() == "neg" ? ir_.binary("sub", constant(a.type, 0), a)
                                : ir_.intrinsic("abs", {a, constant(pred, 0)}));
}

void lifter::lift_extreme() {
  const data_type type = take_integer_type();
  const value extreme = ir_.intrinsic((type.is_signed() ? "s" : "u") + opcode_.name(),
                                      {read(1, type), read(2, type)});
  write(type == s32 && opcode_.take("relu") ? ir_.intrinsic("smax", {extreme, constant(type, 0)})
                                            : extreme);
}

void lifter::lift_absolute_difference() {
  const data_type type = take_integer_type();
  lift_pure(type, {type, type, type},
            fmt::format("c + (({0})a < ({0})b ? b - a : a - b)", type.signed_in_opencl()));
}

void lifter::lift_dot_product() {
  const bool is_four = opcode_.name() == "dp4a";
  const std::string half = is_four ? "lo" : opcode_.take_one({"lo", "hi"});
  const data_type first = take_integer_type();
  const data_type second = take_integer_type();
  require(!half.empty() && first.bits == 32 && second.bits == 32);
  const unsigned width = is_four ? 8 : 16;
  std::string sum = "c";
  for (unsigned i = 0; i < 32 / width; ++i) {
    sum +=
        fmt::format(" + ({})(a >> {}) * ({})(b >> {})", first.sized(width).signed_in_opencl(),
                    i * width, second.sized(8).signed_in_opencl(), 8 * i + (half == "hi" ? 16 : 0));
  }
  lift_pure(u32, {u32, u32, u32}, sum);
}

} // namespace dcl::ptx

// Logic, shifts and bit fields.
#include <fmt/format.h>

#include "compiler/ptx/lifter.hpp"

namespace dcl::ptx {

lifter::handlers lifter::bit_handlers() {
  return {{"and", &lifter::lift_logic},        {"or", &lifter::lift_logic},
          {"xor", &lifter::lift_logic},        {"not", &lifter::lift_logic},
          {"cnot", &lifter::lift_logic},       {"lop3", &lifter::lift_logic_table},
          {"shl", &lifter::lift_shift},        {"shr", &lifter::lift_shift},
          {"shf", &lifter::lift_funnel_shift}, {"popc", &lifter::lift_bit_count},
          {"clz", &lifter::lift_bit_count},    {"bfind", &lifter::lift_bit_count},
          {"brev", &lifter::lift_bit_count},   {"bfe", &lifter::lift_bit_field},
          {"bfi", &lifter::lift_bit_field},    {"prmt", &lifter::lift_permutation},
          {"bmsk", &lifter::lift_bit_mask},    {"szext", &lifter::lift_bit_mask},
          {"fns", &lifter::lift_nth_bit}};
}

void lifter::lift_logic() {
  const data_type type = take_type();
  require(type.is_integral() || type == pred);
  const value a = read(1, type);
  if (opcode_.name() == "not") return write(ir_.binary("xor", a, ~std::uint64_t{0}));
  if (opcode_.name() == "cnot")
    return write(ir_.resize(ir_.compare("icmp eq", a, constant(type, 0)), type));
  write(ir_.binary(opcode_.name(), a, read(2, type)));
}

/// The sum of the table's true rows, which any compiler reduces again.
void lifter::lift_logic_table() {
  require(take_integer_type().bits == 32 && at(4).kind == operand::form::integer);
  const std::array inputs{read(3, u32), read(2, u32), read(1, u32)};
  value result = constant(u32, 0);
  for (unsigned row = 0; row < 8; ++row) {
    if ((at(4).bits >> row & 1U) == 0) continue;
    value term = constant(u32, ~0U);
    for (unsigned i = 0; i < inputs.size(); ++i)
      term = ir_.binary("and", term, ir_.binary("xor", inputs.at(i), (row >> i & 1U) - 1));
    result = ir_.binary("or", result, term);
  }
  write(result);
}

/// Unlike C, PTX lets a shift take out every bit.
void lifter::lift_shift() {
  const data_type type = take_integer_type();
  const bool is_left = opcode_.name() == "shl";
  const bool keeps_sign = !is_left && type.is_signed();
  if (const operand& count = at(2); count.kind == operand::form::integer && count.bits < type.bits)
    return write(
        ir_.binary(is_left ? "shl" : (keeps_sign ? "ashr" : "lshr"), read(1, type), count.bits));
  lift_pure(type, {type, u32},
            keeps_sign ? fmt::format("({})a >> min(b, {}u)", type.signed_in_opencl(), type.bits - 1)
                       : fmt::format("b < {} ? a {} b : 0", type.bits, is_left ? "<<" : ">>"));
}

void lifter::lift_funnel_shift() {
  const std::string direction = opcode_.take_one({"l", "r"});
  const std::string mode = opcode_.take_one({"clamp", "wrap"});
  require(take_integer_type().bits == 32 && !direction.empty() && !mode.empty());
  const char* const count = mode == "clamp" ? "min(c, 32u)" : "(c & 31)";
  lift_pure(u32, {u32, u32, u32},
            direction == "l" ? fmt::format("upsample(b, a) << {} >> 32", count)
                             : fmt::format("upsample(b, a) >> {}", count));
}

void lifter::lift_bit_count() {
  const data_type type = take_integer_type();
  require(type.bits >= 32);
  const std::string& name = opcode_.name();
  if (name == "popc" || name == "clz")
    return lift_pure(u32, {type}, name == "popc" ? "popcount(a)" : "clz(a)");
  if (name == "bfind") {
    return lift_pure(
        u32, {type},
        fmt::format("{}return a == 0 ? ~0u : {}clz(a);",
                    type.is_signed() ? fmt::format("if (a >> {}) a = ~a;\n", type.bits - 1) : "",
                    opcode_.take("shiftamt") ? "" : fmt::format("{} - ", type.bits - 1)));
  }
  lift_pure(type, {type},
            fmt::format(R"(
{0} low = ~({0})0;
for (uint width = {1}; width > 0; width /= 2) {{
  low ^= low << width;
  a = (a >> width & low) | (a << width & ~low);
}}
return a;)",
                        type.in_opencl(), type.bits / 2));
}

void lifter::lift_bit_field() {
  const data_type type = take_integer_type();
  require(type.bits >= 32);
  const bool inserts = opcode_.name() == "bfi";
  // The part of the field that lies inside the word.
  const std::string field =
      fmt::format(R"(
const uint first = min({2} & 255, {1}u), size = min({3} & 255, {1} - first);
const {0} ones = size == 0 ? 0 : ~({0})0 >> ({1} - size);
)",
                  type.in_opencl(), type.bits, inserts ? 'c' : 'b', inserts ? 'd' : 'c');
  if (inserts) {
    return lift_pure(type, {type, type, u32, u32},
                     field + "return (b & ~(ones << first)) | (a & ones) << first;");
  }
  lift_pure(type, {type, u32, u32},
            field + (type.is_signed()
                         ? "return (a >> first & ones) | ((c & 255) && a >> (first + size - 1) & 1 "
                           "? ~ones : 0);"
                         : "return a >> first & ones;"));
}

void lifter::lift_bit_mask() {
  const std::string mode = opcode_.take_one({"clamp", "wrap"});
  const data_type type = take_integer_type();
  require(type.bits == 32 && !mode.empty());
  const char* const limited = mode == "clamp" ? "min({}, 32u)" : "({} & 31)";
  const std::string ones =
      fmt::format("const uint ones = (1UL << {}) - 1;\n", fmt::format(fmt::runtime(limited), 'b'));
  lift_pure(u32, {u32, u32},
            ones + (opcode_.name() == "bmsk" ? fmt::format("return (ulong)ones << {};",
                                                           fmt::format(fmt::runtime(limited), 'a'))
                    : type.is_signed() ? "return a & (ones ^ ones >> 1) ? a | ~ones : a & ones;"
                                       : "return a & ones;"));
}

void lifter::lift_nth_bit() {
  require(take_integer_type().bits == 32);
  lift_pure(u32, {u32, u32, u32}, R"(
if (c == 0) return a >> b & 1 ? b : ~0u;
for (uint left = abs((int)c); b < 32; b += (int)c > 0 ? 1 : -1) {
  if (a >> b & 1 && --left == 0) return b;
}
return ~0u;)");
}

/// Each mode is a choice among four selectors of the general form.
void lifter::lift_permutation() {
  static const std::map<std::string, std::uint64_t> modes{
      {"f4e", 0x6543'5432'4321'3210}, {"b4e", 0x0123'7012'6701'5670},
      {"rc8", 0x3333'2222'1111'0000}, {"ecl", 0x3333'3222'3211'3210},
      {"ecr", 0x3210'2210'1110'0000}, {"rc16", 0x3232'1010'3232'1010}};
  require(take_integer_type().bits == 32);
  const std::string mode = opcode_.take_one({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  lift_pure(u32, {u32, u32, u32},
            (mode.empty() ? "" : fmt::format("c = {:#x}UL >> 16 * (c & 3);", modes.at(mode))) + R"(
uint r = 0;
for (uint i = 0; i < 4; ++i, c >>= 4) {
  const char byte = upsample(b, a) >> 8 * (c & 7);
  r |= (uint)(uchar)(c & 8 ? byte >> 7 : byte) << 8 * i;
}
return r;)");
}

} // namespace dcl::ptx

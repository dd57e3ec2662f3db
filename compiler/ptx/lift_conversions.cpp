// The `cvt` instruction.
#include <fmt/format.h>

#include "compiler/ptx/lifter.hpp"

namespace dcl::ptx {
namespace {

using family = data_type::family;

std::string opcode_of(const std::string& rounding, bool flushes, data_type to, data_type from) {
  return fmt::format("cvt{}{}{}.{}.{}", rounding.empty() ? "" : ".", rounding,
                     flushes ? ".ftz" : "", to.in_ptx(), from.in_ptx());
}

/// `a`, rounded to an integer as "rni" and the like ask, or else unchanged.
std::string whole_number(const std::string& rounding, bool flushes) {
  static const std::map<std::string, std::string> functions{
      {"rni", "rint"}, {"rzi", "trunc"}, {"rmi", "floor"}, {"rpi", "ceil"}};
  const char* const input = flushes ? "ptx_flush_float(a)" : "a";
  return functions.contains(rounding) ? fmt::format("{}({})", functions.at(rounding), input)
                                      : input;
}

} // namespace

void lifter::lift_conversion() {
  if (!opcode_.take_one({"tf32", "e4m3x2", "e5m2x2", "satfinite", "relu", "pack"}).empty())
    return lift_unknown("this conversion needs the CUDA back end");
  const data_type to = take_type();
  const data_type from = take_type();
  require(to != pred && from != pred && !from.is_pair());
  if (to.is_pair()) {
    const std::string rounding = opcode_.take_one({"rn", "rz"});
    const auto half = [&](std::size_t index) {
      return ir_.resize(real_to_real(read(index, from), to.lane(), rounding, false), u32);
    };
    require(from == f32);
    return write(ir_.binary("or", ir_.binary("shl", half(1), 16), half(2)));
  }
  // By way of a float, a NaN would get other bits.
  if (from.is == family::half && to == f64) return lift_pure(to, {from}, "ptx_widen(a, 10)");
  const value input = widen_short_real(read(1, from));
  if (from.is_integral() && to.is_integral()) return write(convert_integer(input, to));
  const bool flushes = opcode_.take("ftz") && (from == f32 || to == f32);
  const bool saturates = opcode_.take("sat");
  if (to.is_integral()) return write(real_to_integer(input, to, flushes && from == f32));

  const std::string rounding =
      opcode_.take_one({"rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"});
  require(!saturates || to.is_real());
  const value result = from.is_integral() ? integer_to_real(input, to, rounding)
                                          : real_to_real(input, to, rounding, flushes);
  write(!saturates ? result
                   : pure(fmt::format("cvt.sat.{0}.{0}", to.in_ptx()), to, {result},
                          fmt::format("ptx_saturate_{}(a)", to.in_opencl())));
}

value lifter::widen_short_real(const value& from) {
  if (from.type.is == family::half) return pure("cvt.f32.f16", f32, {from}, "ptx_widen(a, 10)");
  if (from.type.is != family::brain_half) return from;
  return ir_.resize(ir_.binary("shl", ir_.resize(from, u32), 16), f32);
}

value lifter::convert_integer(const value& from, data_type to) {
  value result = from;
  if (opcode_.take("sat")) {
    const auto value_bits = [](data_type type) { return type.bits - (type.is_signed() ? 1 : 0); };
    const std::uint64_t most = ~std::uint64_t{0} >> (64 - value_bits(to));
    if (from.type.is_signed() && (!to.is_signed() || to.bits < from.type.bits))
      result = ir_.intrinsic("smax", {result, constant(from.type, to.is_signed() ? ~most : 0)});
    if (value_bits(to) < value_bits(from.type)) {
      result = ir_.intrinsic(from.type.is_signed() ? "smin" : "umin",
                             {result, constant(from.type, most)});
    }
  }
  return ir_.resize(result, to);
}

value lifter::integer_to_real(const value& from, data_type to, const std::string& rounding) {
  require(rounding.size() == 2);
  const bool is_signed = from.type.is_signed();
  if (to.is == family::half || (to.is == family::brain_half && from.type.bits < 64)) {
    // A double holds every such integer that does not overflow.
    return real_to_real(ir_.cast(is_signed ? "sitofp" : "uitofp", from, f64), to, rounding, false);
  }
  require(to.is_real());
  if (rounding == "rn" || from.type.bits < to.bits)
    return ir_.cast(is_signed ? "sitofp" : "uitofp", from, to);
  return pure(opcode_of(rounding, false, to, from.type), to, {from},
              fmt::format("const {0} x = ({1})a;\nreturn ptx_from_parts_{2}(x, x >> 32, x, '{3}');",
                          from.type.sized(64).signed_in_opencl(), from.type.signed_in_opencl(),
                          to.in_opencl(), rounding[1]));
}

/// It always saturates. A NaN gives 0 from a float to 32 bits or fewer, and otherwise the top bit.
value lifter::real_to_integer(const value& from, data_type to, bool flushes) {
  const std::string rounding = opcode_.take_one({"rni", "rzi", "rmi", "rpi"});
  require(!rounding.empty());
  const unsigned value_bits = to.bits - (to.is_signed() ? 1 : 0);
  const std::uint64_t most = ~std::uint64_t{0} >> (64 - value_bits);
  const std::string portable = fmt::format(
      "a = {0};\nreturn a != a ? {1:#x} : a >= 0x1p{2}f ? {3:#x} : a <= {4} ? {5:#x} : ({6})a;",
      whole_number(rounding, flushes),
      from.type == f64 || to.bits == 64 ? std::uint64_t{1} << (to.bits - 1) : 0, value_bits, most,
      to.is_signed() ? fmt::format("-0x1p{}f", value_bits) : "0", to.is_signed() ? most + 1 : 0,
      to.signed_in_opencl());
  return ir_.resize(pure(opcode_of(rounding, flushes, to, from.type),
                         to.sized(std::max(to.bits, 16U)), {from}, portable),
                    to);
}

value lifter::real_to_real(const value& from, data_type to, const std::string& rounding,
                           bool flushes) {
  const bool is_to_whole = rounding.size() == 3;
  const std::string input = whole_number(rounding, flushes && from.type == f32);
  if (to.bits >= from.type.bits) {
    require(rounding.empty() || (is_to_whole && to == from.type));
    if (!flushes && !is_to_whole) return ir_.cast("fpext", from, to);
    return pure(opcode_of(rounding, flushes, to, from.type), to, {from}, input);
  }
  // A half that is rounded to a whole number has come here as a float.
  if (is_to_whole)
    return real_to_real(real_to_real(from, from.type, rounding, flushes), to, "rn", false);
  require(!rounding.empty());
  if (to == f32 && rounding == "rn" && !flushes) return ir_.cast("fptrunc", from, to);
  std::string portable;
  if (to != f32) {
    portable = fmt::format("ptx_shorten({}, {}, '{}')", input, to.digits(), rounding[1]);
  } else {
    portable = rounding == "rn" ? "(float)a" : fmt::format("ptx_narrow(a, '{}')", rounding[1]);
    if (flushes) portable = fmt::format("ptx_flush_float({})", portable);
  }
  return pure(opcode_of(rounding, flushes, to, from.type), to, {from}, portable);
}

} // namespace dcl::ptx

// Arithmetic on reals. NVIDIA's driver is handed each instruction as it stands, so that its
// assembler rounds, and fuses a product with a sum, just as it would for the PTX itself.
#include <fmt/format.h>

#include "compiler/ptx/lifter.hpp"

namespace dcl::ptx {
namespace {

/// The expressions have {a}, {b} and {c} for the inputs, and {real} for the type.
struct real_operation {
  std::size_t input_count = 1;
  const char* nearest = "";
  /// With {mode}, for an operation that may be given a rounding.
  const char* directed = nullptr;
  bool may_be_approximate = false;
};

const real_operation* operation_named(const std::string& name) {
  static const std::map<std::string, real_operation> all{
      {"add", {2, "{a} + {b}", "ptx_fma_{real}({a}, 1, {b}, {mode})"}},
      {"sub", {2, "{a} - {b}", "ptx_fma_{real}({b}, -1, {a}, {mode})"}},
      {"mul", {2, "{a} * {b}", "ptx_fma_{real}({a}, {b}, {mode} == 'm' ? 0.0f : -0.0f, {mode})"}},
      {"fma", {3, "fma({a}, {b}, {c})", "ptx_fma_{real}({a}, {b}, {c}, {mode})"}},
      {"div", {2, "{a} / {b}", "ptx_div_{real}({a}, {b}, {mode})", true}},
      {"rcp", {1, "1 / {a}", "ptx_div_{real}(1, {a}, {mode})", true}},
      {"sqrt", {1, "sqrt({a})", "ptx_sqrt_{real}({a}, {mode})", true}},
      {"rsqrt", {1, "1 / sqrt({a})", nullptr, true}},
      {"sin", {1, "sin({a})", nullptr, true}},
      {"cos", {1, "cos({a})", nullptr, true}},
      {"lg2", {1, "log2({a})", nullptr, true}},
      {"ex2", {1, "exp2({a})", nullptr, true}},
      {"tanh", {1, "tanh({a})", nullptr, true}},
      {"abs", {1, "fabs({a})"}},
      {"neg", {1, "-{a}"}},
      {"min", {2, "ptx_min_{real}({a}, {b})"}},
      {"max", {2, "ptx_max_{real}({a}, {b})"}},
      {"copysign", {2, "copysign({b}, {a})"}}};
  const auto found = all.find(name == "mad" ? "fma" : name);
  return found == all.end() ? nullptr : &found->second;
}

/// Each input is put through `reading`, which has {} for it.
std::string filled(const char* expression, const std::string& reading, const std::string& real,
                   char mode = 'n') {
  const auto input = [&](char name) { return fmt::format(fmt::runtime(reading), name); };
  return fmt::format(fmt::runtime(expression), fmt::arg("a", input('a')), fmt::arg("b", input('b')),
                     fmt::arg("c", input('c')), fmt::arg("real", real),
                     fmt::arg("mode", fmt::format("'{}'", mode)));
}

} // namespace

bool lifter::lift_real_arithmetic() {
  const std::string& name = opcode_.name();
  const real_operation* operation = operation_named(name);
  if (operation == nullptr) return false;
  const std::optional<data_type> type = opcode(opcode_).take_type();
  if (!type || type->is_integral()) return false;
  opcode_.take_type();
  std::vector<value> inputs;
  for (std::size_t i = 1; i <= operation->input_count; ++i) inputs.push_back(read(i, *type));
  std::string native = current().opcode;
  const bool may_fuse =
      (name == "add" || name == "sub" || name == "mul") && native.find(".r") == std::string::npos;
  if (may_fuse && source_.is_debug) native.insert(name.size(), ".rn");
  if (!type->is_real()) {
    write(pure(native, *type, inputs, half_arithmetic(*type)));
    return true;
  }

  const std::string rounding =
      operation->directed != nullptr ? opcode_.take_one({"rn", "rz", "rm", "rp"}) : "";
  const bool is_approximate = rounding.empty() && operation->may_be_approximate;
  require(!is_approximate || !opcode_.take_one({"approx", "full"}).empty());
  const bool flushes = opcode_.take("ftz");
  const bool saturates = opcode_.take("sat");
  const bool is_directed = !rounding.empty() && rounding != "rn";
  if (!flushes && !saturates && !is_directed) {
    const std::optional<value> plain = name == "neg" ? ir_.emit(*type, "fneg " + inputs[0].typed())
                                       : name == "abs"      ? ir_.intrinsic("fabs", inputs)
                                       : inputs.size() == 3 ? ir_.intrinsic("fma", inputs)
                                                            : std::optional<value>();
    if (plain) {
      write(*plain);
      return true;
    }
  }
  const std::string real = type->in_opencl();
  std::string result =
      filled(is_directed ? operation->directed : operation->nearest,
             flushes ? "ptx_flush_" + real + "({})" : "{}", real, is_directed ? rounding[1] : 'n');
  if (flushes) result = fmt::format("ptx_flush_{}({})", real, result);
  if (saturates) result = fmt::format("ptx_saturate_{}({})", real, result);
  if ((name == "min" || name == "max") && opcode_.take("NaN"))
    result = "isunordered(a, b) ? NAN : " + result;
  write(pure(native, *type, inputs, result));
  return true;
}

/// It is done in doubles, and rounded once more.
std::string lifter::half_arithmetic(data_type type) {
  const real_operation& operation = *operation_named(opcode_.name());
  require(type.is_short_real() && opcode_.take("approx") == operation.may_be_approximate);
  opcode_.take("rn");
  const std::string flush =
      opcode_.take("ftz") ? fmt::format("ptx_flush_short({{}}, {})", type.digits()) : "{}";
  const auto flushed = [&](const std::string& bits) {
    return fmt::format(fmt::runtime(flush), bits);
  };
  std::string formula =
      operation.input_count == 3 ? "ptx_odd_sum({a} * {b}, {c})" : operation.nearest;
  if (opcode_.take("sat")) formula = fmt::format("ptx_saturate_double({})", formula);
  if (opcode_.take("relu")) formula = fmt::format("{0} <= 0 ? 0 : {0}", formula);
  if (operation.input_count == 2 && opcode_.take("NaN"))
    formula = "isunordered({a}, {b}) ? NAN : " + formula;
  const auto lane = [&](unsigned shift) {
    const std::string input =
        fmt::format("ptx_widen({}, {})", flushed(fmt::format("{{}} >> {}", shift)), type.digits());
    return flushed(fmt::format("ptx_shorten({}, {}, 'n')", filled(formula.c_str(), input, "double"),
                               type.digits()));
  };
  return type.is_pair() ? fmt::format("upsample({}, {})", lane(16), lane(0)) : lane(0);
}

} // namespace dcl::ptx

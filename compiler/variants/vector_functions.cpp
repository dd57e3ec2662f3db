#include "compiler/variants/vector_functions.hpp"

#include <set>

namespace dcl::variants {

vector_form vector_form_of(const std::string& function) {
  // The standard defines these exactly, except for the last row. PoCL has one formula for each of
  // those at every width.
  static const std::set<std::string> same{
      "abs",      "abs_diff", "add_sat", "sub_sat", "hadd",      "rhadd", "clamp",
      "clz",      "mad_hi",   "mad_sat", "mul_hi",  "max",       "min",   "rotate",
      "upsample", "popcount", "mad24",   "mul24",   "bitselect", "fabs",  "copysign",
      "floor",    "ceil",     "trunc",   "rint",    "round",     "fmin",  "fmax",
      "fma",      "step",     "sign",    "sqrt",    "rsqrt",     "mad",   "mix"};
  static const std::set<std::string> relations{
      "isequal",     "isnotequal",  "isgreater",     "isgreaterequal", "isless",
      "islessequal", "isfinite",    "isinf",         "isnan",          "isnormal",
      "isordered",   "isunordered", "islessgreater", "signbit"};
  static const std::set<std::string> approximate{
      "acos",  "acosh",  "acospi",  "asin",      "asinh",   "asinpi",  "atan",      "atan2",
      "atanh", "atanpi", "atan2pi", "cbrt",      "cos",     "cosh",    "cospi",     "erf",
      "erfc",  "exp",    "exp2",    "exp10",     "expm1",   "fdim",    "fmod",      "hypot",
      "ilogb", "ldexp",  "lgamma",  "log",       "log2",    "log10",   "log1p",     "logb",
      "pow",   "pown",   "powr",    "remainder", "rootn",   "sin",     "sinh",      "sinpi",
      "tan",   "tanh",   "tanpi",   "tgamma",    "degrees", "radians", "smoothstep"};
  if (same.contains(function) || function.starts_with("convert_")) return vector_form::same;
  if (relations.contains(function)) return vector_form::relation;
  return approximate.contains(function) || function.starts_with("native_") ||
                 function.starts_with("half_")
             ? vector_form::approximate
             : vector_form::none;
}

std::string function_of_width(const std::string& function, int width) {
  const std::string start = "convert_";
  if (!function.starts_with(start)) return function;
  const std::size_t end = std::min(function.find('_', start.size()), function.size());
  return type_of_width(function.substr(0, end), width) + function.substr(end);
}

std::string type_of_width(const std::string& type, int width) {
  return type.substr(0, type.find_first_of("0123456789")) + std::to_string(width);
}

} // namespace dcl::variants

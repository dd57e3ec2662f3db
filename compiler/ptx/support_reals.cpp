// PTX's rounding modes, flushing and halves, for devices that only round to nearest.
//
// A directed result is the nearest one, moved by a step if the exact value lies on the wrong side
// of it. `mode` is 'z', 'm' or 'p', as in `.rz`.
#include <fmt/format.h>

#include "compiler/ptx/support.hpp"

namespace dcl::ptx {
namespace {

void define_for_each_width(support& library) {
  for (const data_type real : {f32, f64}) {
    const std::string type = real.in_opencl();
    const std::string bits = s32.sized(real.bits).signed_in_opencl();
    const auto define = [&](const char* name, const char* parameters, const char* body) {
      const auto filled = [&](const char* text) {
        return fmt::format(fmt::runtime(text), fmt::arg("real", type), fmt::arg("bits", bits));
      };
      library.define(
          {type, fmt::format("ptx_{}_{}", name, type), filled(parameters), filled(body)});
    };
    define("flush", "{real} x",
           real == f32 ? "return fabs(x) < FLT_MIN ? copysign(0.0f, x) : x;"
                       : "return fabs(x) < DBL_MIN ? copysign(0.0, x) : x;");
    define("saturate", "{real} x", "return x > 1 ? 1 : x > 0 ? x : 0;");
    define("min", "{real} a, {real} b",
           "return a == b ? as_{real}(as_{bits}(a) | as_{bits}(b)) : a < b || b != b ? a : b;");
    define("max", "{real} a, {real} b",
           "return a == b ? as_{real}(as_{bits}(a) & as_{bits}(b)) : a > b || b != b ? a : b;");
    // `excess` has the sign of the exact value less `nearest`.
    define("direct", "{real} nearest, double excess, char mode", R"(
const bool is_negative = as_{bits}(nearest) < 0;
const bool is_short = is_negative ? excess < 0 : excess > 0;
const bool is_over = is_negative ? excess > 0 : excess < 0;
const bool goes_out = mode == (is_negative ? 'm' : 'p');
return as_{real}(as_{bits}(nearest) + (goes_out ? is_short : -is_over));)");
    define("from_parts", "{real} nearest, double high, uint low, char mode",
           "return ptx_direct_{real}(nearest, (high * 0x1p32 - nearest) + low, mode);");
  }
}

void define_floats(support& library) {
  library.define({"float", "ptx_narrow", "double x, char mode",
                  "return ptx_direct_float((float)x, x - (float)x, mode);"});
  library.define({"float", "ptx_fma_float", "float a, float b, float c, char mode", R"(
const double product = (double)a * b, sum = product + c;
if (sum == 0 && mode == 'm') return -(float)(-product - c);
const float nearest = fma(a, b, c);
return ptx_direct_float(nearest, (sum - nearest) + ptx_lost_in_sum(product, c), mode);)"});
  // A double that is not the exact quotient or root of floats is never a float.
  library.define({"float", "ptx_div_float", "float a, float b, char mode",
                  "return ptx_narrow((double)a / b, mode);"});
  library.define({"float", "ptx_sqrt_float", "float a, char mode",
                  "return ptx_narrow(sqrt((double)a), mode);"});
}

void define_doubles(support& library) {
  // Has the sign of a * b + c - r. The terms are scaled so that nothing overflows or is lost, and
  // summed into parts that do not overlap, of which the largest decides.
  library.define({"double", "ptx_excess", "double a, double b, double c, double r", R"(
if (!isfinite(a) || !isfinite(b) || !isfinite(c)) return 0;
if (a == 0 || b == 0 || isinf(r)) return c - r;
int ea, eb, ec;
a = frexp(a, &ea), b = frexp(b, &eb), c = frexp(c, &ec);
const int top = c == 0 ? ea + eb : max(ea + eb, ec);
a = ldexp(a, max(ea + eb - top, -300));
double parts[4] = {fma(a, b, -(a * b)), a * b, ldexp(c, clamp(ec - top, -300, 0)), 0};
const double scaled = frexp(r, &ec);
parts[3] = -ldexp(scaled, clamp(ec - top, -600, 600));
for (int added = 2; added < 4; ++added) {
  for (int i = 0; i < added; ++i) {
    const double lost = ptx_lost_in_sum(parts[added], parts[i]);
    parts[added] += parts[i];
    parts[i] = lost;
  }
}
return parts[3] != 0 ? parts[3] : parts[2] != 0 ? parts[2] : parts[1] != 0 ? parts[1] : parts[0];)"});
  library.define({"double", "ptx_fma_double", "double a, double b, double c, char mode", R"(
const double nearest = fma(a, b, c), excess = ptx_excess(a, b, c, nearest);
if (nearest == 0 && excess == 0 && mode == 'm')
  return (a == 0 || b == 0) && !signbit(a * b) && !signbit(c) ? 0.0 : -0.0;
return ptx_direct_double(nearest, excess, mode);)"});
  library.define({"double", "ptx_div_double", "double a, double b, char mode", R"(
const double nearest = a / b;
if (b == 0 || isinf(a)) return nearest;
const double excess = isinf(nearest) ? -nearest : sign(b) * ptx_excess(-nearest, b, a, 0);
return ptx_direct_double(nearest, excess, mode);)"});
  library.define({"double", "ptx_sqrt_double", "double a, char mode",
                  "return ptx_direct_double(sqrt(a), ptx_excess(-sqrt(a), sqrt(a), a, 0), mode);"});
}

/// These formats have 16 bits, with `digits` after the point.
void define_short_reals(support& library) {
  library.define({"double", "ptx_widen", "ushort bits, int digits", R"(
const uint size = bits & 0x7fff;
const float x = digits == 7      ? as_float(size << 16)
              : size >= 0x7c00 ? as_float(size << 13 | 0x7f800000)
              : size >= 0x400  ? as_float((size << 13) + 0x38000000)
                               : size * 0x1p-24f;
return bits >> 15 ? -x : x;)"});
  library.define({"ushort", "ptx_shorten", "double x, int digits, char mode", R"(
if (isnan(x)) return 0x7fff;
const bool is_negative = signbit(x), goes_out = mode == (is_negative ? 'm' : 'p');
const int least = 2 - (1 << (14 - digits));
const int exponent = max((int)(as_ulong(x) >> 52 & 0x7ff) - 1023, least);
const uint infinity = 0x7fff >> digits << digits;
uint size = infinity - (mode != 'n' && !goes_out && !isinf(x));
if (exponent <= 1 - least) {
  const double units = fabs(x) * as_double((ulong)(1023 + digits - exponent) << 52);
  size = ((exponent - least) << digits) +
         (uint)(mode == 'n' ? rint(units) : goes_out ? ceil(units) : floor(units));
}
return is_negative << 15 | size;)"});
  library.define({"ushort", "ptx_flush_short", "ushort bits, int digits",
                  "return (bits & 0x7fff) >> digits ? bits : bits & 0x8000;"});
  // An inexact sum is made odd, so that it can be rounded again without ever looking like a tie.
  library.define({"double", "ptx_odd_sum", "double a, double b", R"(
const double sum = a + b, lost = ptx_lost_in_sum(a, b);
if (!isfinite(sum) || lost == 0 || as_long(sum) & 1) return sum;
return as_double(as_long(sum) + ((lost > 0) == (sum > 0) ? 1 : -1));)"});
}

} // namespace

void define_reals(support& library) {
  library.define({"double", "ptx_lost_in_sum", "double a, double b", R"(
const double sum = a + b, from_b = sum - a;
return (a - (sum - from_b)) + (b - from_b);)"});
  define_for_each_width(library);
  define_floats(library);
  define_doubles(library);
  define_short_reals(library);
}

} // namespace dcl::ptx

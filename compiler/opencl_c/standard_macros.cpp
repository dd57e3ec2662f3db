#include "compiler/opencl_c/standard_macros.hpp"

#include <fmt/format.h>

#include "core/scalars.hpp"

namespace dcl::opencl_c {

std::vector<std::string> standard_macros() {
  // Few devices have half arithmetic, so a source that asks is told no. One that insists may use
  // it.
  std::vector<std::string> options{"-Ucl_khr_fp16", "-U__IMAGE_SUPPORT__", "-U__SPIR__",
                                   "-U__SPIR64__"};
  for (const char* definition : {"__OPENCL_VERSION__=120",
                                 "CHAR_BIT=8",
                                 "SCHAR_MAX=127",
                                 "SCHAR_MIN=(-128)",
                                 "CHAR_MAX=127",
                                 "CHAR_MIN=(-128)",
                                 "UCHAR_MAX=255",
                                 "SHRT_MAX=32767",
                                 "SHRT_MIN=(-32768)",
                                 "USHRT_MAX=65535",
                                 "INT_MAX=2147483647",
                                 "INT_MIN=(-2147483647-1)",
                                 "UINT_MAX=0xffffffff",
                                 "LONG_MAX=0x7fffffffffffffffL",
                                 "LONG_MIN=(-0x7fffffffffffffffL-1)",
                                 "ULONG_MAX=0xffffffffffffffffUL",
                                 "FLT_RADIX=2",
                                 "FLT_DIG=6",
                                 "FLT_MANT_DIG=24",
                                 "FLT_MAX_10_EXP=38",
                                 "FLT_MAX_EXP=128",
                                 "FLT_MIN_10_EXP=(-37)",
                                 "FLT_MIN_EXP=(-125)",
                                 "DBL_DIG=15",
                                 "DBL_MANT_DIG=53",
                                 "DBL_MAX_10_EXP=308",
                                 "DBL_MAX_EXP=1024",
                                 "DBL_MIN_10_EXP=(-307)",
                                 "DBL_MIN_EXP=(-1021)"}) {
    options.push_back(fmt::format("-D{}", definition));
  }
  const auto keep = [&](const std::string& name) {
    options.push_back(fmt::format("-D{0}={0}", name));
  };
  for (const char* name :
       {"MAXFLOAT", "HUGE_VALF", "HUGE_VAL", "INFINITY", "NAN", "NULL", "FP_ILOGB0", "FP_ILOGBNAN",
        "FLT_MAX", "FLT_MIN", "FLT_EPSILON", "DBL_MAX", "DBL_MIN", "DBL_EPSILON",
        "CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE", "kernel_exec", "__kernel_exec"}) {
    keep(name);
  }
  for (const char* constant : {"E", "LOG2E", "LOG10E", "LN2", "LN10", "PI", "PI_2", "PI_4", "1_PI",
                               "2_PI", "2_SQRTPI", "SQRT2", "SQRT1_2"}) {
    keep(fmt::format("M_{}", constant));
    keep(fmt::format("M_{}_F", constant));
  }
  for (int component = 0; component <= static_cast<int>(scalar::f64); ++component) {
    for (const int lanes : {1, 2, 3, 4, 8, 16}) {
      keep("as_" + scalar_type(static_cast<scalar>(component), lanes).name);
    }
  }
  return options;
}

} // namespace dcl::opencl_c

#include "compiler/variants/lane_library.hpp"

#include <fmt/format.h>

#include <vector>

#include "compiler/ir/c_text.hpp"
#include "compiler/ir/control_tree.hpp"
#include "dcl/plan/variants.hpp"

namespace dcl {
namespace {

/// In `pattern`, {0} stands for a lane's number in hexadecimal.
std::string each_lane(int width, const std::string& pattern, const char* between) {
  std::vector<std::string> all;
  all.reserve(width);
  for (int lane = 0; lane < width; ++lane)
    all.push_back(fmt::format(fmt::runtime(pattern), fmt::format("{:x}", lane)));
  return fmt::to_string(fmt::join(all, between));
}

std::string name_for(const char* action, const std::string& type, const std::string& space) {
  return fmt::format("dcl_lanes_{}_{}{}", action, space.substr(0, space.find(' ')), type);
}

} // namespace

/// OpenCL has no masked access, and going lane by lane costs the last pass of a loop dearly.
std::string lane_library::masked_row(const std::string& type, int bytes, bool is_load) const {
  const int lanes = std::min(width_, 32 / bytes);
  if (bytes < 4 || lanes * bytes < 16) return "";
  const std::string piece = fmt::format("{}{}", bytes == 4 ? "int" : "long", lanes);
  const std::string built_in =
      fmt::format("__builtin_ia32_mask{}{}{}", is_load ? "load" : "store", bytes == 4 ? 'd' : 'q',
                  lanes * bytes == 32 ? "256" : "");
  std::vector<std::string> calls;
  for (int first = 0; first < width_; first += lanes) {
    const std::string chosen = std::string("0123456789abcdef").substr(first, lanes);
    const std::string arguments =
        fmt::format("(void*)((ulong)first + {}), convert_{}(as_char{}(mask.s{}))", first * bytes,
                    piece, lanes, chosen);
    calls.push_back(
        is_load ? fmt::format("as_{}{}({}({}))", type, lanes, built_in, arguments)
                : fmt::format("{}({}, as_{}(values.s{}))", built_in, arguments, piece, chosen));
  }
  return fmt::format("#ifdef __AVX2__\n  if (is_right && stride == {}) {{ {}({}); {}}}\n#endif\n",
                     bytes, is_load ? fmt::format("return ({}{})", type, width_) : "",
                     fmt::join(calls, ", "), is_load ? "" : "return; ");
}

std::string lane_library::load(const std::string& type, int bytes, const std::string& space) {
  std::string name = name_for("load", type, space);
  if (!names_.insert(name).second) return name;
  const std::string element = fmt::format("*(const {}dcl_lanes_{}*)", space, type);
  definitions_ += fmt::format(
      R"(DCL_HELPER {type}{width} {name}(const {space}uchar* first, long stride, bool is_right,
    ulong{width} at, uchar{width} mask) {{
  if (is_right && stride == 0) return {element}first;
  if (is_right && dcl_lanes_all(mask)) {{
    if (stride == {bytes}) return *(const {space}dcl_lanes_{type}_row*)first;
    return ({type}{width})({stepped});
  }}
{masked}  if (!dcl_lanes_all(mask)) {{
    const long{width} is_on = convert_long{width}(as_char{width}(mask));
    const ulong{width} on = at & as_ulong{width}(is_on);
    ulong any_one = 0;
    {greatest}
    at = select((ulong{width})any_one, at, is_on);
  }}
  return ({type}{width})({gathered});
}}
)",
      fmt::arg("type", type), fmt::arg("width", width_), fmt::arg("name", name),
      fmt::arg("space", space), fmt::arg("bytes", bytes), fmt::arg("element", element),
      fmt::arg("stepped", each_lane(width_, element + "(first + 0x{0} * stride)", ", ")),
      fmt::arg("masked", masked_row(type, bytes, true)),
      fmt::arg("greatest", each_lane(width_, "any_one = max(any_one, on.s{0});", " ")),
      fmt::arg("gathered", each_lane(width_, element + "at.s{0}", ", ")));
  return name;
}

std::string lane_library::store(const std::string& type, int bytes, const std::string& space) {
  std::string name = name_for("store", type, space);
  if (!names_.insert(name).second) return name;
  const std::string element = fmt::format("*({}dcl_lanes_{}*)", space, type);
  definitions_ += fmt::format(
      R"(DCL_HELPER void {name}({space}uchar* first, long stride, bool is_right, ulong{width} at,
    uchar{width} mask, {type}{width} values) {{
  if (is_right && dcl_lanes_all(mask)) {{
    if (stride == {bytes}) *({space}dcl_lanes_{type}_row*)first = values;
    else {{ {stepped} }}
    return;
  }}
{masked}  {scattered}
}}
)",
      fmt::arg("type", type), fmt::arg("width", width_), fmt::arg("name", name),
      fmt::arg("space", space), fmt::arg("bytes", bytes),
      fmt::arg("stepped",
               each_lane(width_, element + "(first + 0x{0} * stride) = values.s{0};", " ")),
      fmt::arg("masked", masked_row(type, bytes, false)),
      fmt::arg("scattered",
               each_lane(width_, "if (mask.s{0}) " + element + "at.s{0} = values.s{0};", "\n  ")));
  return name;
}

/// The driver folds this to a constant. Each sum's terms are of one size and cancel, so that any
/// other order, any fusing and any wider type changes the result for several of them.
std::string lane_library::dot_test(const std::string& real, unsigned lanes) {
  std::string name = fmt::format("dcl_lanes_has_plain_dot_{}{}", real, lanes);
  if (!names_.insert(name).second) return name;
  constexpr int witnesses = 24;
  std::vector<std::string> tests;
  for (int k = 1; k <= witnesses; ++k) {
    std::vector<std::string> a;
    std::vector<std::string> b;
    std::vector<std::string> terms;
    for (int i = 1; i <= static_cast<int>(lanes); ++i) {
      a.push_back(fmt::format(
          "({}){}", real,
          (i + k / 2) % 2 == 0 ? 1 + 1.0 / (k + 2 * i + 0.3) : -1 - 1.0 / (k * i + 0.7)));
      b.push_back(fmt::format("({}){}", real, 1 + 1.0 / (3 * k + i + 0.1)));
      terms.push_back(a.back() + " * " + b.back());
    }
    const std::string rest = lanes == 2   ? ""
                             : lanes == 3 ? " + " + terms[2]
                                          : " + (" + terms[2] + " + " + terms[3] + ")";
    tests.push_back(fmt::format("dot(({0}{1})({2}), ({0}{1})({3})) == ({4} + {5}){6}", real, lanes,
                                comma_separated(a), comma_separated(b), terms[0], terms[1], rest));
  }
  definitions_ +=
      fmt::format("DCL_HELPER bool {}(void) {{\n#pragma OPENCL FP_CONTRACT OFF\n  return {};\n}}\n",
                  name, fmt::join(tests, " &\n    "));
  return name;
}

std::string lane_library::text() const {
  std::string text = fmt::format(R"(#ifdef DCL_UNROLL_BY
#define DCL_PRAGMA(words) _Pragma(#words)
#define DCL_UNROLL_TIMES(times) DCL_PRAGMA(unroll times)
#define {0} DCL_UNROLL_TIMES(DCL_UNROLL_BY)
#else
#define {0}
#endif
)",
                                 tunable_unroll_macro);
  if (width_ == 1) return text;
  for (const auto& [type, bytes] :
       {std::pair("uchar", 1), {"ushort", 2}, {"uint", 4}, {"ulong", 8}}) {
    text += fmt::format(
        "typedef {0} dcl_lanes_{0} __attribute__((may_alias));\n"
        "typedef {0}{1} dcl_lanes_{0}_row __attribute__((may_alias, aligned({2})));\n",
        type, width_, bytes);
  }
  const std::string as_one = width_ == 2 ? "ushort" : width_ == 4 ? "uint" : "ulong";
  return text +
         fmt::format(R"(#define DCL_HELPER static inline __attribute__((always_inline))
DCL_HELPER bool dcl_lanes_any(uchar{0} mask) {{ return as_{1}({2}) != 0; }}
#define dcl_lanes_all(mask) !dcl_lanes_any(~(mask))
#ifdef DCL_RAGGED
#define dcl_lanes_group_width(launch) (launch).s{4:x}
#define dcl_lanes_live(launch) \
  convert_char{0}((int){0} * (int)get_local_id(0) + (int{0})({3}) < (int)(launch).s{4:x})
#else
#define dcl_lanes_group_width(launch) (get_local_size(0) * {0})
#define dcl_lanes_live(launch) (uchar{0})255
#endif
#ifdef DCL_RELAXED
#define dcl_lanes_relaxed() true
#else
#define dcl_lanes_relaxed() false
#endif
)",
                     width_, as_one, width_ == 16 ? "mask.lo | mask.hi" : "mask",
                     each_lane(width_, "0x{0}", ", "), group_width_lane) +
         definitions_;
}

} // namespace dcl

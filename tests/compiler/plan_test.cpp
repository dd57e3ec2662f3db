#include <catch2/catch.hpp>

#include "compiler/driver/compile.hpp"
#include "dsl/text.hpp"
#include "tests/compiler/folder.hpp"

using namespace dcl;
using namespace std::string_literals;
using Catch::Contains;

namespace {

std::string plan_of(const driver::compile_request& request) {
  const driver::compile_result result = compile(request);
  REQUIRE(result.diagnostics.empty());
  return result.plan.value();
}

/// Compiles `plan` with warnings as errors and with these further words, and gives all output.
std::string compiled(const std::string& plan, const std::string& words) {
  const test::folder in;
  in.write("plan.cpp", plan);
  const std::string command = "cd '" + in.path.string() +
                              "' && ('" DCL_CXX "' -std=c++20 -Wall -Wextra -Werror -I'" DCL_ROOT
                              "/include' plan.cpp " +
                              words + ") >log 2>&1";
  const int status = std::system(command.c_str());
  std::string output = dsl::read_text(in.path / "log", 1U << 20U);
  INFO(output);
  REQUIRE(status == 0);
  return output;
}

} // namespace

TEST_CASE("A plan that uses the whole language compiles with no warning, and is always the same") {
  const driver::compile_request request{DCL_ROOT "/tests/compiler/specs/dense.dcl",
                                        {{"errno", "-inf"}}};
  const std::string plan = plan_of(request);
  CHECK(compiled(plan, "-fsyntax-only").empty());
  CHECK(plan == plan_of(request));
  CHECK(compile(request).fixed_parameters == std::vector<std::string>{"width"});
  CHECK(compile(request).files_read.size() == 3);
}

// This file's own compiler says what each expression means.
#pragma GCC diagnostic ignored "-Wparentheses"
#define AS_IN_C(expression) std::pair(#expression, static_cast<std::int64_t>(expression))

TEST_CASE(
    "A plan calculates as C does, in checked 64-bit integers, and prints its text unchanged") {
  const std::int64_t a = 7;
  const std::int64_t b = -3;
  const std::int64_t c = 2;
  std::string spec = "param int a = 1 let b = -3 let c = 2 run {";
  std::string expected;
  for (const auto& [text, value] :
       {AS_IN_C(a - b - c), AS_IN_C(a - (b - c)), AS_IN_C(a / b * c % 3), AS_IN_C(a / (b * c)),
        AS_IN_C(a + c << c + 1), AS_IN_C(a | c ^ b & a), AS_IN_C(a & c == c), AS_IN_C(- -a - -b),
        AS_IN_C(a < b == b < c), AS_IN_C(a || b && 0), AS_IN_C((a || b) && !c), AS_IN_C(~a >> 1),
        AS_IN_C(!a + !!b - (a > c)),
        AS_IN_C(b > 0 ? a
                : c   ? b
                      : a),
        AS_IN_C((a ? b : c) * c), AS_IN_C(2147483647L + 1 + (1L << 40)),
        AS_IN_C((long)(a % 4 * 1.5 + 1 / 2.0)), AS_IN_C((long)((c ? a : 0.5) / c * 10)),
        AS_IN_C((long)(float)16777217L)}) {
    spec += " print \"{"s + text + "}\"";
    expected += std::to_string(value) + "\n";
  }
  spec +=
      " var int i = 2.9 i *= 1.8 var float f = 0.1 while i < 5 { let i2 = i i = i2 + 1 }"
      " print \"{i} {f} {1:>3} \\\" \\\\ ?\?/ )\\\" */ \0 \u00E9 {{}}\"\n"
      " print \"{9223372036854775807 + (1 < 2)}\" }"s;
  expected +=
      "5 0.10000000149011612   1 \" \\ ?\?/ )\" */ \0 \u00E9 {}\n"
      "line 2: 9223372036854775807 + 1 overflows a 64-bit integer\n"s;
  const test::folder in;
  CHECK(compiled(plan_of({in.write("a \"spec\"\\.dcl", spec), {{"a", "7"}}}),
                 "-I'" DCL_ROOT "' -include tests/compiler/printing_job.hpp '" DCL_CORE
                 "' '" DCL_FMT "' && ./a.out") == expected);
}

TEST_CASE("A bound can be raised only where more of it surely means more passes") {
  const auto is_raisable = [](const std::string& run) {
    const test::folder in;
    const std::string spec = "param int n = 9 param int k = 2 let two = 2 run { " + run + " }";
    return plan_of({in.write("s.dcl", spec), {}}).find(", true))") != std::string::npos;
  };
  for (const char* run : {"for i in 0..<n {}", "for i in 1..n / k + 1 by k {}",
                          "for i in 0..two * n by 3 { if i > 4 { break } }",
                          "for i in 0..n by k { while 1 { break } }"}) {
    CAPTURE(run);
    CHECK(is_raisable(run));
  }
  for (const char* run :
       {"for i in 10..n by -1 {}", "for i in 0..99 + n * -1 {}", "for i in 0..9 - n {}",
        "for i in 0..n by k { if i > 4 { break } }", "for i in n..20 {}",
        "if k { for i in 0..n {} }", "for i in 0..n { print \"{n}\" }"}) {
    CAPTURE(run);
    CHECK_FALSE(is_raisable(run));
  }
}

TEST_CASE("A plan holds only the sources that it launches from") {
  const test::folder in;
  in.write("a.cl", "kernel void idle_kernel() {}");
  in.write("b.cl", "\xEF\xBB\xBFkernel void busy() {}\r\n");
  const std::string plan = plan_of(
      {in.write("s.dcl", "\xEF\xBB\xBFsource \"a.cl\", \"b.cl\"\r\nrun { busy() over (1) }"), {}});
  CHECK_THAT(plan, !Contains("idle_kernel") && !Contains("\\357") &&
                       Contains("add_kernel(job, \"busy\", 0,"));
}

TEST_CASE("A file that cannot be read gives one error and no plan") {
  const test::folder in;
  const auto errors = [](const std::filesystem::path& spec) {
    const driver::compile_result result = driver::compile({spec, {}});
    CHECK_FALSE(result.plan);
    CHECK(result.diagnostics.find("error: ") == result.diagnostics.rfind("error: "));
    return result.diagnostics;
  };
  CHECK_THAT(errors(in.path / "gone.dcl"), Contains("gone.dcl': No such file"));
  CHECK_THAT(errors(in.path), Contains("Is a directory"));
  CHECK_THAT(errors(in.write("wide.dcl", "r\0u\0n\0"s)), Contains("UTF-16"));
  CHECK_THAT(errors(in.write("long.dcl", std::string(2U << 20U, ' '))),
             Contains("limit of 1.0 MiB"));
  CHECK_THAT(
      errors(in.write(
          "s.dcl",
          "source \"gone.cl\" buffer real u[1] kernel k per item () {} run { k(u) over (1) }")),
      Contains("s.dcl:1:8: error: cannot read"));
}

#include <catch2/catch.hpp>

#include <array>
#include <cmath>
#include <cstring>

#include "core/errors.hpp"
#include "core/messages.hpp"
#include "core/scalars.hpp"

using namespace dcl;
using Catch::Contains;

TEST_CASE("integer arithmetic refuses to overflow or divide by zero, and names the values") {
  CHECK_THROWS_WITH(integer(INT64_MAX) + 1, Contains("9223372036854775807 + 1 overflows"));
  CHECK_THROWS_WITH(integer(INT64_MIN) / -1, Contains("overflows"));
  CHECK_THROWS_WITH(integer(1) << 63, Contains("1 << 63 overflows"));
  CHECK_THROWS_WITH(integer(1) >> 64, Contains("0 to 63 bits"));
  CHECK_THROWS_WITH(integer(7) % 0, Contains("division by zero in 7 % 0"));
  CHECK((integer(INT64_MIN) % -1).value() == 0);
}

TEST_CASE("ceil_div rounds up for every sign") {
  for (int a = -9; a <= 9; ++a) {
    for (const int b : {-4, -1, 1, 3}) {
      CHECK(real(ceil_div(a, b)) == std::ceil(static_cast<double>(a) / b));
    }
  }
}

TEST_CASE("a cast drops the fraction and refuses what does not fit") {
  CHECK(to_integer(scalar::i32, -2.9).value() == -2);
  CHECK_THROWS_WITH(to_integer(scalar::u8, 256), "256 does not fit in type uchar");
  CHECK_THROWS_AS(to_integer(scalar::i64, 0x1p63), input_error);
  CHECK_THROWS_AS(to_integer(scalar::i32, std::nan("")), input_error);
  CHECK(to_real(scalar::f32, 0.1) == static_cast<double>(0.1F));
}

TEST_CASE("every half survives a round trip, and ties round to even") {
  for (unsigned bits = 0; bits < 0x10000; ++bits) {
    std::array<std::byte, 2> before{};
    std::array<std::byte, 2> after{};
    std::memcpy(before.data(), &bits, 2);
    const number value = decode(scalar::f16, before.data());
    encode(scalar::f16, value, after.data());
    if (!std::isnan(value.as_real())) REQUIRE(before == after);
  }
  CHECK(to_real(scalar::f16, 2049) == 2048);
  CHECK(to_real(scalar::f16, 2051) == 2052);
  CHECK(to_real(scalar::f16, 65519) == 65504);
  CHECK(std::isinf(to_real(scalar::f16, 65520)));
}

TEST_CASE("a real is written with a point and reads back exactly") {
  CHECK(format(3.0) == "3.0");
  CHECK(format(1e22) == "1.0e+22");
  CHECK(format(0.1 + 0.2) == "0.30000000000000004");
  CHECK(format(3) == "3");
  CHECK(format(1234, ".2e") == "1.23e+03");
  CHECK(format(7, "04") == "0007");
  CHECK_THROWS_WITH(format(1.5, "d"), "'d' is not a format for a real");
  CHECK_THROWS_AS(format(1, "999999999"), input_error);
}

TEST_CASE("--set takes numbers as people write them, and nothing else") {
  CHECK(parse_parameter("n", scalar::i32, "1e6") == number(1000000));
  CHECK(parse_parameter("n", scalar::u32, "0xff") == number(255));
  CHECK(parse_parameter("a", scalar::f32, ".5f") == number(0.5));
  CHECK_THROWS_WITH(parse_parameter("n", scalar::i32, "1.5"), Contains("whole number"));
  CHECK_THROWS_WITH(parse_parameter("n", scalar::i32, "3000000000"), Contains("does not fit"));
  CHECK_THROWS_WITH(parse_parameter("a", scalar::f32, "0,2"), Contains("not a number"));
  CHECK_THROWS_WITH(parse_parameter("a", scalar::f32, ""), Contains("not a number"));
}

TEST_CASE("the caret stands under its character, after tabs and wide UTF-8") {
  CHECK(message_at("a.dcl", "one\r\n\té x\r\n", {2, 4}, "error", "no x\nuse y") ==
        "a.dcl:2:4: error: no x\n\té x\n\t  ^\nuse y\n");
}

TEST_CASE("only a near miss is offered as the name that was meant") {
  CHECK(closest_name("setps", {"n", "steps"}) == "steps");
  CHECK(closest_name("q", {"n", "steps"}).empty());
}

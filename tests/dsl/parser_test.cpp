#include "tests/dsl/specs.hpp"

using namespace dcl;
using namespace dcl::test;
using Catch::Contains;

namespace {

/// The text that a source's options get for `expression`.
std::string inserted(const std::string& expression) {
  const outcome result = check_text("source \"k.cl\" options \"{" + expression + "}\" run {}");
  return result.requests.empty() ? result.messages : result.requests[0].options;
}

} // namespace

TEST_CASE("Literals and casts are C's") {
  CHECK(inserted("0x1Fu + 010 + 1UL + 'A'") == "105");
  CHECK(inserted(".5f + 1. + 2e1 + 0x1p-2") == "21.75");
  CHECK(inserted("0.1f") == "0.10000000149011612");
  CHECK(inserted("(int)-2.9 + (unsigned char)3.9 + (size_t)(1) + int(7.5)") == "9");
  CHECK(inserted("(float)1 / 4") == "0.25");
  CHECK(inserted("floor(2.5)") == "2.0");
  CHECK(inserted("0 && 1 / 0") == "0");
  CHECK(inserted("1 ? 2 : 1 / 0.5") == "2.0");
  CHECK(inserted("clamp(9, 1, 4):#04x") == "0x04");
}

TEST_CASE("No word is reserved") {
  const outcome result = check_text(with_buffers(R"(
    buffer float in[n], load[n]
    run {
      var int for = 0; var int if = 1; var int by = 1; var int else = 1; var int as = 0
      for = if; if += 1
      store() over (1) swap() over (1) reduces() over (1) run() over (1)
      offset() over (1)
      load[0] = 1; load load
      as = 1
      if (if) { }
      else = 2
      for in in 0..by by by { load[in in 0..<n] = in }
      swap in, load
    })"));
  CHECK(result.messages.empty());
  CHECK(result.spec.description.kernels.size() == 5);
}

TEST_CASE("Line breaks of either kind are white space") {
  const std::string spec =
      "param int n = 4 # a\nlet t = {\n1,\n2,\n}\nrun { // b\n print \"#{n}\"\n}\n";
  std::string with_crlf;
  for (const char c : spec) with_crlf += c == '\n' ? "\r\n" : std::string(1, c);
  for (const std::string& text : {spec, with_crlf}) {
    const outcome result = check_text(text);
    CHECK(result.messages.empty());
    CHECK(result.spec.run.size() == 1);
    CHECK(result.spec.description.parameters.at(0).default_text == "4");
  }
}

TEST_CASE("A syntax error is reported once, at its place") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"@bufer float u[4]", "no statement starts with 'bufer'; did you mean 'buffer'?"},
      {"run { } @}", "expected a statement, but found '}'"},
      {"run {\n  print \"a\"\n@", "expected a '}' for the '{' on line 1, but the spec ends"},
      {"let a = (1 + 2\n@let b = 1", "expected ')', but found 'let'"},
      {"let a = 1 + @* 2", "expected an expression"},
      {"let @1", "expected a name"},
      {"source \"k.cu\" with @1 = a", "expected a variable's name"},
      {"source \"k.cu\" with w = a @options \"-O0\"", "expected 'options' before 'with'"},
      {"kernel k@<\"x\"> per item (i) {}", "expected 'per'"},
      {"param n @= 4", "expected a type and then a name"},
      {"param @3", "expected a type"},
      {"buffer float u[4]@[4]", "all extents in one bracket"},
      {"kernel k per @thread (x) {\n  reads a[x]\n}", "'item' or 'group'"},
      {"kernel k per item (x) { reduces(@*) a[x] }", "one of + min max"},
      {"kernel k per item (x) { reads @}", "a slice"},
      {"run { for i @0..3 { } }", "expected 'in'"},
      {"run { for @0..3 { } }", "for i in 0..<n"},
      {"run { u[0] @1 }", "expected '='"},
      {"run { k() over @n }", "expected '('"},
      {"run {\n  if a @= 1 {\n    break\n  }\n  else {\n  }\n}", "expected '{'"},
      {"source @k.cl", "a string in double quotes"},
      {"source \"k.cl@\nrun { }", "closing quote, but the line ends"},
      {"source \"a\\@q\"", "after a backslash"},
      {"source \"{n @m}\"", "'}' after the inserted value"},
      {"let a = @1x", "'1x' is not a number"},
      {"let a = @09", "'09' is not a number"},
      {"let a = @9223372036854775808", "does not fit in a signed 64-bit integer"},
      {"let a = @1e39f", "does not fit in a float"},
      {"@/* note */", "a comment starts with # or //"},
      {"source @\u201Ck.cl\u201D", "typographic quote"},
      {"let a = @\u22121", "typographic dash"},
      {"let@\u00A0a = 1", "no-break space"},
      {"let @\u03B1 = 1", "U+03B1"},
      {"# caf@\xE9 au lait", "byte 0xE9 is not UTF-8"},
      {"# a@\rrun { }", "ends in CR alone"},
      {"let @" + repeated("a", 256) + " = 1", "at most 255 characters"}};
  for (const auto& [text, words] : cases) check_error(text, words);
}

TEST_CASE("Parsing goes on after an error") {
  const std::string messages =
      check_text("let a = )\nrun {\n  swap u v\n  print 3\n}\nlet 2").messages;
  CHECK(occurrences(messages, ": error: ") == 4);
}

TEST_CASE("Columns count characters") {
  CHECK_THAT(check_text("run { print \"\u00E9{nope}\" }").messages, Contains("s.dcl:1:16: "));
}

TEST_CASE("Input past a limit is refused") {
  const int many = 50'000;
  for (const char* opening : {"(", "-", "{", "a[", "f(", "(int)", "1 ? 1 : "}) {
    CHECK_THAT(check_text("let a = " + repeated(opening, many)).messages,
               Contains("nested more than 64 deep"));
  }
  CHECK_THAT(check_text("run {" + repeated("if 1 {", many)).messages,
             Contains("nested more than 64 deep"));
  for (const char* link : {" + 1", "[0]", ".x"}) {
    CHECK_THAT(check_text("let a = b" + repeated(link, many)).messages,
               Contains("chains more than 200"));
  }
  CHECK_THAT(check_text("run { if 1 {}" + repeated(" else if 1 {}", many) + "}").messages,
             Contains("nested more than 200 deep"));
  CHECK_THAT(check_text(repeated("oops\n", many)).messages, Contains("stopped after 100 errors"));

  std::string doubling = "run { d40() }\n";
  for (int i = 1; i <= 40; ++i) {
    const std::string call = "d" + std::to_string(i - 1) + "() ";
    doubling += "def d" + std::to_string(i) + "() { " + repeated(call, 2) + "}\n";
  }
  CHECK_THAT(check_text(doubling + "def d0() {}").messages, Contains("more than 20000 statements"));
  CHECK_THAT(check_text(doubling + "def d0() { print \"" + repeated("x", many) + "\" }").messages,
             Contains("more than 1000000 terms"));
}

TEST_CASE("A long chain of constants needs no deep recursion") {
  std::string spec = "source \"k.cl\" options \"{c0}\" run {} let c15000 = 0\n";
  for (int i = 0; i < 15'000; ++i)
    spec += "let c" + std::to_string(i) + " = c" + std::to_string(i + 1) + " + 1\n";
  CHECK(check_text(spec).requests.at(0).options == "15000");
}

TEST_CASE("Every truncation and one-character deletion of a spec is answered") {
  const std::string spec = with_buffers(R"(let t = {1, 2.5}
    kernel shaped per item (x) { let a = p.grid[1][x] + v.y }
    kernel gather per group (g) { for j in 0..index[g] by 2 { reduces(|) to[wrap(j)] } split g }
    def d(b, k) { b[i in 0..<k] = t[i] + sum(b[*]) require k > 0, "{k:3d}" }
    run { var int k = 1 while k { k -= (int)u[0] d(v, k) } shaped({1, {{1, 2}, 3}}, 0) over (1)
          gather(ints, more) groups (2) local (4) store grid[0, *] as "g" })");
  REQUIRE(check_text(spec).messages.empty());
  for (std::size_t i = 0; i < spec.size(); ++i) {
    CHECK_THAT(check_text(spec.substr(0, i)).messages, Contains(": error: "));
    CHECK_NOTHROW(check_text(std::string(spec).erase(i, 1)));
  }
}

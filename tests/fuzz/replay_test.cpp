// Replays the fuzzers' seeds and what they have found, with no sanitizer.
#include <catch2/catch.hpp>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/fuzz/targets.hpp"

namespace {

/// libFuzzer's files have no extension. The others are seeds, which must be free of errors.
void replay(const char* folder, std::string (*target)(std::string_view)) {
  int seeds = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(std::filesystem::path(DCL_FUZZ_INPUTS) / folder)) {
    INFO(entry.path());
    std::ostringstream read;
    read << std::ifstream(entry.path()).rdbuf();
    const std::string text = read.str();
    if (entry.path().has_extension()) {
      CHECK(target(text).empty());
      ++seeds;
    }
    for (std::size_t length = 0; length <= text.size(); ++length)
      CHECK_NOTHROW(target(text.substr(0, length)));
  }
  CHECK(seeds > 0);
}

} // namespace

TEST_CASE("Each input of the spec's fuzzer is answered, wherever it is cut off") {
  replay("spec", dcl::fuzz::spec);
}

TEST_CASE("Each input of the PTX fuzzer is answered, wherever it is cut off") {
  replay("ptx", dcl::fuzz::ptx);
}

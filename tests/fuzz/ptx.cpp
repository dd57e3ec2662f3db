#include "compiler/ptx/parse.hpp"
#include "tests/fuzz/targets.hpp"

std::string dcl::fuzz::ptx(std::string_view text) {
  try {
    dcl::ptx::parse(text);
  } catch (const dcl::ptx::fault& found) {
    return found.what();
  }
  return "";
}

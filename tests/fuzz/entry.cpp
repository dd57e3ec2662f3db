// libFuzzer's way into the function of targets.hpp that DCL_FUZZ_TARGET names.
#include <cstdint>

#include "tests/fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  dcl::fuzz::DCL_FUZZ_TARGET({reinterpret_cast<const char*>(bytes), count});
  return 0;
}

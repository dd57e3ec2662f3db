// Seeded randomness for property tests.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

namespace dcl {

class dice {
public:
  explicit dice(unsigned seed) : engine_(seed) {}

  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least +
           static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(most - least + 1));
  }
  bool one_in(int chances) { return between(1, chances) == 1; }
  template <typename Value>
  Value among(std::initializer_list<Value> values) {
    return values.begin()[between(0, std::ssize(values) - 1)];
  }

private:
  std::mt19937_64 engine_;
};

} // namespace dcl

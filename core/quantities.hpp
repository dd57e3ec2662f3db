// Energy and power, as people read them.
#pragma once

#include <fmt/format.h>

#include <string>

namespace dcl {

/// "512 J", "1.53 kW".
inline std::string with_unit(double amount, const char* unit) {
  amount *= 1e6;
  for (const char* prefix : {"u", "m", "", "k", "M"}) {
    if (amount < 999.5) return fmt::format("{:.3g} {}{}", amount, amount == 0 ? "" : prefix, unit);
    amount /= 1000;
  }
  return fmt::format("{:.3g} G{}", amount, unit);
}

} // namespace dcl

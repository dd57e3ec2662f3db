// What a `background` block tells the runtime of itself.
#pragma once

#include <memory>
#include <string>

#include "dcl/plan/slices.hpp"

namespace dcl {

/// All that the block names of what is declared outside it.
struct background_block {
  /// Of the devices' time, from 0 to 1.
  double share = 0;
  std::initializer_list<buffer> reads{};
  std::initializer_list<buffer> changes{};
  /// The `cell` of each shared variable. It has a copy of the others.
  std::initializer_list<std::shared_ptr<void>> variables{};
  /// Those that it stores or appends to, with "" for one whose name is computed.
  std::initializer_list<std::string> datasets{};
  bool prints = false;
  bool loads = false;
};

} // namespace dcl

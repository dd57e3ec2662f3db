// How PTX that cannot be read or translated is reported.
#pragma once

#include <stdexcept>
#include <string>

namespace dcl::ptx {

/// From `.loc`. The file is a key of `module::files`.
struct source_line {
  int file = 0;
  int line = 0;
  int column = 0;
};

struct position {
  /// In the PTX text, from 1. The column counts bytes.
  int line = 0;
  int column = 0;
  /// Where the PTX says that it came from; for inlined code, the outermost call. Line 0 if unknown.
  source_line source{};
};

/// The message names the instruction or directive, and leaves the place to `where`.
class fault : public std::runtime_error {
public:
  fault(const position& at, const std::string& message) : std::runtime_error(message), where(at) {}

  position where;
};

inline fault cannot_translate(const position& where, const std::string& opcode,
                              const std::string& reason) {
  return {where, "cannot translate '" + opcode + "': " + reason};
}

} // namespace dcl::ptx

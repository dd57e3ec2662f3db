// The analysis that works out which variable each integer is an address in.
#pragma once

#include <unordered_map>

#include "compiler/ptx/lifted.hpp"

namespace llvm {
class Function;
class Instruction;
class Value;
} // namespace llvm

namespace dcl::ptx {

struct origin {
  enum class kind : std::uint8_t {
    unseen,
    /// Null, as an address.
    zero,
    number,
    /// A number, or the address of an object that has escaped, or one in global memory.
    loaded,
    /// Derived from the kernel's global pointers.
    global,
    object,
    /// Made of addresses in a way that tells nothing.
    tangled
  };
  kind is = kind::unseen;
  std::size_t object = 0;

  [[nodiscard]] bool is_address() const { return is == kind::global || is == kind::object; }
  bool operator==(const origin&) const = default;
};

class provenance {
public:
  provenance(llvm::Function& kernel, const std::vector<memory_object>& objects);

  [[nodiscard]] origin of(const llvm::Value* integer) const;
  /// Whether an access whose origin is not the object could reach it.
  [[nodiscard]] bool escapes(std::size_t object) const { return escapes_[object]; }

private:
  [[nodiscard]] origin derive(const llvm::Instruction& one) const;
  [[nodiscard]] origin derive_binary(const llvm::Instruction& one) const;
  [[nodiscard]] origin derive_other(const llvm::Instruction& one) const;

  const std::vector<memory_object>& objects_;
  std::unordered_map<const llvm::Value*, origin> origins_;
  std::vector<bool> escapes_;
};

} // namespace dcl::ptx

// Every way in which a flat kernel reads or writes memory.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace llvm {
class Function;
class Instruction;
class Value;
} // namespace llvm

namespace dcl::accesses {

/// As SPIR numbers them.
enum class memory_space : std::uint8_t { private_memory, global, constant, local };

/// It touches `count` runs of `bytes` bytes, which start `stride * bytes` apart, from the address
/// `pointer + index * index_bytes` on. The values that are null stand for 0, 1 and 1.
struct memory_access {
  enum class kind : std::uint8_t { load, store, atomic };

  llvm::Instruction* at = nullptr;
  /// The operand of `at` that is the pointer.
  unsigned operand = 0;
  kind is = kind::load;
  std::uint64_t bytes = 0;
  /// For `vload4` and the like.
  llvm::Value* index = nullptr;
  std::uint64_t index_bytes = 0;
  /// For copies. All of a group's work-items make the same asynchronous one.
  llvm::Value* count = nullptr;
  llvm::Value* stride = nullptr;
  /// An atomic's name without its prefix, as in "add" or "cmpxchg", and the type it works on.
  std::string operation{};
  std::string operand_type{};

  [[nodiscard]] llvm::Value* pointer() const;
  [[nodiscard]] memory_space space() const;
};

/// In all address spaces, in the order of the instructions. A copy is a load and then a store.
std::vector<memory_access> memory_accesses(llvm::Function& kernel);

struct pointer_origins {
  /// Arguments, global variables and allocas.
  std::set<llvm::Value*> objects;
  /// Whether it may also have been read from memory, or made from an integer.
  bool has_unknown = false;
};

pointer_origins origins_of(llvm::Value* pointer);

} // namespace dcl::accesses

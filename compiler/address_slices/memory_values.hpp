// The instructions by which an address slice reads and writes memory.
#pragma once

#include "compiler/address_slices/dependences.hpp"
#include "compiler/slicing/slice_builder.hpp"
#include "core/address_slice.hpp"

namespace dcl::address_slices {

class memory_values final : public slicing::slice_builder {
public:
  /// All four outlive it.
  memory_values(address_slice& made, const llvm::DataLayout& layout, const dependences& kernel,
                const kept_code& kept)
      : slice_builder(made.program, layout),
        made_(made),
        layout_(layout),
        kernel_(kernel),
        kept_(kept) {}

  void add_array_store(const llvm::StoreInst& store);
  /// Adds a site, whose offset counts from `pointer`.
  void add_touch(const accesses::memory_access& site, const llvm::Argument& pointer);

private:
  [[nodiscard]] bool holds(const llvm::Value& value) const override;
  int computed(const llvm::Value& value) override;
  int loaded(const followed_load& load, int bits);
  int offset_of(int address, const llvm::Value* object);
  int number_of_array(const llvm::Value* array);
  int number_of_table(llvm::GlobalVariable& table);

  address_slice& made_;
  const llvm::DataLayout& layout_;
  const dependences& kernel_;
  const kept_code& kept_;
  /// Of the two kinds of array and the tables, each in their own list.
  std::map<const llvm::Value*, int> places_;
};

} // namespace dcl::address_slices

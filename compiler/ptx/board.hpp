// The local array through which a group's work-items meet, as `support_warps.hpp` describes.
#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include "compiler/ptx/support_warps.hpp"
#include "core/edited_kernels.hpp"

namespace dcl::ptx {

inline llvm::Value* new_board(llvm::Function& kernel, std::size_t most_items) {
  llvm::Type* const type = llvm::ArrayType::get(llvm::Type::getInt8Ty(kernel.getContext()),
                                                board_bytes_per_item * aligned(most_items, 32));
  // The module owns it.
  auto* board = new llvm::GlobalVariable(
      *kernel.getParent(), type, false, llvm::GlobalValue::InternalLinkage,
      llvm::UndefValue::get(type), board_name, nullptr, llvm::GlobalValue::NotThreadLocal,
      static_cast<unsigned>(passing::local_pointer));
  board->setAlignment(llvm::Align(board_bytes_per_item));
  return board;
}

} // namespace dcl::ptx

#include "compiler/ptx/windows.hpp"

#include "compiler/ptx/limits.hpp"
#include "compiler/ptx/placeholders.hpp"
#include "compiler/ptx/support_memory.hpp"

namespace dcl::ptx {
namespace {

using home = memory_object::home;

/// Of the widest vector. It also keeps an address one past a window's end out of the next.
constexpr std::size_t least_alignment = 16;

} // namespace

std::vector<std::size_t> window_layout::unplaced() const {
  std::set<std::size_t> objects;
  for (const llvm::CallInst* call : calls_of(kernel_, address_placeholder))
    objects.insert(index_in(call));
  for (std::size_t i = 0; i < places_.size(); ++i) {
    if (lifted_.objects[i].is_in_table) objects.insert(i);
    if (places_[i] || lifted_.objects[i].lives == home::global_argument) objects.erase(i);
  }
  return {objects.begin(), objects.end()};
}

std::size_t window_layout::add(window added) {
  if (frames_end_ > made_up::end || constants_end_ > made_up::frames)
    throw fault({1, 1}, "a kernel's local or constant variables are over the limit of 1 GiB");
  windows_.push_back(added);
  return windows_.size() - 1;
}

/// With no base, it gets a variable of its own.
std::size_t window_layout::add_private(llvm::Value* base, std::size_t bytes,
                                       std::size_t alignment) {
  if (base == nullptr) {
    llvm::IRBuilder<> ir(&kernel_.getEntryBlock().front());
    llvm::AllocaInst* variable = ir.CreateAlloca(llvm::ArrayType::get(ir.getInt8Ty(), bytes));
    variable->setAlignment(llvm::Align(alignment));
    base = variable;
  }
  const std::uint64_t start = aligned(frames_end_ + 1, std::max(alignment, least_alignment));
  frames_end_ = start + bytes;
  return add({space::local, base, start, bytes, alignment});
}

std::size_t window_layout::add_variable(space in, std::uint64_t start, std::size_t bytes,
                                        const std::vector<std::uint8_t>& values) {
  const bool is_shared = in == space::shared;
  llvm::Type* const type = llvm::ArrayType::get(llvm::Type::getInt8Ty(kernel_.getContext()),
                                                std::max<std::size_t>(bytes, 1));
  llvm::Constant* initial = llvm::UndefValue::get(type);
  if (!is_shared) {
    initial = values.empty() ? llvm::Constant::getNullValue(type)
                             : llvm::ConstantDataArray::get(kernel_.getContext(), values);
  }
  // The module owns it.
  auto* variable = new llvm::GlobalVariable(
      *kernel_.getParent(), type, !is_shared, llvm::GlobalValue::InternalLinkage, initial,
      is_shared ? "shared_variables" : "tables", nullptr, llvm::GlobalValue::NotThreadLocal,
      static_cast<unsigned>(is_shared ? passing::local_pointer : passing::constant_pointer));
  const std::size_t alignment = is_shared ? shared_alignment_ : least_alignment;
  variable->setAlignment(llvm::Align(alignment));
  if (!is_shared) variable->setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::Global);
  return add({in, variable, start, bytes, alignment});
}

std::size_t window_layout::window_for(const memory_object& object) {
  if (const auto known = common_.find(object.lives); known != common_.end()) return known->second;
  const std::size_t shared_bytes = aligned(lifted_.shared_bytes, shared_alignment_);
  switch (object.lives) {
    case home::frame: return add_private(nullptr, object.bytes, object.alignment);
    case home::by_value: {
      llvm::Argument* passed = kernel_.getArg(object.argument);
      return add_private(passed, object.bytes, passed->getParamAlign()->value());
    }
    case home::shared:
      return common_[object.lives] = add_variable(space::shared, made_up::shared, shared_bytes, {});
    case home::dynamic_shared:
      return add({space::shared, kernel_.getArg(object.argument), shared_bytes,
                  made_up::global_tables - shared_bytes, least_alignment});
    case home::global_table: {
      llvm::IRBuilder<> ir(&*llvm::find_if(
          kernel_.getEntryBlock(),
          [](const llvm::Instruction& one) { return !llvm::isa<llvm::AllocaInst>(one); }));
      llvm::CallInst* base =
          call_function(ir, define_tables(library_, lifted_.global_tables), ir.getInt64Ty(), {});
      base->getCalledFunction()->setOnlyAccessesInaccessibleMemory();
      return common_[object.lives] = add({space::global, base, made_up::global_tables,
                                          lifted_.global_tables.size(), least_alignment});
    }
    case home::constant_table:
      return common_[object.lives] =
                 add_variable(space::constant, made_up::constant_tables,
                              lifted_.constant_tables.size(), lifted_.constant_tables);
    default: {
      const std::uint64_t start = aligned(constants_end_ + 1, limit::table_bytes);
      const std::size_t bytes = object.bytes > 0 ? object.bytes : limit::window_bytes;
      constants_end_ = start + bytes;
      return add({space::constant, kernel_.getArg(object.argument), start, bytes, least_alignment});
    }
  }
}

bool window_layout::place_closed_frames(const provenance& origins) {
  bool has_placed = false;
  for (const std::size_t i : unplaced()) {
    if (lifted_.objects[i].lives > home::by_value || origins.escapes(i)) continue;
    places_[i] = place{window_for(lifted_.objects[i])};
    has_placed = true;
  }
  return has_placed;
}

void window_layout::place_the_rest(const provenance& origins) {
  const std::vector<std::size_t> rest = unplaced();
  std::vector<std::size_t> frames;
  std::size_t frame_bytes = 0;
  std::size_t frame_alignment = 1;
  for (const std::size_t i : rest) {
    const memory_object& object = lifted_.objects[i];
    if (object.lives == home::shared || object.lives == home::dynamic_shared)
      shared_alignment_ = std::max(shared_alignment_, object.alignment);
    if (object.lives != home::frame) continue;
    frames.push_back(i);
    frame_alignment = std::max(frame_alignment, object.alignment);
    places_[i] = place{windows_.size(), aligned(frame_bytes, object.alignment)};
    frame_bytes = places_[i]->offset + object.bytes;
  }
  if (!frames.empty()) add_private(nullptr, frame_bytes, frame_alignment);
  for (const std::size_t i : rest) {
    const memory_object& object = lifted_.objects[i];
    if (!places_[i]) places_[i] = place{window_for(object), object.offset};
    if (origins.escapes(i)) windows_[places_[i]->window].is_exposed = true;
  }
}

const window* window_layout::window_of(std::size_t object) const {
  return places_[object] ? &windows_[places_[object]->window] : nullptr;
}

void window_layout::fill_in_addresses() {
  for (llvm::CallInst* call : calls_of(kernel_, address_placeholder)) {
    const std::optional<place>& placed = places_[index_in(call)];
    if (!placed) continue;
    call->replaceAllUsesWith(llvm::ConstantInt::get(
        call->getType(), made_up::tag + windows_[placed->window].start + placed->offset));
    call->eraseFromParent();
  }
}

} // namespace dcl::ptx

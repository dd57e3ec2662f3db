// The contract for CUDA kernels that run as their own PTX.
//
// An entry takes the arguments of the kernel's translation, each on a line of its own. Every
// pointer is a global address, and dynamic shared memory is a `.ptr .shared` parameter that is
// never read. PTX has no preprocessor, so the text for parts is a template, with marks where folds
// and guards go.
#pragma once

#include "core/folded_kernels.hpp"
#include "dcl/plan/description.hpp"

namespace dcl {

/// The names that a template must declare for its marks. Pointers count the `global` ones.
namespace native_name {
constexpr const char* launch = "dcl__launch";
/// Registers that hold a pointer as it is passed, and moved back by its shift.
std::string memory(std::size_t pointer);
std::string start(std::size_t pointer);
} // namespace native_name

/// An instruction's access through one pointer.
struct native_access {
  std::size_t pointer = 0;
  /// From `site_number`.
  std::uint32_t site = 0;
  std::int64_t bytes = 0;
  /// The address is a register and an offset.
  std::string base{};
  std::int64_t offset = 0;
  /// The instruction's predicate, as in "!%p1", or "".
  std::string predicate{};
};

namespace native_mark {
/// No template has it otherwise.
constexpr char edge = '\1';
/// Before the launch's parameter, and straight after it.
std::string folds(std::size_t pointers);
std::string guards();
/// Before the entry's own first instruction, and after its last.
std::string begin();
std::string end();
/// In place of the opcode `ret` or `exit` in the entry.
std::string leave();
/// Before an instruction, and in place of its address with the brackets.
std::string access(const native_access& made);
std::string address();
/// Holds a `site_note`, which no driver is shown.
std::string note(const std::string& text);
} // namespace native_mark

/// The module for a part. With any fold or guard, its entry has the parameters that
/// folded_kernels.hpp and guarded_kernels.hpp describe. Those pointers must be among the `traced`.
std::string ptx_for_parts(const native_kernel& kernel, pointer_set folded = 0,
                          bool any_is_wide = false, const std::string& guard_options = "");

/// Whether all the pointers that are folded or guarded are among the `traced`.
bool can_address(const native_kernel& kernel, pointer_set folded, const std::string& guard_options);

} // namespace dcl

// The PTX front end's entry point, which translates the kernels of a PTX module to OpenCL C.
#pragma once

#include <set>

#include "compiler/base/plain_source.hpp"
#include "compiler/ptx/syntax.hpp"
#include "dcl/plan/description.hpp"

namespace dcl::ptx {

/// A parameter of a translated kernel, and what it stands for in the PTX.
///
/// Whatever `described.of` is, a global pointer is declared as one to `uchar`, and a value as some
/// type of `described.of.bytes` bytes.
struct argument {
  enum class role : std::uint8_t {
    /// The bytes of PTX parameter `parameter` from `offset` on. Arguments are laid down in order,
    /// so a pointer may fill a gap in the struct that comes before it.
    parameter,
    /// The `.const` or `.global` variable whose PTX name is `variable`.
    variable,
    /// A `local` pointer to the launch's dynamic shared memory.
    dynamic_shared
  };
  kernel_parameter described;
  role is = role::parameter;
  std::size_t parameter = 0;
  std::size_t offset = 0;
  std::string variable{};
  /// For an inferred 64-bit value that the kernel never uses, and which may thus be a pointer.
  bool is_unused = false;
};

struct kernel_request {
  /// Its name in the PTX.
  std::string entry;
  /// Its name in OpenCL C: an identifier that the caller has made unique.
  std::string name;
  /// If the source tells them, those of `role::parameter`. Otherwise they are inferred from their
  /// use, as `arg0`, `arg1` and so on. Pointers are then to void, integers are signed, and a struct
  /// has the fields that are read, named as in `at8`, with a pointer among them as `arg1.at16`.
  std::optional<std::vector<argument>> arguments{};
  /// Whether it may have instructions that run only as PTX.
  bool may_be_native_only = false;
};

/// An instruction that may reach a buffer.
struct global_site {
  /// The arguments that its address may come from.
  std::set<std::size_t> arguments{};
  /// How many it touches from that address on, or 0 if that is not one fixed stretch.
  std::size_t bytes = 0;
  bool writes = false;
};

/// What lifting shows of a kernel that is to run as its own PTX.
struct native_facts {
  /// The first instruction that has no translation, and its opcode or special register. With one,
  /// the kernel's text only shows its addresses.
  std::optional<std::pair<position, std::string>> untranslated{};
  /// Whether it has warp operations from before `_sync`.
  bool has_legacy_warps = false;
  /// By the instruction's line and column.
  std::map<std::pair<int, int>, global_site> sites{};
  /// Whether an access to global memory has an address of unknown origin.
  bool has_stray_access = false;
};

struct translated_kernel {
  /// Those of the request, then variables, then dynamic shared memory, as far as the kernel uses
  /// the last two. A pointer is `read_only` only if the kernel provably never writes through it.
  std::vector<argument> arguments;
  /// Why it is not in the text.
  std::optional<fault> problem;
  /// With the marks of marks.hpp.
  base::careful_forms careful;
  native_facts native;
};

struct translation {
  /// One for each request.
  std::vector<translated_kernel> kernels;
  /// A whole program, for any device. Its only directives are `#pragma`, and `#if` around support
  /// functions, which never ask for a global id or a group id.
  std::string text;
  /// If NVIDIA's driver should have other kernels than those, a whole program for it, with the
  /// marks of marks.hpp. Otherwise "".
  std::string native_text;
  /// `text` with such marks.
  std::string marked_text;
  /// If a kernel takes turns, `marked_text` with each sync point where the PTX has it. That is for
  /// analysis, and no driver can run it. Otherwise "".
  std::string direct_text;
};

/// The driver needs this option for `div.rn.f32` and `sqrt.rn.f32`.
constexpr const char* exact_division_option = "-cl-fp32-correctly-rounded-divide-sqrt";

/// One text for every driver.
std::string either_text(const std::string& native_text, const std::string& text);

/// A variable becomes an argument if it is among `given`, if it has no initial value, or if the
/// kernel writes it. The others are embedded in the text.
translation translate(const module& source, const std::vector<kernel_request>& requests,
                      const std::set<std::string>& given);

} // namespace dcl::ptx

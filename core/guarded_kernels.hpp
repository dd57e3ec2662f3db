// The contract for kernels that test their accesses against their clauses as they run.
//
// A source's `guarded_text` is built with `fold_options`, and with a `guard_option` for each
// guarded pointer. Its kernels take what folding kernels take, and then a `guard_limits` for each
// guarded pointer, the memory of the maps, that of a `breach_record`, and a `long` to put in the
// record.
//
// An access outside the limits goes to the record's scratch bytes instead, and the work-item notes
// it as it ends. By default a guard has no branch, since a driver that fuses products within a
// basic block would then round differently.
#pragma once

#include <array>
#include <map>
#include <string>

#include "core/folded_kernels.hpp"
#include "dcl/plan/description.hpp"

namespace dcl {

/// For a driver that fuses only the products that the text lets it. A guard is quicker with a
/// branch.
constexpr const char* branching_macro = "DCL_GUARDS_MAY_BRANCH";

bool has_guards(const kernel_description& kernel);

/// Each pointer that takes a buffer, and how its clauses stand, as `dcl check` and the report word
/// it.
std::vector<std::pair<std::string, std::string>> standings_of(const kernel_description& kernel);

/// How the elements that a part may read, or write, are given.
enum class guard_kind : std::uint8_t {
  none,
  /// All from the first to the last.
  span,
  /// By a table with an entry for each `elements_in_page`, which is the index of a page of bits.
  map
};
constexpr std::int64_t elements_in_page = 4096;

struct guard_limits {
  struct side {
    /// These two are in bytes, from the start of the whole buffer.
    std::int64_t begin = 0;
    std::int64_t size = 0;
    /// Indices into the maps count 32-bit words.
    std::int64_t table = 0;
  };
  side reads;
  side writes;
  /// A load that lies wholly outside the buffer is no breach, as stencils make those at their
  /// edges.
  std::int64_t buffer_bytes = 0;
  std::int64_t unused = 0;
};

/// `pointer` counts the kernel's `global` pointers.
std::string guard_option(std::size_t pointer, std::size_t element_bytes, guard_kind reads,
                         guard_kind writes);

/// What one `guard_option` says.
struct pointer_guard {
  std::int64_t element_bytes = 0;
  guard_kind reads = guard_kind::none;
  guard_kind writes = guard_kind::none;
};
/// By pointer.
std::map<std::size_t, pointer_guard> guards_in(const std::string& options);

/// The first broken promise that a device has met. It starts as zeros.
struct breach_record {
  std::int32_t is_set = 0;
  /// 0 if it is no access, but two parts' stores that a merge has found to differ.
  std::uint32_t site = 0;
  std::int64_t tag = 0;
  /// From the start of the whole buffer.
  std::int64_t byte = 0;
  std::array<std::int64_t, 3> item{};
  alignas(widest_folded_access) std::array<std::byte, widest_folded_access> scratch{};

  [[nodiscard]] bool is_store() const { return (site & 1U) != 0; }
  /// Among the kernel's `global` pointers.
  [[nodiscard]] std::size_t pointer() const { return site >> 1U & 63U; }
};

/// The number by which a guard names the access at "FILE:LINE".
std::uint32_t site_number(const std::string& place, bool is_store);
/// A line for a guarded text, from which `place_of_site` gets the place back.
std::string site_note(const std::string& place);
std::string place_of_site(std::string_view guarded_text, std::uint32_t site);

/// OpenCL C that defines the type `record`, and `set_record(record, tag, site, byte, item)`, each
/// after `prefix`.
std::string record_functions(const std::string& prefix);

/// OpenCL C that defines these, each after `prefix`, for kernels of up to so many `global`
/// pointers:
///
/// - `fold` and `no_fold()`, as `fold_functions` does, but with room for a guard;
/// - `fold_of(memory, argument, n)` as there, and then `guard(fold, n, rebased)`;
/// - `at(fold, site, bytes, may_straddle, pointer)`, where an access goes;
/// - `parameterN` and `argumentN`, the limits of pointer N, and `parameters` and `arguments`, those
///   that follow them, each with a comma before it. The arguments are for a call of a kernel;
/// - `begin`, which opens a kernel, and `end(item)`, which must come before it returns.
std::string guard_functions(const std::string& prefix, std::size_t pointers);

} // namespace dcl

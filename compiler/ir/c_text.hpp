// Names and pieces of OpenCL C, as plain text.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace dcl::ir {

/// Statements that end the job on any device. PoCL drops a path that ends in __builtin_trap, as it
/// never reaches the end of the kernel, and AMD's GPUs pass over a trap that is for a debugger.
constexpr const char* trap_statements = R"(#if defined __NV_CL_C_VERSION
asm volatile("trap;");
#elif defined __AMDGCN__
__builtin_trap();
#else
__builtin_debugtrap();
#endif
)";

/// Whether OpenCL C or a driver may give the identifier a meaning.
bool is_reserved_in_opencl(const std::string& name);

/// Hands out identifiers that differ from each other and from all that OpenCL C defines.
class c_names {
public:
  /// This and `outer`, which must outlive it, avoid each other's names.
  explicit c_names(c_names* outer = nullptr) : outer_(outer) {}

  void reserve(const std::string& name) { taken_.insert(name); }
  void reserve_all_in(std::string_view text);
  /// `wish` if that is legal and free, and else something like it.
  std::string fresh(std::string_view wish);

private:
  [[nodiscard]] bool is_taken(const std::string& name) const;

  c_names* outer_;
  std::set<std::string> taken_;
  std::set<std::string> taken_inside_;
  std::map<std::string, std::size_t> last_suffix_;
};

/// In brackets, unless it binds as tightly as a cast does.
std::string tight(const std::string& expression);
/// In brackets, unless `[i]` or `.s0` can follow it.
std::string primary(const std::string& expression);
std::string cast_to(const std::string& type, const std::string& expression);
std::string call_of(const std::string& function, const std::vector<std::string>& arguments);
std::string comma_separated(const std::vector<std::string>& items);

/// "global " and the like, or "" for private memory.
std::string space_qualifier(unsigned address_space);

struct built_in_function {
  std::string name;
  /// As OpenCL C spells them: "int4", "const global float*".
  std::vector<std::string> parameters;
};

/// Reads a demangled name, such as "vload4(unsigned long, float const AS1*)".
built_in_function read_built_in(std::string_view demangled);

} // namespace dcl::ir

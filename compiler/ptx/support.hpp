// The OpenCL C functions that translated kernels call.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "compiler/ptx/data_type.hpp"

namespace dcl::ptx {

/// Only NVIDIA's compiler defines it, and only that one takes inline PTX.
constexpr const char* native_macro = "__NV_CL_C_VERSION";

/// `void (void)`, which ends the job.
constexpr const char* trap_function = "ptx_trap";

/// `ulong (ulong)`, which stands for the result of an instruction that has no translation. Analyses
/// must know it by its name alone.
constexpr const char* unknown_function = "ptx_unknown";

struct support_function {
  std::string result;
  std::string name;
  std::string parameters;
  /// Statements for any device.
  std::string portable;
  /// Statements for NVIDIA's driver, if they differ.
  std::string native{};
  /// What `portable` needs outside the function.
  std::string outside{};
};

class support {
public:
  /// Starts with the building blocks of support_reals.cpp and support_warps.cpp.
  support();

  /// Comes after the functions that it calls. The first definition of a name stands.
  std::string define(support_function function);
  /// The definitions that `kernels` need.
  [[nodiscard]] std::string text_for(const std::string& kernels) const;

private:
  std::vector<support_function> functions_;
  std::set<std::string> names_;
};

/// "ptx_add_rn_f32" for "add.rn.f32".
std::string support_name(std::string opcode);
/// The letter that gives inline PTX a register of this type.
char constraint_of(data_type type);

void define_reals(support& library);
void define_warps(support& library);

} // namespace dcl::ptx

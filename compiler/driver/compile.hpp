// The compiler's entry point, which turns a spec and its kernel sources into a C++ plan. It needs
// no device and no MPI.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "compiler/cuda/setup.hpp"
#include "dcl/plan/description.hpp"

namespace dcl::driver {

/// Says which passes run. Those that `check` leaves out cannot find a fault.
enum class compile_purpose : std::uint8_t {
  check,
  /// Gives the text of the meta-functions, and a plan that is of no use.
  infer,
  /// The plan has instrumented kernels.
  verify,
  /// The plan has its kernels' variants.
  run,
  /// It also has the counting forms, which forecasts and tuning need.
  study,
};

struct compile_request {
  std::filesystem::path spec;
  /// From `--set NAME=VALUE`. Each becomes its parameter's default in the plan.
  std::vector<std::pair<std::string, std::string>> settings;
  cuda::setup cuda_tools{};
  compile_purpose purpose = compile_purpose::study;
  /// As for `write_plan`.
  std::string plan_name{};
  /// Sources that get 64-bit indices, whatever the sizes of the buffers.
  std::set<std::size_t> wide_sources{};
};

struct compile_result {
  /// Errors and warnings, ready for standard error.
  std::string diagnostics;
  /// The C++ text. Empty if there was any error.
  std::optional<std::string> plan;
  /// Those that are launched, with how their clauses stand.
  std::vector<kernel_description> kernels;
  /// The spec, its sources and what they include.
  std::vector<std::filesystem::path> files_read;
  /// The parameters that went into build options, so that the plan serves one value only.
  std::vector<std::string> fixed_parameters;
  /// Those that have been given 64-bit indices, by their order in the spec.
  std::set<std::size_t> wide_sources;
  /// If it was asked for, a meta-function for each kernel that is launched.
  std::string inferred;
};

/// Bad input, a missing spec included, is reported in the result and never thrown.
compile_result compile(const compile_request& request);

/// The same, but the plan has only the settings that went into build options. The program reads the
/// others when it starts, so one program serves all their values.
compile_result compile_for_reuse(const compile_request& request);

} // namespace dcl::driver

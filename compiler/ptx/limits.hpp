// The sizes past which PTX is refused, so that no input can hang the compiler.
#pragma once

#include <cstddef>

namespace dcl::ptx::limit {

/// Of braces, of parentheses, and of calls.
constexpr std::size_t nesting = 200;
constexpr std::size_t variable_bytes = std::size_t{1} << 40U;
/// Of all the initial values in a module.
constexpr std::size_t initial_bytes = std::size_t{64} << 20U;
/// In one kernel, with every call inlined.
constexpr std::size_t instructions = 500'000;
/// What OpenCL promises of constant memory.
constexpr std::size_t table_bytes = std::size_t{64} << 10U;
/// Of the global variables that are embedded in a kernel.
constexpr std::size_t global_table_bytes = std::size_t{2} << 20U;
/// Of a kernel's shared variables together, and of any one local or constant variable.
constexpr std::size_t window_bytes = std::size_t{1} << 20U;
/// CUDA's own limit.
constexpr std::size_t group_size = 1024;

} // namespace dcl::ptx::limit

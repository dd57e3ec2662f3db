// What the `dcl exec` command and its ranks tell one another. The driver passes the kernels on.
#pragma once

#include "core/archive.hpp"
#include "jobs/serve/packed_members.hpp"

namespace dcl::serve {

/// In place of the folder, if the command has printed an error and the ranks are only to end.
constexpr const char* refused_folder = "refused";

/// It is set for a rank that the command has started with no launcher.
constexpr const char* lone_rank_variable = "DCL_EXEC_LONE_RANK";

/// What the first rank tells the command, in this order. The first may be left out.
enum class rank_news : std::uint8_t { has_checked_options, is_serving };

/// The first message to the first rank.
struct exec_setup {
  std::string program;
  /// Empty with no --spec.
  std::string spec_path;
  std::string spec_text;
  std::vector<std::string> declared_kernels;
  auto members() { return std::tie(program, spec_path, spec_text, declared_kernels); }
};

struct packed_kernel {
  source_description source;
  kernel_description described;
  /// Null if it has none.
  std::shared_ptr<const clauses::meta_function> function;
  auto members() { return std::tie(source, described, function); }
};

} // namespace dcl::serve

// A writer of a meta-function's expressions as OpenCL C, for the checks to evaluate.
#pragma once

#include <unordered_map>

#include "runtime/studies/verify/checked_launch.hpp"

namespace dcl::verify {

/// Appends statements that use the state `s`, and `xN` for variable N. Each node is written once,
/// so a copy of the writer is needed for a block that later statements are not inside.
class value_code {
public:
  struct value {
    std::string name;
    /// False where the host would drop the clause, or report a fault in it.
    std::string is_valid = "1";
  };

  value_code(const checked_kernel& kernel, std::string& text) : kernel_(&kernel), text_(&text) {}

  const value& of(clauses::node_id id);

private:
  value compute(const clauses::node& computed, const std::vector<value>& operands);
  value element(const clauses::node& computed, const std::vector<value>& indices);

  const checked_kernel* kernel_;
  std::string* text_;
  std::unordered_map<clauses::node_id, value> known_;
};

} // namespace dcl::verify

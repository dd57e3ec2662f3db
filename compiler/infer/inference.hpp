// Inference, which derives meta-functions from the kernels' sources. This is all that the compiler
// sees of it.
#pragma once

#include <map>
#include <memory>

#include "compiler/accesses/source_ir.hpp"
#include "dsl/checked.hpp"
#include "dsl/diagnostics.hpp"

namespace dcl::infer {

struct inferred_kernel {
  /// The declaration, or "" if the analysis has failed.
  std::string text;
  /// Why it has failed, or why the kernel may run whole, or "".
  std::string reason;
  /// Its first launch.
  spec_location where{};
  /// How many dimensions of a launch it tells apart.
  std::size_t dimensions = 1;
};

class inference {
public:
  /// A kernel's `source` indexes both lists. All must outlive this.
  inference(const checked::spec& spec, const std::vector<source_description>& sources,
            const std::vector<accesses::source_ir>& texts);
  inference(const inference&) = delete;
  inference& operator=(const inference&) = delete;
  ~inference();

  [[nodiscard]] bool is_written(const kernel_description& kernel) const;
  /// It holds for all values of the spec's parameters. If the spec does not launch the kernel, it
  /// holds for any launch whose pointers get separate buffers of their own types, and that has an
  /// offset only if `with_offsets`.
  inferred_kernel infer(const kernel_description& kernel, bool with_offsets = false);
  /// By pointer, statements to put in place of its clauses in the written meta-function. Empty if
  /// there is none, or if the analysis fails.
  std::map<std::string, std::string> corrections_for(const kernel_description& kernel);
  /// As `kernel_description::sure_accesses`. They hold for any launch.
  std::string sure_accesses_of(const kernel_description& kernel);
  /// Warns where the written meta-function is sure to be too narrow.
  void check(const kernel_description& kernel, dsl::diagnostics& found);

private:
  struct state;
  std::unique_ptr<state> state_;
};

} // namespace dcl::infer

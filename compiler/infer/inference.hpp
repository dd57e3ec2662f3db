// Inference, which derives meta-functions from the kernels' sources. This is all that the compiler
// sees of it.
#pragma once

#include <map>
#include <memory>

#include "compiler/accesses/source_ir.hpp"
#include "compiler/infer/revision.hpp"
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
  /// By parameter, as in `clause_standing`. Empty if the analysis has failed.
  std::vector<std::optional<scalar>> reduced_as{};
  /// The pointers that are written, those whose clauses are widened, and those through which every
  /// work-item may write the same elements.
  std::set<std::size_t> written{}, widened{}, shared{};
};

struct reviewed_kernel {
  revision changes;
  /// By parameter.
  std::vector<clause_standing> standings;
  /// Why the changes may make the kernel run whole, or "".
  std::string reason;
};

/// Those with a kernel that gets a buffer of more elements than an `int` can count, if the
/// parameters have their defaults.
std::set<std::size_t> sources_past_int(const checked::spec& spec);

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
  /// The kernel's source in the form that analyses of its addresses read.
  const accesses::source_ir& readable_source_of(const kernel_description& kernel);
  /// As `kernel_description::sure_accesses`. They hold for any launch.
  std::string sure_accesses_of(const kernel_description& kernel);
  /// For a kernel with a written meta-function. Warns where that is sure to be too narrow. Empty if
  /// the analysis fails altogether.
  std::optional<reviewed_kernel> review(const kernel_description& kernel, bool with_offsets,
                                        const std::set<std::string>& unused,
                                        dsl::diagnostics& found);
  /// The same for `dcl verify`, which must see the clauses as they are written. It only fills in
  /// the pointers that have none, and are not `unused`.
  std::optional<reviewed_kernel> fill_in(const kernel_description& kernel,
                                         const std::set<std::string>& unused);
  /// Of the kernel's name in its written meta-function.
  [[nodiscard]] spec_location place_of(const kernel_description& kernel) const;

private:
  struct state;
  std::unique_ptr<state> state_;
};

} // namespace dcl::infer

// What a plan declares before its `run` block. It needs no device and no other rank, so a job can
// be checked on a login node.
#pragma once

#include "dcl/plan/job.hpp"
#include "runtime/files/output/output_target.hpp"
#include "runtime/run/pipeline/pipeline.hpp"
#include "runtime/run/setup/observer.hpp"
#include "runtime/run/setup/parameters.hpp"
#include "runtime/run/setup/settings.hpp"

namespace dcl::setup {

class declarations {
public:
  struct declared_kernel {
    const kernel_description* described;
    /// Null if it has no meta-function.
    std::shared_ptr<const clauses::meta_function> function;
    spec_location where;
  };

  /// Checks the settings, and that the inputs can be read. Both arguments outlive it.
  declarations(const job_description& described, const job_settings& settings);

  /// Calls the plan, and gives its errors their place. `start` is called when the declarations have
  /// been found sound, and gives the session for the `run` block, ready for its first statement.
  void run(void (*plan)(job&), std::function<session::session&()> start);

  number parameter(const std::string& name, std::optional<number> preset);
  buffer add_buffer(const std::string& name, const type& element,
                    std::initializer_list<integer> extents);
  kernel add_kernel(
      const std::string& name,
      const std::function<std::shared_ptr<const clauses::meta_function>(const kernel_description&)>&
          function);
  session::session& end();

  /// Whether a `load` gives zeros, as it does in a forecast that is given no input.
  [[nodiscard]] bool stands_in_for_inputs() const {
    return settings.mode == run_mode::forecast && settings.inputs.files.empty();
  }
  [[nodiscard]] bool has_output() const {
    return described.has_output && (settings.mode != run_mode::verify || !settings.output.empty());
  }
  /// The files that nothing of this job may replace, those that its inputs link to among them.
  [[nodiscard]] std::vector<std::string> kept_files() const;
  [[nodiscard]] output::output_name named_output() const;
  [[nodiscard]] std::vector<std::string> warnings() const;

  const job_description& described;
  const job_settings& settings;
  /// Of the statement under way.
  spec_location where;
  const inputs::inputs files;
  std::vector<output::parameter_value> parameter_values;
  std::vector<pipeline::buffer_facts> buffers;
  std::vector<declared_kernel> kernels;

private:
  parameters parameters_;
  std::function<session::session&()> start_;
};

} // namespace dcl::setup

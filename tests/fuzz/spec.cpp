#include "dsl/check.hpp"
#include "dsl/parse.hpp"
#include "tests/fuzz/targets.hpp"

namespace dcl::fuzz {
namespace {

/// The kernel of examples/heat, or for CUDA one with every kind of implied argument.
dsl::kernel_signature kernel_for(const std::string& name, bool is_cuda) {
  const type real = scalar_type(scalar::f32);
  const type whole = scalar_type(scalar::i32);
  dsl::kernel_signature kernel;
  kernel.description.name = name;
  std::vector<kernel_parameter>& all = kernel.description.parameters;
  all = {{"src", passing::global_pointer, real, true},
         {"dst", passing::global_pointer, real},
         {"n", passing::value, whole},
         {"alpha", passing::value, real}};
  if (!is_cuda) return kernel;

  type matrix{"matrix", 16, scalar::u8, 1, {{"w", 0, whole, {2}}}};
  all[3] = {"A", passing::value, matrix};
  all.push_back({"A.data", passing::global_pointer, whole});
  all.push_back({"weights", passing::constant_pointer, real, true});
  all.push_back({"shared memory", passing::local_pointer, scalar_type(scalar::u8)});
  matrix.fields.push_back({"data", 8, scalar_type(scalar::u64), {}});
  kernel.cuda = {{{all[0], 0},
                  {all[1], 1},
                  {all[2], 2, {}, true, true},
                  {{"A", passing::value, matrix}, 3, {{2, 4}}}},
                 {{5, 0}},
                 6,
                 256,
                 true,
                 {"n"}};
  return kernel;
}

std::optional<dsl::source_signatures> read_source(const dsl::source_request& request) {
  const bool is_cuda = request.path.ends_with(".cu");
  dsl::source_signatures source;
  for (const std::string& name : request.kernels)
    source.kernels.push_back(kernel_for(name, is_cuda));
  if (is_cuda) source.variables = {{"weights", {scalar_type(scalar::f32), ""}, 12, {"weights"}}};
  return source;
}

} // namespace

std::string spec(std::string_view text) {
  dsl::diagnostics found;
  const syntax::block parsed = parse_spec(text, found);
  if (!found.has_errors()) check_spec(parsed, {}, read_source, found);
  return found.render("spec", text);
}

} // namespace dcl::fuzz

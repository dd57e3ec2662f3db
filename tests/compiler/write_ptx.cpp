// write_ptx REQUEST prints, as JSON, the PTX that a driver would get for the kernels of a source.
//
// The request is JSON too. It has the "file", its "options", the "kernels", the "variables" that
// have buffers, and "forms". A form has the "folded" pointers as bits, whether any "is_wide", and
// "guards": for each, a pointer, its elements' bytes, and the kinds for reads and for writes.
// Pointers that a kernel cannot trace are left out of its forms.
#include <iostream>
#include <nlohmann/json.hpp>

#include "compiler/cuda/cuda_source.hpp"
#include "core/edited_kernels.hpp"
#include "core/guarded_kernels.hpp"
#include "core/native_kernels.hpp"

namespace {

std::string text_in_form(const dcl::native_kernel& native, const nlohmann::json& form) {
  std::string options;
  for (const std::array<std::size_t, 4> guard : form.value("guards", nlohmann::json::array())) {
    if ((native.traced >> guard[0] & 1U) == 0) continue;
    options += dcl::guard_option(guard[0], guard[1], static_cast<dcl::guard_kind>(guard[2]),
                                 static_cast<dcl::guard_kind>(guard[3]));
  }
  return ptx_for_parts(native, form.value("folded", dcl::pointer_set{}) & native.traced,
                       form.value("is_wide", false), options);
}

nlohmann::json kernel_as_json(const dcl::kernel_description& kernel, const nlohmann::json& forms) {
  constexpr std::array passings{"value", "global", "constant", "shared"};
  const dcl::native_kernel& native = *kernel.native;
  nlohmann::json made{{"entry", native.entry},
                      {"whole", native.whole_text},
                      {"traced", native.traced},
                      {"obstacle", native.obstacle},
                      {"untranslated", native.untranslated},
                      {"parameters", nlohmann::json::array()}};
  for (const dcl::kernel_parameter& one : kernel.parameters) {
    made["parameters"].push_back({{"name", one.name},
                                  {"passed", passings.at(static_cast<std::size_t>(one.passed))},
                                  {"bytes", one.of.bytes},
                                  {"shift_unit", shift_unit(one.of)}});
  }
  for (const nlohmann::json& form : forms) made["forms"].push_back(text_in_form(native, form));
  return made;
}

} // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  const nlohmann::json request = nlohmann::json::parse(argv[1]);
  const dcl::dsl::source_request wanted{request.at("file"),    {},
                                        request.at("options"), {},
                                        request.at("kernels"), request.at("variables")};
  dcl::dsl::diagnostics found;
  std::vector<std::filesystem::path> files;
  const auto source = dcl::cuda::read_source(
      wanted, "", {DCL_HEADERS, request.at("cache").get<std::string>()}, files, found);
  std::cerr << found.render("", "");
  if (!source) return 1;
  nlohmann::json all;
  for (const dcl::dsl::kernel_signature& kernel : source->signatures.kernels) {
    if (kernel.problem.empty())
      all[*kernel.aliases.begin()] = kernel_as_json(kernel.description, request.at("forms"));
  }
  std::cout << all;
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

#include "compiler/cuda/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ptx/limits.hpp"
#include "core/messages.hpp"

namespace dcl::cuda {
namespace {

using role = ptx::argument::role;

/// An inferred struct comes as its numbers and then its pointers. A launch gives both by offset.
dsl::written_parameter inferred(std::size_t index, const ptx::function& compiled,
                                const std::vector<ptx::argument>& arguments) {
  const std::string name = fmt::format("arg{}", index);
  dsl::written_parameter out{
      {name, passing::value, {"struct", compiled.parameters[index].bytes, scalar::u8, 1, {}}}, {}};
  out.is_inferred = true;
  std::vector<field>& fields = out.shown.of.fields;
  std::map<std::size_t, std::size_t> pointers;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto& [described, is, parameter, offset, variable, is_unused] = arguments[i];
    if (is != role::parameter || parameter != index) continue;
    if (described.name == name) {
      out.parameter = i;
      out.is_unused = is_unused;
      if (described.passed != passing::value || described.of.fields.empty()) {
        out.shown = described;
        continue;
      }
      fields.insert(fields.end(), described.of.fields.begin(), described.of.fields.end());
    } else {
      fields.push_back({dsl::unqualified(described.name), offset, scalar_type(scalar::u64), {}});
      pointers[offset] = i;
    }
  }
  if (!pointers.empty()) std::ranges::stable_sort(fields, {}, &field::offset);
  std::size_t leaf = 0;
  for (const field& member : fields) {
    if (pointers.contains(member.offset)) out.pointers[leaf] = pointers.at(member.offset);
    leaf += dsl::leaf_count(member);
  }
  return out;
}

std::vector<dsl::written_parameter> written_as(const declared_kernel& declared) {
  std::vector<dsl::written_parameter> all;
  std::size_t next = 0;
  for (const declared_parameter& parameter : declared.parameters) {
    dsl::written_parameter& written = all.emplace_back(dsl::written_parameter{parameter.shown, {}});
    if (parameter.shown.passed != passing::value || parameter.numbers) written.parameter = next++;
    for (const inner_pointer& pointer : parameter.pointers) written.pointers[pointer.leaf] = next++;
  }
  return all;
}

} // namespace

std::string mismatch(const declared_kernel& declared, const ptx::function& compiled) {
  if (declared.parameters.size() != compiled.parameters.size()) {
    return fmt::format("Clang finds {} in the source, but the PTX has {}",
                       counted(static_cast<std::int64_t>(declared.parameters.size()), "parameter"),
                       compiled.parameters.size());
  }
  for (std::size_t i = 0; i < declared.parameters.size(); ++i) {
    const declared_parameter& parameter = declared.parameters[i];
    if (parameter.bytes == compiled.parameters[i].bytes) continue;
    return fmt::format("Clang finds that its parameter '{}' has {} bytes, but in the PTX it has {}",
                       parameter.shown.name, parameter.bytes, compiled.parameters[i].bytes);
  }
  return "";
}

std::vector<ptx::argument> arguments_of(const declared_kernel& declared) {
  std::vector<ptx::argument> arguments;
  for (std::size_t i = 0; i < declared.parameters.size(); ++i) {
    const auto& [shown, numbers, pointers, bytes] = declared.parameters[i];
    if (shown.passed != passing::value) arguments.push_back({shown, role::parameter, i});
    if (numbers) arguments.push_back({{shown.name, passing::value, *numbers}, role::parameter, i});
    for (const inner_pointer& pointer : pointers)
      arguments.push_back({pointer.described, role::parameter, i, pointer.offset});
  }
  return arguments;
}

dsl::kernel_signature signature_of(const ptx::function& compiled, const declared_kernel* declared,
                                   const std::vector<ptx::argument>& arguments,
                                   const dsl::source_signatures& source,
                                   const std::map<std::string, std::size_t>& variables) {
  dsl::kernel_signature kernel{{}, "is a CUDA kernel", ""};
  kernel.description.required_local_size = compiled.required_threads;
  dsl::cuda_signature& cuda = kernel.cuda.emplace();
  constexpr auto most_of_any = static_cast<std::int64_t>(ptx::limit::group_size);
  cuda.most_threads = std::min(compiled.most_threads.value_or(most_of_any), most_of_any);
  cuda.has_launch_bounds = cuda.most_threads < most_of_any;
  if (declared != nullptr) cuda.written = written_as(*declared);
  for (std::size_t i = 0; declared == nullptr && i < compiled.parameters.size(); ++i)
    cuda.written.push_back(inferred(i, compiled, arguments));

  const std::vector<ptx::argument> asked =
      declared != nullptr ? arguments_of(*declared) : std::vector<ptx::argument>();
  std::set<std::string> names;
  for (const dsl::source_variable& variable : source.variables)
    cuda.idle_pointers.insert(dsl::unqualified(variable.name));
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    kernel_parameter& parameter =
        kernel.description.parameters.emplace_back(arguments[i].described);
    // Whether a spec is accepted must not depend on what the optimiser happens to remove.
    parameter.read_only = parameter.passed == passing::constant_pointer ||
                          (parameter.read_only && i < asked.size() && asked[i].described.read_only);
    if (arguments[i].is == role::dynamic_shared) {
      parameter = {"shared memory", passing::local_pointer, scalar_type(scalar::u8)};
      cuda.dynamic_shared = i;
    } else if (arguments[i].is == role::variable) {
      cuda.variables[i] = variables.at(arguments[i].variable);
      const dsl::source_variable& variable = source.variables[cuda.variables[i]];
      parameter.name = dsl::unqualified(variable.name);
      parameter.of = variable.element.problem.empty() ? variable.element.layout : dsl::void_type();
      while (names.contains(parameter.name)) parameter.name += '_';
    }
    names.insert(parameter.name);
    cuda.idle_pointers.erase(parameter.name);
    if (arguments[i].is_unused) cuda.idle_pointers.insert(parameter.name);
  }
  return kernel;
}

} // namespace dcl::cuda

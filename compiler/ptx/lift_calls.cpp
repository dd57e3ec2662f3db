// Calls of device functions, which are inlined, and of the libraries that PTX leaves undefined.
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/ptx/lifter.hpp"
#include "compiler/ptx/limits.hpp"

namespace dcl::ptx {
namespace {

std::set<std::string> names_whose_address_is_taken(const module& source) {
  std::set<std::string> names;
  for (const auto& [name, table] : source.variables) {
    for (const initial_address& held : table.addresses) names.insert(held.name);
  }
  for (const auto& [name, code] : source.functions) {
    for (const instruction& one : code.instructions) {
      if (one.opcode.starts_with("call")) continue;
      for (const operand& used : one.operands) {
        if (source.functions.contains(used.name)) names.insert(used.name);
      }
    }
  }
  return names;
}

/// What a function of libdevice does, as an expression of a, b and c, or "".
std::string library_expression(std::string name, std::size_t input_count) {
  static const std::map<std::string, std::size_t> built_in{
      {"acos", 1},  {"acosh", 1},     {"asin", 1},  {"asinh", 1},  {"atan", 1},
      {"atan2", 2}, {"atanh", 1},     {"cbrt", 1},  {"ceil", 1},   {"copysign", 2},
      {"cos", 1},   {"cosh", 1},      {"cospi", 1}, {"erf", 1},    {"erfc", 1},
      {"exp", 1},   {"exp10", 1},     {"exp2", 1},  {"expm1", 1},  {"fabs", 1},
      {"fdim", 2},  {"floor", 1},     {"fma", 3},   {"fmax", 2},   {"fmin", 2},
      {"fmod", 2},  {"hypot", 2},     {"ilogb", 1}, {"lgamma", 1}, {"log", 1},
      {"log10", 1}, {"log1p", 1},     {"log2", 1},  {"logb", 1},   {"nextafter", 2},
      {"pow", 2},   {"remainder", 2}, {"rint", 1},  {"round", 1},  {"rsqrt", 1},
      {"sin", 1},   {"sinh", 1},      {"sinpi", 1}, {"sqrt", 1},   {"tan", 1},
      {"tanh", 1},  {"tgamma", 1},    {"trunc", 1}};
  if (!name.starts_with("__nv_")) return "";
  name.erase(0, name.starts_with("__nv_fast_") ? 10 : 5);
  if (!built_in.contains(name) && name.ends_with('f')) name.pop_back();
  if (input_count == 2 && (name == "ldexp" || name == "scalbn")) return "ldexp(a, (int)b)";
  if (input_count == 2 && name == "powi") return "pown(a, (int)b)";
  if (!built_in.contains(name) || built_in.at(name) != input_count) return "";
  return fmt::format("{}({})", name, std::string("a, b, c").substr(0, 3 * input_count - 2));
}

} // namespace

void lifter::lift_call() {
  opcode_.take("uni");
  static const operand none{operand::form::list};
  const std::vector<operand>& operands = current().operands;
  std::size_t next = 0;
  const auto list = [&]() -> const operand& {
    return next < operands.size() && operands[next].kind == operand::form::list ? at(next++) : none;
  };
  const operand& results = list();
  const operand& target = at(next++);
  const operand& arguments = list();
  const auto callee = source_.functions.find(target.name);
  if (callee == source_.functions.end()) {
    if (!find_register(target.name)) refuse(fmt::format("there is no function '{}'", target.name));
    at(next);
    return call_indirectly(target, results, arguments);
  }
  const function& code = callee->second;
  if (code.is_kernel || code.parameters.size() != arguments.parts.size() ||
      code.results.size() != results.parts.size()) {
    refuse(fmt::format("it does not match the declaration of '{}'", code.name));
  }
  code.scopes.empty() ? call_library(code, results, arguments)
                      : inline_call(code, results, arguments);
}

void lifter::call_indirectly(const operand& target, const operand& results,
                             const operand& arguments) {
  const auto fits = [&](const std::vector<variable>& declared, const operand& passed) {
    return std::equal(declared.begin(), declared.end(), passed.parts.begin(), passed.parts.end(),
                      [&](const variable& wanted, const operand& given) {
                        const variable* held = find_variable(given.name);
                        return held == nullptr || held->bytes == wanted.bytes;
                      });
  };
  const value address = read(target, u64);
  const std::string after = ir_.new_label();
  if (!addressed_names_) addressed_names_ = names_whose_address_is_taken(source_);
  for (const std::string& name : *addressed_names_) {
    const auto found = source_.functions.find(name);
    if (found == source_.functions.end()) continue;
    const function& code = found->second;
    // That leaves a recursion through a pointer to the trap, and lets one virtual function call
    // another.
    if (code.is_kernel || code.scopes.empty() || is_open(code) ||
        !fits(code.parameters, arguments) || !fits(code.results, results)) {
      continue;
    }
    const std::string chosen = ir_.new_label();
    const std::string other = ir_.new_label();
    const value is_it = ir_.compare("icmp eq", address, constant(u64, *function_address(name)));
    ir_.statement(fmt::format("br {}, label {}, label {}", is_it.typed(), chosen, other));
    ir_.begin(chosen);
    inline_call(code, results, arguments);
    ir_.jump(after);
    ir_.begin(other);
  }
  lift_trap();
  ir_.jump(after);
  ir_.begin(after);
}

bool lifter::is_open(const function& code) const {
  return std::ranges::any_of(frames_, [&](const frame& open) { return open.code == &code; });
}

void lifter::inline_call(const function& callee, const operand& results, const operand& arguments) {
  if (is_open(callee))
    refuse(fmt::format("'{}' may recurse, which OpenCL does not allow", callee.name));
  if (frames_.size() > limit::nesting)
    refuse(fmt::format("calls are nested more than {} deep", limit::nesting));

  // A parameter in memory is shared with the caller. Any other is a register or a new object.
  frame inner{&callee, 0, ir_.new_label()};
  const auto connect = [&](const variable& declared, const operand& passed, bool is_result) {
    const std::optional<std::size_t> shared = parameter_object(passed);
    if (shared && declared.in == space::param) {
      if (lifted_.objects[*shared].bytes < declared.bytes)
        refuse(fmt::format("'{}' is smaller than '{}'", passed.name, declared.name));
      inner.objects[&declared] = *shared;
      return std::optional<register_place>();
    }
    const std::optional<data_type> type = data_type::named(declared.type);
    require(type && declared.bytes == type->bytes() && (declared.in == space::reg || !is_result));
    if (declared.in == space::reg) {
      const register_place place{*type, ir_.variable(*type)};
      inner.registers[{&declared, declared.name}] = place.pointer;
      if (!is_result) ir_.store(read_passed(passed, *type), place.pointer);
      return std::optional(place);
    }
    const std::size_t copy = add_object({memory_object::home::frame, type->bytes(), type->bytes()});
    inner.objects[&declared] = copy;
    perform(new_access(access::action::store, *type, space::param), {address_of(copy)},
            {read(passed, *type)});
    return std::optional<register_place>();
  };
  for (std::size_t i = 0; i < callee.parameters.size(); ++i)
    connect(callee.parameters[i], arguments.parts[i], false);
  std::vector<std::optional<register_place>> returned;
  for (std::size_t i = 0; i < callee.results.size(); ++i)
    returned.push_back(connect(callee.results[i], results.parts[i], true));

  const opcode own = opcode_;
  const std::size_t used = operands_used_;
  frames_.push_back(std::move(inner));
  lift_body();
  frames_.pop_back();
  opcode_ = own;
  operands_used_ = used;
  for (std::size_t i = 0; i < returned.size(); ++i) {
    if (const auto& place = returned[i])
      write_passed(results.parts[i], ir_.load(place->type, place->pointer));
  }
}

void lifter::call_library(const function& callee, const operand& results,
                          const operand& arguments) {
  const std::string& name = callee.name;
  if (name == "__assertfail") return lift_trap();
  if (name == "vprintf" && arguments.parts.size() == 2) {
    access print = new_access(access::action::print, u32, space::generic);
    print.opcode = "call vprintf";
    perform(print, {read_passed(arguments.parts[0], u64)}, {read_passed(arguments.parts[1], u64)});
    for (const operand& result : results.parts) write_passed(result, constant(u32, 0));
    return;
  }
  if (name.find("cudaLaunch") != std::string::npos || name.starts_with("__cudaCDP") ||
      name.starts_with("cudaGetParameterBuffer")) {
    refuse(
        fmt::format("'{}' is dynamic parallelism, which is not supported; launch the kernel "
                    "from the spec",
                    name));
  }
  const std::string expression = library_expression(name, arguments.parts.size());
  if (expression.empty() || results.parts.size() != 1)
    refuse(fmt::format("the source does not define '{}'", name));

  const data_type real = callee.parameters[0].bytes == 8 ? f64 : f32;
  const data_type result = expression.starts_with("ilogb") ? u32 : real;
  std::vector<value> inputs;
  std::vector<std::string> parameters;
  for (const operand& passed : arguments.parts) {
    const bool is_integer = inputs.size() == 1 && expression.find("(int)") != std::string::npos;
    inputs.push_back(read_passed(passed, is_integer ? u32 : real));
    parameters.push_back(fmt::format("{} {}", inputs.back().type.in_opencl(),
                                     static_cast<char>('a' + parameters.size())));
  }
  const std::string function = library_.define(
      {result.in_opencl(), fmt::format("ptx_{}_f{}", name.substr(2), real.bits),
       fmt::format("{}", fmt::join(parameters, ", ")), "return " + expression + ";"});
  write_passed(results.parts[0], ir_.call(result, function, inputs));
}

std::optional<std::size_t> lifter::parameter_object(const operand& passed) {
  const variable* declared = find_variable(passed.name);
  if (declared == nullptr || declared->in != space::param) return std::nullopt;
  return object_of(*declared);
}

value lifter::read_passed(const operand& passed, data_type type) {
  const std::optional<std::size_t> object = parameter_object(passed);
  if (!object) return read(passed, type);
  return perform(new_access(access::action::load, type, space::param), {address_of(*object)},
                 {})[0];
}

void lifter::write_passed(const operand& passed, const value& result) {
  const std::optional<std::size_t> object = parameter_object(passed);
  if (!object) return write(passed, result);
  perform(new_access(access::action::store, result.type, space::param), {address_of(*object)},
          {result});
}

} // namespace dcl::ptx

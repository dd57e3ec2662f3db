// Comparisons, selections and moves.
#include <fmt/format.h>

#include "compiler/ptx/lifter.hpp"

namespace dcl::ptx {
namespace {

struct comparison {
  const char* of_reals;
  const char* of_signed;
  const char* of_unsigned;
  /// Of a and b, for reals.
  const char* in_opencl;
};

const comparison* comparison_named(const std::string& name) {
  static const std::map<std::string, comparison> all{{"eq", {"oeq", "eq", "eq", "a == b"}},
                                                     {"ne", {"one", "ne", "ne", "a < b || a > b"}},
                                                     {"lt", {"olt", "slt", "ult", "a < b"}},
                                                     {"le", {"ole", "sle", "ule", "a <= b"}},
                                                     {"gt", {"ogt", "sgt", "ugt", "a > b"}},
                                                     {"ge", {"oge", "sge", "uge", "a >= b"}},
                                                     {"lo", {"", "", "ult", ""}},
                                                     {"ls", {"", "", "ule", ""}},
                                                     {"hi", {"", "", "ugt", ""}},
                                                     {"hs", {"", "", "uge", ""}},
                                                     {"equ", {"ueq", "", "", "!(a < b || a > b)"}},
                                                     {"neu", {"une", "", "", "a != b"}},
                                                     {"ltu", {"ult", "", "", "!(a >= b)"}},
                                                     {"leu", {"ule", "", "", "!(a > b)"}},
                                                     {"gtu", {"ugt", "", "", "!(a <= b)"}},
                                                     {"geu", {"uge", "", "", "!(a < b)"}},
                                                     {"num", {"ord", "", "", "isordered(a, b)"}},
                                                     {"nan", {"uno", "", "", "isunordered(a, b)"}}};
  const auto found = all.find(name);
  return found == all.end() ? nullptr : &found->second;
}

} // namespace

lifter::handlers lifter::value_handlers() {
  return {{"setp", &lifter::lift_comparison}, {"set", &lifter::lift_comparison},
          {"selp", &lifter::lift_selection},  {"slct", &lifter::lift_selection},
          {"testp", &lifter::lift_real_test}, {"mov", &lifter::lift_move}};
}

value lifter::compare(const std::string& test, bool flushes, value a, value b) {
  require(!flushes || a.type == f32);
  a = widen_short_real(a);
  b = widen_short_real(b);
  const comparison* known = comparison_named(test);
  require(known != nullptr && (a.type.is_real() || a.type.is_integral()));
  const std::string predicate = a.type.is_real()     ? known->of_reals
                                : a.type.is_signed() ? known->of_signed
                                                     : known->of_unsigned;
  require(!predicate.empty());
  if (!flushes) return ir_.compare((a.type.is_real() ? "fcmp " : "icmp ") + predicate, a, b);
  const std::string flushing = fmt::format("setp.{}.ftz.f32", test);
  const std::string function = library_.define(
      {"uint", support_name(flushing), "float a, float b",
       fmt::format("a = ptx_flush_float(a), b = ptx_flush_float(b);\nreturn {};", known->in_opencl),
       fmt::format(R"(
uint r;
asm("{{ .reg .pred p; {} p, %1, %2; selp.u32 %0, 1, 0, p; }}" : "=r"(r) : "f"(a), "f"(b));
return r;)",
                   flushing)});
  return ir_.compare("icmp ne", ir_.call(u32, function, {a, b}), constant(u32, 0));
}

value lifter::combine(const std::string& operation, const value& truth) {
  return operation.empty() ? truth : ir_.binary(operation, truth, read(3, pred));
}

void lifter::lift_comparison() {
  const std::string operation = opcode_.take_one({"and", "or", "xor"});
  const bool flushes = opcode_.take("ftz");
  const data_type result = opcode_.name() == "set" ? take_type() : pred;
  const data_type type = take_type();
  require(!opcode_.left().empty());
  const std::string test = opcode_.left().front();
  opcode_.take(test);
  // Of a pair, each lane has a truth. Otherwise the second is the opposite of the first.
  const value a = read(1, type);
  const value b = read(2, type);
  const auto truth_in = [&](unsigned shift) {
    const auto lane = [&](const value& pair) {
      return ir_.resize(ir_.binary("lshr", pair, shift), type.lane());
    };
    return type.is_pair() ? compare(test, flushes, lane(a), lane(b)) : compare(test, flushes, a, b);
  };
  const value truth = truth_in(0);
  const value first = combine(operation, truth);
  const value second =
      combine(operation, type.is_pair() ? truth_in(16) : ir_.binary("xor", truth, 1));
  if (result == pred) {
    if (at(0).kind != operand::form::pair) return write(first);
    write(at(0).parts[0], first);
    return write(at(0).parts[1], second);
  }
  require(type.is_pair() ? result.bits == 32 && result != f32
                         : result.bits <= 32 && !result.is_pair());
  const std::uint64_t one = result == f32            ? 0x3F800000U
                            : result.is_short_real() ? 0x3FFFU >> result.digits() << result.digits()
                            : type.is_pair()         ? 0xFFFFU
                                                     : ~0U;
  const value low = ir_.select(first, constant(result, one), constant(result, 0));
  write(!type.is_pair()
            ? low
            : ir_.binary("or", low,
                         ir_.select(second, constant(result, one << 16U), constant(result, 0))));
}

void lifter::lift_selection() {
  const data_type type = take_type();
  const data_type tested = opcode_.name() == "slct" ? take_type() : pred;
  value condition = read(3, tested);
  if (tested != pred)
    condition = compare("ge", opcode_.take("ftz"), condition, constant(tested, 0));
  write(ir_.select(condition, read(1, type), read(2, type)));
}

void lifter::lift_real_test() {
  const std::string test =
      opcode_.take_one({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const data_type type = take_type();
  require(type.is_real() && !test.empty());
  const data_type word = u32.sized(type.bits);
  const std::uint64_t least_normal = std::uint64_t{1} << (type == f32 ? 23U : 52U);
  const std::uint64_t sign = std::uint64_t{1} << (type.bits - 1);
  const value size = ir_.binary("and", ir_.resize(read(1, type), word), sign - 1);
  const value infinity = constant(word, sign - least_normal);
  const value is_subnormal =
      ir_.compare("icmp ult", ir_.binary("sub", size, 1), constant(word, least_normal - 1));
  if (test == "subnormal") return write(is_subnormal);
  const value truth = ir_.compare(test == "infinite"     ? "icmp eq"
                                  : test == "number"     ? "icmp ule"
                                  : test == "notanumber" ? "icmp ugt"
                                                         : "icmp ult",
                                  size, infinity);
  // PTX counts zero as normal.
  write(test == "normal" ? ir_.binary("xor", truth, is_subnormal) : truth);
}

void lifter::lift_move() {
  const data_type type = take_type();
  if (const std::string vector = opcode_.take_one({"v2", "v4"}); !vector.empty()) {
    std::vector<value> values;
    for (const operand& from : lanes_of(at(1), vector[1] - '0')) values.push_back(read(from, type));
    const std::vector<operand> targets = lanes_of(at(0), values.size());
    for (std::size_t i = 0; i < values.size(); ++i) write(targets[i], values[i]);
    return;
  }
  const bool packs = at(1).kind == operand::form::vector;
  if (!packs && at(0).kind != operand::form::vector) return write(read(1, type));
  const std::vector<operand>& pieces = at(packs ? 1 : 0).parts;
  require(type.is_integral() && (pieces.size() == 1 || pieces.size() == 2 || pieces.size() == 4) &&
          type.bits >= 8 * pieces.size());
  const data_type piece{data_type::family::untyped,
                        type.bits / static_cast<unsigned>(pieces.size())};
  value whole = packs ? constant(type, 0) : read(1, type);
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (packs) {
      const value widened = ir_.resize(read(pieces[i], piece), type);
      whole = ir_.binary("or", whole, ir_.binary("shl", widened, i * piece.bits));
    } else {
      write(pieces[i], ir_.resize(ir_.binary("lshr", whole, i * piece.bits), piece));
    }
  }
  if (packs) write(whole);
}

} // namespace dcl::ptx

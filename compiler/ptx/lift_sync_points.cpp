// Barriers and warp operations.
#include <fmt/format.h>

#include "compiler/ptx/lifter.hpp"
#include "compiler/ptx/support_warps.hpp"

namespace dcl::ptx {
namespace {

/// The PTX has %0 and %1 for its results, of which the second goes to the upper half; %2 for the
/// mask; %3 or, in 64 bits, %4 for the value; %5 and %6 for x and y; and the predicates p and q.
std::string natively(const std::string& assembly) {
  return fmt::format(R"(
uint low, high;
asm volatile("{{ .reg .pred p, q; setp.ne.u32 p, %3, 0; mov.u32 %1, 0; {} }}"
             : "=r"(low), "=r"(high)
             : "r"(mask), "r"((uint)v), "l"(v), "r"(x), "r"(y) : "memory");
return upsample(high, low);)",
                     assembly);
}

constexpr const char* q_as_result = " selp.u32 %0, 1, 0, q;";

} // namespace

lifter::handlers lifter::sync_point_handlers() {
  return {{"bar", &lifter::lift_barrier},           {"barrier", &lifter::lift_barrier},
          {"shfl", &lifter::lift_shuffle},          {"vote", &lifter::lift_vote},
          {"match", &lifter::lift_match},           {"redux", &lifter::lift_warp_reduction},
          {"activemask", &lifter::lift_active_mask}};
}

/// The inputs are the mask, the value, x and y, as far as there are any.
value lifter::meet(const sync_point& described, const std::vector<value>& inputs) {
  std::vector<value> arguments{constant(u32, lifted_.sync_points.size()), constant(u32, ~0U),
                               constant(u64, 0), constant(u32, 0), constant(u32, 0)};
  for (std::size_t i = 0; i < inputs.size(); ++i)
    arguments[i + 1] = ir_.resize(inputs[i], arguments[i + 1].type);
  lifted_.sync_points.push_back(described);
  return ir_.call(u64, sync_point_placeholder, arguments, ir_text::effects::convergent);
}

value lifter::meet_warp(bool is_masked, std::size_t mask_index, const std::string& met,
                        const std::string& assembly, const std::vector<value>& inputs) {
  sync_point described{is_masked ? sync_point::among::members : sync_point::among::active_lanes,
                       current().where, current().opcode, support_name(current().opcode)};
  described.is_legacy = !is_masked && opcode_.name() != "activemask";
  std::vector<value> all{is_masked ? read(mask_index, u32) : constant(u32, ~0U)};
  all.insert(all.end(), inputs.begin(), inputs.end());
  return meet(define_sync_point(library_, described, met, natively(assembly)), all);
}

void lifter::lift_barrier() {
  if (opcode_.take("warp")) {
    require(opcode_.take("sync"));
    meet_warp(true, 0, "return 0;", "bar.warp.sync %2; mov.u32 %0, 0;", {});
    return;
  }
  if (opcode_.take("cluster")) refuse("clusters of blocks are not supported");
  opcode_.take("cta");
  const bool is_aligned = opcode_.take("aligned") || opcode_.name() == "bar";
  const std::string form = opcode_.take_one({"sync", "red"});
  if (form.empty() || current().operands.size() > (form == "red" ? 3 : 1)) {
    need_native("a barrier for only some of a block's warps needs the CUDA back end");
    const value result = unknown(read_registers(form == "red" ? 1 : 0));
    if (form == "red") write_unknown(at(0), result);
    return lift_hint();
  }
  // Every thread comes to each barrier, so their numbers need not be told apart.
  read(form == "red" ? 1 : 0, u32);
  sync_point described{
      sync_point::among::group, current().where, current().opcode,
      is_aligned && form == "sync" ? plain_barrier : support_name(current().opcode)};
  if (form == "sync") {
    meet(define_sync_point(library_, described, "return 0;",
                           natively("barrier.sync 0; mov.u32 %0, 0;")),
         {});
    return;
  }
  const std::string operation = opcode_.take_one({"popc", "and", "or"});
  const data_type type = take_type();
  require(!operation.empty() && type == (operation == "popc" ? u32 : pred));
  described.has_plain_form = false;
  const char* const met = operation == "popc"  ? "return mask & 0xffff;"
                          : operation == "and" ? "return (mask & 0xffff) == mask >> 16;"
                                               : "return (mask & 0xffff) != 0;";
  const std::string assembly =
      current().opcode + (type == pred ? " q, 0, p;" + std::string(q_as_result) : " %0, 0, p;");
  write(ir_.resize(meet(define_sync_point(library_, described, met, natively(assembly)),
                        {constant(u32, 0), read(2, pred)}),
                   type));
}

void lifter::lift_shuffle() {
  static const std::map<std::string, const char*> sources{
      {"up", "lane - step"},
      {"down", "lane + step"},
      {"bfly", "lane ^ step"},
      {"idx", "(lane & kept) | (step & ~kept)"}};
  const bool is_masked = opcode_.take("sync");
  const std::string mode = opcode_.take_one({"up", "down", "bfly", "idx"});
  const data_type type = take_integer_type();
  require(!mode.empty() && type.bits == 32);
  // PTX leaves open what comes from a lane that takes no part.
  const std::string met = fmt::format(R"(
const int lane = ptx_lane(), step = x & 31, kept = y >> 8 & 31;
const int source = {}, bound = (lane & kept) | (y & 31 & ~kept);
const uint shown = (uint)ptx_shown(board, source & 31) & -(mask >> (source & 31) & 1);
return source {} bound ? (uint)v : upsample(1u, shown);)",
                                      sources.at(mode), mode == "up" ? '<' : '>');
  const value result =
      meet_warp(is_masked, 4, met,
                fmt::format("shfl.sync.{}.b32 %0|q, %3, %5, %6, %2; selp.u32 %1, 1, 0, q;", mode),
                {read(1, type), read(2, type), read(3, type)});
  const bool has_predicate = at(0).kind == operand::form::pair;
  write(has_predicate ? at(0).parts[0] : at(0), ir_.resize(result, type));
  if (has_predicate) write(at(0).parts[1], ir_.resize(ir_.binary("lshr", result, 32), pred));
}

void lifter::lift_vote() {
  static const std::map<std::string, const char*> results{{"ballot", "ayes"},
                                                          {"all", "ayes == mask"},
                                                          {"any", "ayes != 0"},
                                                          {"uni", "ayes == 0 || ayes == mask"}};
  const bool is_masked = opcode_.take("sync");
  const std::string mode = opcode_.take_one({"ballot", "all", "any", "uni"});
  const data_type type = take_type();
  require(!mode.empty() && type.bits == (mode == "ballot" ? 32 : 1));
  const std::string met =
      fmt::format("const uint ayes = ptx_showing(board, mask, 1);\nreturn {};", results.at(mode));
  const std::string assembly = type == pred
                                   ? fmt::format("vote.sync.{}.pred q, p, %2;{}", mode, q_as_result)
                                   : "vote.sync.ballot.b32 %0, p, %2;";
  write(ir_.resize(meet_warp(is_masked, 2, met, assembly, {read(1, pred)}), type));
}

void lifter::lift_match() {
  const std::string mode = opcode_.take_one({"any", "all"});
  const data_type type = take_integer_type();
  require(opcode_.take("sync") && !mode.empty() && type.bits >= 32);
  const value lanes = ir_.resize(
      meet_warp(true, 2,
                mode == "any" ? "return ptx_showing(board, mask, v);"
                              : "return ptx_showing(board, mask, v) == mask ? mask : 0;",
                fmt::format("{} %0, %{}, %2;", current().opcode, type.bits == 32 ? 3 : 4),
                {read(1, type)}),
      u32);
  if (at(0).kind != operand::form::pair) return write(lanes);
  write(at(0).parts[0], lanes);
  write(at(0).parts[1], ir_.compare("icmp ne", lanes, constant(u32, 0)));
}

void lifter::lift_warp_reduction() {
  static const std::map<std::string, const char*> steps{
      {"add", "(uint)r + other"}, {"min", "min(r, other)"}, {"max", "max(r, other)"},
      {"and", "r & other"},       {"or", "r | other"},      {"xor", "r ^ other"}};
  const std::string operation = opcode_.take_one({"add", "min", "max", "and", "or", "xor"});
  const data_type type = take_integer_type();
  require(opcode_.take("sync") && !operation.empty() && type.bits == 32);
  const std::string met = fmt::format(R"(
{0} r = v;
#pragma unroll 1
for (uint lane = 0; lane < 32; ++lane) {{
  if (lane == ptx_lane() || !(mask >> lane & 1)) continue;
  const {0} other = ptx_shown(board, lane);
  r = {1};
}}
return (uint)r;)",
                                      type.signed_in_opencl(), steps.at(operation));
  write(ir_.resize(meet_warp(true, 2, met, current().opcode + " %0, %3, %2;", {read(1, type)}),
                   type));
}

void lifter::lift_active_mask() {
  require(take_integer_type().bits == 32);
  write(ir_.resize(meet_warp(false, 0, "return mask;", "activemask.b32 %0;", {}), u32));
}

} // namespace dcl::ptx

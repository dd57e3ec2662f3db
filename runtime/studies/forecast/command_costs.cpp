#include "runtime/studies/forecast/command_costs.hpp"

#include "runtime/planning/commands/lowering.hpp"

namespace dcl::forecast {
namespace {

/// Adds up each kind of command that has a price.
struct traffic_count {
  void add_message(const commands::message_end& end,
                   rank_traffic::one_way rank_traffic::over_link::*way) {
    rank_traffic& traffic = found[exchange];
    const bool is_on_device = !is_on_host(end.at.in) && end.at.in != commands::area::buffer;
    rank_traffic::over_link& link = placed.node_of(end.rank) != node ? traffic.far
                                    : is_on_device                   ? traffic.direct
                                                                     : traffic.near;
    add_to(link.*way, end.bytes);
    traffic.waits_for_device = traffic.waits_for_device || is_on_device;
    if (end.strides) traffic.packed += static_cast<double>(end.bytes);
  }

  static void add_to(rank_traffic::one_way& over, std::size_t message_bytes) {
    const auto bytes = static_cast<double>(message_bytes);
    over = {over.bytes + bytes, over.messages + 1, std::max(over.longest, bytes)};
  }

  void operator()(const commands::offer& offered) {
    for (const commands::offer::message& next : offered.messages)
      add_to(found[exchange].direct.out, next.bytes);
  }
  void operator()(const commands::accept& accepted) {
    add_to(found[exchange].direct.in, accepted.bytes);
  }
  void operator()(const commands::send& sent) { add_message(sent, &rank_traffic::over_link::out); }
  void operator()(const commands::receive& awaited) {
    add_message(awaited, &rank_traffic::over_link::in);
  }
  void operator()(const commands::pack& packed) {
    found[exchange].packed += static_cast<double>(packed.elements->bytes());
  }
  void operator()(const commands::unpack& unpacked) {
    found[exchange].packed += static_cast<double>(unpacked.elements->bytes());
  }
  void operator()(const commands::copy& copied) {
    rank_traffic& traffic = found[exchange];
    (is_on_host(copied.to.in)     ? traffic.downloaded
     : is_on_host(copied.from.in) ? traffic.uploaded
                                  : traffic.packed) += static_cast<double>(copied.bytes);
  }
  void operator()(const commands::delegate& /*launch*/) { exchange = 1; }
  void operator()(const auto& /*free*/) {}

  const placement& placed;
  int node;
  std::array<rank_traffic, 2> found{};
  std::size_t exchange = 0;
};

} // namespace

std::array<rank_traffic, 2> traffic_of(const planner::step& planned, const planner::task& own,
                                       const commands::target& on, const placement& placed) {
  traffic_count count{placed, placed.node_of(on.workers[index_of(own.worker)].rank)};
  const commands::command_list list =
      lower_for_runner({planned, {&own, 1}, on}, commands::inputs_state::not_started, on);
  for (const commands::command& next : list.commands) std::visit(count, next.does);
  return count.found;
}

launch_order launch_order_of(const planner::step& planned, const planner::task& own,
                             const commands::target& on) {
  const commands::command_list list =
      lower({planned, {&own, 1}, on}, commands::inputs_state::not_started, nullptr, on);
  launch_order order{0, 0};
  for (const commands::command& next : list.commands) {
    const auto* launched = std::get_if<commands::launch>(&next.does);
    if (launched == nullptr) continue;
    // The first piece of several is the interior.
    if (launched->is_piece && order.pieces == 0) {
      order.hidden_fraction = static_cast<double>(launched->groups.front().count()) /
                              static_cast<double>(own.part.count());
    }
    order.pieces += static_cast<double>(launched->groups.size());
  }
  order.pieces = std::max(order.pieces, 1.0);
  return order;
}

} // namespace dcl::forecast

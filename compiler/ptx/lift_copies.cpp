// Asynchronous copies. Each is made at once, so there is nothing to wait for.
#include <fmt/format.h>

#include "compiler/ptx/lifter.hpp"

namespace dcl::ptx {

access lifter::new_piece(access::action does, data_type type, space in) const {
  access made = new_access(does, type, in);
  made.is_piecewise = true;
  return made;
}

void lifter::lift_copy() {
  if (opcode_.take("bulk")) return lift_bulk_copy();
  require(opcode_.take("async"));
  if (opcode_.take("mbarrier")) return lift_unknown("an mbarrier needs the CUDA back end");
  if (!opcode_.take_one({"commit_group", "wait_group", "wait_all"}).empty()) return lift_hint();
  opcode_.take_one({"ca", "cg"});
  require(!opcode_.take("L2::cache_hint"));
  opcode_.drop_all_like("L2::");
  const operand& size = at(2);
  require(opcode_.take_space() == space::shared && opcode_.take_space() == space::global &&
          size.kind == operand::form::integer &&
          (size.bits == 4 || size.bits == 8 || size.bits == 16));
  const operand& taken = at(current().operands.size() > 3 ? 3 : 2);
  if (taken.kind != operand::form::integer || taken.bits != size.bits)
    return lift_partial_copy(size.bits);
  access load = new_access(access::action::load, u32, space::global);
  access store = new_access(access::action::store, u32, space::shared);
  load.lanes = store.lanes = size.bits / 4;
  const std::vector<value> words = perform(load, read_address(at(1), space::global), {});
  perform(store, read_address(at(0), space::shared), words);
}

/// The last operand is the number of bytes to read, or whether to read none. The rest become zeros.
void lifter::lift_partial_copy(std::uint64_t bytes) {
  constexpr data_type byte{data_type::family::natural, 8};
  const std::optional<register_place> held = find_register(at(3).name);
  const value taken = held && held->type == pred
                          ? ir_.select(read(3, pred), constant(u32, 0), constant(u32, bytes))
                          : read(3, u32);
  const address from = read_address(at(1), space::global);
  const address to = read_address(at(0), space::shared);
  const auto moved = [&](const address& start, const value& by) {
    return address{ir_.binary("add", start.base, by), start.offset};
  };
  const access store = new_piece(access::action::store, byte, space::shared);
  repeat(constant(u32, bytes), [&](const value& i) {
    const std::string copy = ir_.new_label();
    const std::string after = ir_.new_label();
    const std::string chosen = ir_.variable(byte);
    ir_.store(constant(byte, 0), chosen);
    ir_.statement(fmt::format("br {}, label {}, label {}",
                              ir_.compare("icmp slt", ir_.resize(i, u32), taken).typed(), copy,
                              after));
    ir_.begin(copy);
    ir_.store(perform(new_piece(access::action::load, byte, space::global), moved(from, i), {})[0],
              chosen);
    ir_.jump(after);
    ir_.begin(after);
    perform(store, moved(to, i), {ir_.load(byte, chosen)});
  });
}

/// Its size is a multiple of 16 bytes.
void lifter::lift_bulk_copy() {
  if (!opcode_.take_one({"tensor", "reduce", "multicast::cluster", "cp_mask"}).empty())
    refuse("bulk copies that use a tensor map, reduce, mask or multicast are not supported");
  need_native("a bulk copy needs the CUDA back end");
  const bool copies = opcode_.take_one({"commit_group", "wait_group", "prefetch"}).empty();
  unknown(read_registers(copies ? 3 : 0));
  if (!copies) return lift_hint();
  access store = new_piece(access::action::store, u32, opcode_.take_space());
  access load = new_piece(access::action::load, u32, opcode_.take_space());
  load.lanes = store.lanes = 4;
  const address to = read_address(at(0), store.in);
  const address from = read_address(at(1), load.in);
  repeat(ir_.binary("lshr", read(2, u32), 4), [&](const value& piece) {
    const value step = ir_.binary("mul", piece, 16);
    perform(store, {ir_.binary("add", to.base, step), to.offset},
            perform(load, {ir_.binary("add", from.base, step), from.offset}, {}));
  });
  lift_hint();
}

} // namespace dcl::ptx

// Tensor instructions, as far as they touch memory.
#include <bit>
#include <regex>

#include "compiler/ptx/lifter.hpp"

namespace dcl::ptx {
namespace {

constexpr const char* tensor_reason = "tensor instructions need the CUDA back end";

/// The matrix of a `wmma.load` or `wmma.store`, as it lies in memory.
struct matrix_tile {
  std::uint64_t lines = 0;
  std::uint64_t elements_in_line = 0;
  unsigned element_bits = 0;
};

std::optional<matrix_tile> take_tile(opcode& words) {
  static const std::map<std::string, unsigned> widths{
      {"b1", 1},    {"s4", 4},    {"u4", 4},   {"s8", 8},   {"u8", 8},  {"f16", 16},
      {"bf16", 16}, {"tf32", 32}, {"f32", 32}, {"s32", 32}, {"f64", 64}};
  static const std::regex shape("m([0-9]{1,3})n([0-9]{1,3})k([0-9]{1,3})");
  const std::string matrix = words.take_one({"a", "b", "c", "d"});
  const std::string layout = words.take_one({"row", "col"});
  matrix_tile tile;
  for (const std::string& word : words.left()) {
    if (widths.contains(word)) tile.element_bits = widths.at(word);
    if (std::smatch sizes; std::regex_match(word, sizes, shape)) {
      tile.lines = std::stoul(sizes[matrix == "b" ? 3 : 1]);
      tile.elements_in_line = std::stoul(sizes[matrix == "a" ? 3 : 2]);
    }
  }
  if (matrix.empty() || layout.empty() || tile.lines == 0 || tile.element_bits == 0)
    return std::nullopt;
  if (layout == "col") std::swap(tile.lines, tile.elements_in_line);
  return tile;
}

} // namespace

lifter::handlers lifter::tensor_handlers() {
  return {
      {"wmma", &lifter::lift_tile_access},        {"mma", &lifter::lift_tensor_arithmetic},
      {"wgmma", &lifter::lift_tensor_arithmetic}, {"movmatrix", &lifter::lift_tensor_arithmetic},
      {"ldmatrix", &lifter::lift_shared_matrix},  {"stmatrix", &lifter::lift_shared_matrix}};
}

void lifter::lift_tensor_arithmetic() { lift_unknown(tensor_reason); }

/// PTX leaves open which lane of the warp has which element, so each is taken to touch them all.
void lifter::lift_tile_access() {
  const std::string action = opcode_.take_one({"load", "store"});
  if (action.empty()) return lift_tensor_arithmetic();
  need_native(tensor_reason);
  const bool is_store = action == "store";
  const std::optional<matrix_tile> tile = take_tile(opcode_);
  if (!tile) refuse("it lacks a matrix, a layout, a shape or a type");
  const data_type unit = u32.sized(std::max(tile->element_bits, 8U));
  const unsigned elements_in_unit = unit.bits / tile->element_bits;
  const access piece = new_piece(is_store ? access::action::store : access::action::load, unit,
                                 opcode_.take_space());
  const address start = read_address(at(is_store ? 0 : 1), piece.in);
  value stride = current().operands.size() > 2 ? ir_.resize(read(2, s32), u64)
                                               : constant(u64, tile->elements_in_line);
  if (elements_in_unit > 1) stride = ir_.binary("ashr", stride, std::countr_zero(elements_in_unit));

  const std::string held = ir_.variable(u64);
  ir_.store(is_store ? read_registers(1) : constant(u64, 0), held);
  repeat(constant(u32, tile->lines), [&](const value& line) {
    repeat(constant(u32, tile->elements_in_line / elements_in_unit), [&](const value& along) {
      const value index = ir_.binary("add", ir_.binary("mul", line, stride), along);
      const address place{ir_.binary("add", start.base, ir_.binary("mul", index, unit.bytes())),
                          start.offset};
      const value before = ir_.load(u64, held);
      if (is_store) {
        perform(piece, place, {ir_.resize(unknown(before), unit)});
      } else {
        ir_.store(ir_.binary("xor", before, ir_.resize(perform(piece, place, {})[0], u64)), held);
      }
    });
  });
  if (!is_store) write_unknown(at(0), ir_.load(u64, held));
  lift_hint();
}

/// Its address is in shared memory, so one word is enough to show what depends on what.
void lifter::lift_shared_matrix() {
  need_native(tensor_reason);
  if (opcode_.name() == "stmatrix") {
    perform(new_piece(access::action::store, u32, space::shared),
            read_address(at(0), space::shared), {ir_.resize(unknown(read_registers(1)), u32)});
  } else {
    const value word = perform(new_piece(access::action::load, u32, space::shared),
                               read_address(at(1), space::shared), {})[0];
    write_unknown(at(0), ir_.resize(word, u64));
  }
  lift_hint();
}

} // namespace dcl::ptx

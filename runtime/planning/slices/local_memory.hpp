// What a slice knows of one work-group's arrays in local memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace dcl::slices {

/// A device may run work-items in any order between two barriers, so a value is known only if that
/// order cannot change it.
class local_memory {
public:
  /// For each array, the size that divides all its accesses.
  explicit local_memory(const std::vector<std::int64_t>& slot_bytes);

  struct access {
    int array = 0;
    std::int64_t offset = 0;
    int bits = 0;
    int item = 0;
  };

  void start_group() { first_epoch_ = ++epoch_; }
  void pass_barrier() { ++epoch_; }

  std::optional<std::int64_t> load(const access& made);
  /// False if it races with a load whose value has been given out. A store that is not `is_sure`
  /// may or may not happen.
  [[nodiscard]] bool store(const access& made, std::optional<std::int64_t> value, bool is_sure);

private:
  static constexpr int several = -1;

  struct visit {
    std::int64_t epoch = 0;
    int item = several;
  };
  /// A value fills one slot or several.
  struct slot {
    std::optional<std::int64_t> bytes;
    visit written, read;
  };
  struct array {
    std::int64_t slot_bytes = 1;
    std::vector<slot> slots{};
  };

  /// The first of the access's slots. Null if no array can hold it.
  slot* slots_of(const access& made);
  [[nodiscard]] bool races(const visit& earlier, int item) const {
    return earlier.epoch == epoch_ && earlier.item != item;
  }
  void note(visit& last, int item) const { last = {epoch_, races(last, item) ? several : item}; }

  std::vector<array> arrays_;
  /// It counts barriers, through all groups.
  std::int64_t epoch_ = 0;
  std::int64_t first_epoch_ = 0;
};

} // namespace dcl::slices

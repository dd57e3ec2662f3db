#include "runtime/files/inputs/loaded_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/errors.hpp"

namespace dcl::inputs {
namespace {

constexpr double largest_half = 65504;

class loaded final : public regions::value_source {
public:
  loaded(dataset_slice from, const type& element)
      : from_(std::move(from)),
        element_bytes_(element.bytes),
        items_per_element_(from_.whole().item.is_whole_vector ? 1 : element.lanes),
        wanted_(leaves_of(element)) {
    for (int64_t item = 0; item < items_per_element_; ++item) {
      for (const leaf& part : from_.whole().item.leaves)
        stored_.push_back({part.type, item * item_bytes() + part.offset});
    }
    // A buffer of integers gets packed data as it is stored.
    if (element.fields.empty() && is_real(element.component)) packing_ = from_.whole().packed;
    is_verbatim_ = !packing_ && stored_bytes() == element_bytes_ &&
                   std::ranges::equal(stored_, wanted_, [](leaf a, leaf b) {
                     return a.type == b.type && a.offset == b.offset;
                   });
  }

  void produce(const regions::region& elements, std::byte* packed) override {
    if (is_verbatim_) return read(elements, packed);
    std::vector<std::byte> items(elements.count() * stored_bytes());
    read(elements, items.data());
    std::memset(packed, 0, elements.count() * element_bytes_);
    const std::byte* item = items.data();
    regions::for_each_run(blocks_of(elements), [&](span run) {
      for (int64_t at = run.begin; at < run.end;
           ++at, item += stored_bytes(), packed += element_bytes_) {
        for (std::size_t i = 0; i < wanted_.size(); ++i) convert_leaf(i, item, packed, at);
      }
    });
  }

  void rest() override { from_.rest(); }

private:
  [[nodiscard]] std::size_t item_bytes() const { return from_.whole().item.bytes; }
  [[nodiscard]] std::size_t stored_bytes() const { return items_per_element_ * item_bytes(); }

  /// Many short runs are read as one span and picked from that, since each read has a fixed cost.
  void read(const regions::region& elements, std::byte* to) {
    const std::vector<regions::block> items =
        blocks_of(product(elements, span{0, items_per_element_}, items_per_element_));
    int64_t runs = 0;
    for (const regions::block& part : items) runs += part.runs;
    const span all{elements.bounds().begin * items_per_element_,
                   elements.bounds().end * items_per_element_};
    constexpr int64_t bytes_worth_a_read = 2048;
    if (runs == 1 || runs * bytes_worth_a_read < all.size() * static_cast<int64_t>(item_bytes()))
      return from_.read(items, to);
    std::vector<std::byte> whole(all.size() * item_bytes());
    from_.read(regions::blocks_of(all), whole.data());
    regions::pack({whole.data(), all.begin, item_bytes()}, items, to);
  }

  void convert_leaf(std::size_t i, const std::byte* item, std::byte* element, int64_t index) const {
    const leaf from = stored_[i];
    const leaf to = wanted_[i];
    if (from.type == to.type && !packing_) {
      std::memcpy(element + to.offset, item + from.offset, bytes_of(to.type));
      return;
    }
    try {
      number value = value_at(from.type, item + from.offset, is_real(to.type));
      if (packing_) value = packing_->unpacked(value.as_real());
      if (!is_real(to.type) && value.as_real() != std::trunc(value.as_real())) {
        throw input_error(fmt::format("{} is not a whole number, as type {} needs", format(value),
                                      name_of(to.type)));
      }
      if (is_real(to.type) && std::abs(value.as_real()) > largest_half &&
          std::isfinite(value.as_real()) && std::isinf(to_real(to.type, value))) {
        throw input_error(
            fmt::format("{} does not fit in type {}", format(value), name_of(to.type)));
      }
      encode(to.type, value, element + to.offset);
    } catch (const input_error& error) {
      const int64_t item_index =
          index * items_per_element_ + static_cast<int64_t>(i) % items_per_element_;
      throw input_error(fmt::format("at {} in {}, {}",
                                    bracketed(from_.indices_in_whole(item_index)),
                                    from_.whole().title, error.what()));
    }
  }

  /// A ulong may be beyond the language's integers, and still make a fine real.
  static number value_at(scalar type, const std::byte* bytes, bool for_real) {
    std::uint64_t large = 0;
    if (type == scalar::u64 && for_real) std::memcpy(&large, bytes, sizeof large);
    return large > INT64_MAX ? number(static_cast<double>(large)) : decode(type, bytes);
  }

  dataset_slice from_;
  std::size_t element_bytes_;
  int64_t items_per_element_;
  std::vector<leaf> wanted_;
  std::vector<leaf> stored_;
  std::optional<packing> packing_;
  bool is_verbatim_ = false;
};

} // namespace

std::shared_ptr<regions::value_source> loaded_source(dataset_slice from, const type& element) {
  return std::make_shared<loaded>(std::move(from), element);
}

} // namespace dcl::inputs

#include "runtime/studies/forecast/known_values.hpp"

#include "runtime/planning/regions/blocks.hpp"

namespace dcl::forecast {

void known_values::add_buffer(std::size_t element_bytes, int64_t elements) {
  buffers_.push_back({element_bytes, elements});
}

void known_values::assign(buffer_id buffer, const regions::region& elements,
                          std::shared_ptr<regions::value_source> values) {
  constexpr std::size_t most_layers = 256;
  buffer_values& known = buffers_[index_of(buffer)];
  if (elements.count() == known.elements) known = {known.element_bytes, known.elements};
  known.is_known = known.is_known && values && known.layers.size() < most_layers;
  if (known.is_known) known.layers.emplace_back(elements, std::move(values));
}

const std::byte* known_values::read(buffer_id buffer, const regions::region& elements) {
  const buffer_values& known = buffers_[index_of(buffer)];
  packed_.assign(elements.count() * known.element_bytes, {});
  if (!known.is_known) return packed_.data();
  std::vector<std::byte> produced;
  for (const auto& [live, values] : known.layers) {
    const regions::region common = live & elements;
    produced.resize(common.count() * known.element_bytes);
    if (!common.empty()) values->produce(common, produced.data());
    const std::byte* from = produced.data();
    regions::for_each_run(blocks_of(common), [&](span run) {
      const std::size_t bytes = run.size() * known.element_bytes;
      std::copy_n(from, bytes, &packed_[elements.count_below(run.begin) * known.element_bytes]);
      from += bytes;
    });
  }
  return packed_.data();
}

} // namespace dcl::forecast

#include "runtime/run/pipeline/peers.hpp"

#include "core/archive.hpp"
#include "runtime/planning/regions/region_builder.hpp"

namespace dcl::regions {

auto members_of(slant& whole) { return std::tie(whole.edges, whole.repeats); }

auto members_of(region::section& whole) {
  auto& [begin, end, period, pattern, slanted] = whole;
  return std::tie(begin, end, period, pattern, slanted);
}

void save(archive::writer& to, const region& elements) {
  to(std::vector(elements.sections().begin(), elements.sections().end()));
}

void load(archive::reader& from, region& elements) {
  std::vector<region::section> sections;
  from(sections);
  region_builder whole;
  for (region::section& part : sections) whole.append(std::move(part));
  elements = whole.finish();
}

} // namespace dcl::regions

namespace dcl::planner {

auto members_of(inspection::index_list& whole) {
  return std::tie(whole.from, whole.to, whole.elements);
}

} // namespace dcl::planner

namespace dcl::pipeline {

namespace {

inspection_message joined(const std::vector<std::string>& by_rank) {
  inspection_message arrived;
  for (inspection_message& part : restored_each<inspection_message>(by_rank)) {
    std::ranges::move(part.warnings, std::back_inserter(arrived.warnings));
    std::ranges::move(part.lists, std::back_inserter(arrived.lists));
  }
  return arrived;
}

} // namespace

inspection_message network_peers::deliver(const inspection_message& sent) {
  std::vector by_rank(ranks_.size(), inspection_message{.lists = {}, .warnings = sent.warnings});
  for (const planner::inspection::index_list& next : sent.lists)
    by_rank[workers_.entries[index_of(next.to)].rank].lists.push_back(next);
  std::vector<std::string> outgoing;
  std::ranges::transform(by_rank, std::back_inserter(outgoing), saved<inspection_message>);
  return joined(ranks_.exchange(std::move(outgoing)));
}

inspection_message network_peers::publish(const inspection_message& sent) {
  return joined(ranks_.gather(saved(sent)));
}

void network_peers::combine(device::partial_reduction& own) {
  own.wanted() == device::partial_reduction::kind::sum ? ranks_.sum(own.words())
                                                       : ranks_.least(own.words());
}

} // namespace dcl::pipeline

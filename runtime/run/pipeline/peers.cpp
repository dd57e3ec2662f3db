#include "runtime/run/pipeline/peers.hpp"

#include "core/wire.hpp"
#include "runtime/planning/regions/region_builder.hpp"

namespace dcl {
namespace {

void put_slant(std::string& wire, const slant& runs) {
  put(wire, runs.repeats);
  put(wire, runs.edges.size());
  for (const edge end : runs.edges) put(wire, end);
}

slant take_slant(std::string_view& wire) {
  slant runs{{}, take<int64_t>(wire)};
  runs.edges.resize(take<std::size_t>(wire));
  for (edge& end : runs.edges) end = take<edge>(wire);
  return runs;
}

void put_region(std::string& wire, const region& elements) {
  put(wire, elements.windows().size());
  for (const region::window& part : elements.windows()) {
    put(wire, span{part.begin, part.end});
    put(wire, part.period);
    if (part.is_solid()) continue;
    put(wire, part.pattern != nullptr);
    part.pattern ? put_region(wire, *part.pattern) : put_slant(wire, *part.slanted);
  }
}

region take_region(std::string_view& wire) {
  region_builder elements;
  for (auto left = take<std::size_t>(wire); left > 0; --left) {
    const auto bounds = take<span>(wire);
    region::window part{bounds.begin, bounds.end, take<int64_t>(wire)};
    if (!part.is_solid()) {
      if (take<bool>(wire)) {
        part.pattern = std::make_shared<region>(take_region(wire));
      } else {
        part.slanted = std::make_shared<slant>(take_slant(wire));
      }
    }
    elements.append(std::move(part));
  }
  return elements.finish();
}

enum class item_kind : std::uint8_t { index_list, warning };

void put_index_list(std::string& wire, const inspection::index_list& sent) {
  put(wire, item_kind::index_list);
  put(wire, sent.from);
  put(wire, sent.to);
  put_region(wire, sent.elements);
}

std::string warnings_on_wire(const inspection_message& sent) {
  std::string wire;
  for (const auto& [where, text] : sent.warnings) {
    put(wire, item_kind::warning);
    put(wire, where);
    put_text(wire, text);
  }
  return wire;
}

inspection_message take_message(const std::vector<std::string>& texts) {
  inspection_message arrived;
  for (std::string_view wire : texts) {
    while (!wire.empty()) {
      if (take<item_kind>(wire) == item_kind::warning) {
        arrived.warnings.push_back({take<place>(wire), take_text(wire)});
      } else {
        arrived.lists.push_back({take<worker_id>(wire), take<worker_id>(wire), take_region(wire)});
      }
    }
  }
  return arrived;
}

} // namespace

inspection_message network_peers::deliver(const inspection_message& sent) {
  std::vector<std::string> outgoing(ranks_.size(), warnings_on_wire(sent));
  for (const inspection::index_list& next : sent.lists)
    put_index_list(outgoing[workers_.entries[index_of(next.to)].rank], next);
  return take_message(ranks_.exchange(std::move(outgoing)));
}

inspection_message network_peers::publish(const inspection_message& sent) {
  std::string own = warnings_on_wire(sent);
  for (const inspection::index_list& next : sent.lists) put_index_list(own, next);
  return take_message(ranks_.gather(own));
}

void network_peers::combine(partial_reduction& own) {
  own.wanted() == partial_reduction::kind::sum ? ranks_.sum(own.words())
                                               : ranks_.least(own.words());
}

} // namespace dcl

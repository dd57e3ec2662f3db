#include "runtime/session/letters.hpp"

#include "runtime/network/wire.hpp"
#include "runtime/regions/region_builder.hpp"

namespace dcl {
namespace {

void put_region(std::string& wire, const region& elements) {
  put(wire, elements.windows().size());
  for (const region::window& part : elements.windows()) {
    put(wire, span{part.begin, part.end});
    put(wire, part.period);
    if (part.pattern) put_region(wire, *part.pattern);
  }
}

region take_region(std::string_view& wire) {
  region_builder elements;
  for (auto left = take<std::size_t>(wire); left > 0; --left) {
    const auto bounds = take<span>(wire);
    const auto period = take<int64_t>(wire);
    elements.append({bounds.begin, bounds.end, period,
                     period > 0 ? std::make_shared<region>(take_region(wire)) : nullptr});
  }
  return elements.finish();
}

void put_letter(std::string& wire, const inspection::letter& sent) {
  put(wire, sent.from);
  put(wire, sent.to);
  put_region(wire, sent.elements);
}

std::vector<inspection::letter> take_letters(const std::vector<std::string>& texts) {
  std::vector<inspection::letter> letters;
  for (std::string_view wire : texts) {
    while (!wire.empty())
      letters.push_back({take<worker_id>(wire), take<worker_id>(wire), take_region(wire)});
  }
  return letters;
}

} // namespace

std::vector<inspection::letter> deliver_letters(network& ranks, const roster& workers,
                                                const std::vector<inspection::letter>& letters) {
  std::vector<std::string> outgoing(ranks.size());
  for (const inspection::letter& sent : letters)
    put_letter(outgoing[workers.entries[index_of(sent.to)].rank], sent);
  return take_letters(ranks.exchange(outgoing));
}

std::vector<inspection::letter> publish_letters(network& ranks,
                                                const std::vector<inspection::letter>& letters) {
  std::string own;
  for (const inspection::letter& sent : letters) put_letter(own, sent);
  return take_letters(ranks.gather(own));
}

} // namespace dcl

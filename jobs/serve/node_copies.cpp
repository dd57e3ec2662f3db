#include "jobs/serve/node_copies.hpp"

#include <algorithm>

#include "core/archive.hpp"

namespace dcl::serve {

node_copies::node_copies(comm::network& ranks) : ranks_(ranks) {
  const int leader = ranks.first_on_node();
  is_on_first_node_ = leader == 0;
  const std::vector<std::string> all = ranks.gather(saved(leader));
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (restored<int>(all[rank]) == rank) leaders_.push_back(rank);
  }
}

std::optional<std::shared_ptr<protocol::shared_memory>> node_copies::open(
    const protocol::shared_memory::address& offered) {
  std::shared_ptr<protocol::shared_memory> opened =
      is_on_first_node_ ? protocol::shared_memory::open(offered) : nullptr;
  std::array<int64_t, 1> failures{is_on_first_node_ && !opened ? 1 : 0};
  ranks_.sum(failures);
  return failures[0] == 0 ? std::optional(std::move(opened)) : std::nullopt;
}

/// A chain, in pieces, takes about as long as sending each node only its share would: either way
/// every byte leaves the first node once.
void node_copies::pass_along(const protocol::shared_memory& values, int64_t bytes) {
  constexpr int64_t piece = 1 << 20;
  const auto own = std::ranges::find(leaders_, ranks_.rank());
  std::vector<comm::network::ticket> arrivals;
  for (int64_t at = 0; at < bytes && own != leaders_.begin(); at += piece)
    arrivals.push_back(ranks_.receive(own[-1], 0, values.data() + at, std::min(piece, bytes - at)));
  for (int64_t at = 0; at < bytes && own + 1 != leaders_.end(); at += piece) {
    if (!arrivals.empty()) ranks_.wait_for(arrivals[at / piece]);
    ranks_.send(own[1], 0, values.data() + at, std::min(piece, bytes - at));
  }
  ranks_.wait();
}

std::shared_ptr<protocol::shared_memory> node_copies::spread(
    const protocol::shared_memory::address& offered) {
  const std::optional<std::shared_ptr<protocol::shared_memory>> opened = open(offered);
  if (!opened || is_one_node()) return opened.value_or(nullptr);
  std::shared_ptr<protocol::shared_memory> values = *opened;
  const bool leads = ranks_.rank_on_node() == 0;
  if (leads && !values) values = std::make_shared<protocol::shared_memory>(offered.bytes);
  if (leads) pass_along(*values, offered.bytes);
  const std::string of_leader = ranks_.gather_on_node(leads ? saved(values->offer()) : "").front();
  if (!values)
    values = protocol::shared_memory::open(restored<protocol::shared_memory::address>(of_leader));
  if (!values) throw run_error("the ranks of one node cannot share memory through /proc");
  ranks_.barrier();
  values->end_offer();
  return values;
}

} // namespace dcl::serve

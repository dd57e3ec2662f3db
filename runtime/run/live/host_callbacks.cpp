#include "runtime/run/live/host_callbacks.hpp"

#include <fmt/format.h>

#include "core/archive.hpp"
#include "core/errors.hpp"
#include "core/messages.hpp"

namespace dcl::live {
namespace {

class given_values final : public regions::value_source {
public:
  given_values(std::span<const std::byte> bytes, int64_t first, std::size_t element_bytes)
      : bytes_(bytes.begin(), bytes.end()), view_{bytes_.data(), first, element_bytes} {}

  void produce(const regions::region& elements, std::byte* packed) override {
    pack(view_, blocks_of(elements), packed);
  }

private:
  std::vector<std::byte> bytes_;
  regions::host_view view_;
};

} // namespace

const callback* feeder_of(const hosted_job& job, const std::string& dataset) {
  for (const auto& [name, feed] : job.on_load) {
    if (inputs::without_slash(name) == inputs::without_slash(dataset)) return &feed;
  }
  return nullptr;
}

host_callbacks::host_callbacks(live_run& run, const hosted_job& job)
    : run_(run), ranks_(run.on.ranks), plan_(run.on.plan), job_(job) {
  for (const setup::declarations::declared_kernel& kernel : plan_.declared.kernels) {
    const auto found = job.after_launch.find(kernel.described->name);
    after_launch_.push_back(found != job.after_launch.end() ? &found->second : nullptr);
  }
}

void host_callbacks::call(const callback& host_code) {
  if (!host_code) return;
  run_.on.start_steps();
  run_.go_away();
  try {
    host_code(*this);
  } catch (const user_error&) {
    throw;
  } catch (const internal_error&) {
    throw;
  } catch (const comm::peer_failure&) {
    throw;
  } catch (const std::exception& error) {
    throw run_error(fmt::format("the host program's callback failed: {}", error.what()));
  } catch (...) {
    throw run_error("the host program's callback threw an exception");
  }
  run_.come_back();
}

bool host_callbacks::load(const std::string& dataset) {
  const callback* feed = feeder_of(job_, dataset);
  if (feed != nullptr) call(*feed);
  return feed != nullptr;
}

void host_callbacks::after_launch(kernel launched) {
  const callback* host_code = after_launch_[index_of(launched)];
  if (host_code != nullptr && !plan_.is_in_block()) call(*host_code);
}

/// Only the foreground can call the host, so a block that the host may feed runs where it stands.
bool host_callbacks::run_block(const background_block& block, const session::block_body& body,
                               spec_location& where) {
  const bool is_fed = block.loads && !job_.on_load.empty();
  if (is_fed) body(plan_, where);
  return is_fed;
}

number host_callbacks::parameter(const std::string& name) const {
  const auto found =
      std::ranges::find(plan_.declared.parameter_values, name, &output::parameter_value::name);
  if (found == plan_.declared.parameter_values.end())
    throw input_error(fmt::format("the host program asks for '{}', which is no parameter", name));
  return found->value;
}

buffer host_callbacks::buffer_named(const std::string& name) const {
  std::vector<std::string> names;
  for (const pipeline::buffer_facts& declared : plan_.declared.buffers) {
    if (declared.name == name) return buffer{static_cast<std::uint32_t>(names.size())};
    names.push_back(declared.name);
  }
  const std::string meant = closest_name(name, names);
  throw input_error(fmt::format("the host program asks for '{}', which is no buffer{}", name,
                                meant.empty() ? "" : "\nDid you mean '" + meant + "'?"));
}

shape host_callbacks::extents(const std::string& name) const {
  return plan_.declared.buffers[index_of(buffer_named(name))].extents;
}

buffer_id host_callbacks::data_for(const std::string& name, value_type values, int64_t first,
                                   int64_t& count) {
  const buffer_id data = plan_.data_of(buffer_named(name));
  const type& element = plan_.steps[data].element;
  const bool is_scalar =
      element.fields.empty() && element.lanes == 1 && element.component != scalar::f16;
  const bool is_other_kind = is_scalar && values.is != value_type::kind::other &&
                             (values.is == value_type::kind::real) != is_real(element.component);
  if (values.bytes != element.bytes || is_other_kind) {
    constexpr std::array kinds{"integers", "reals", "values"};
    throw input_error(fmt::format("the host program has {} of {} for '{}', whose elements are {}",
                                  kinds.at(static_cast<std::size_t>(values.is)),
                                  counted(static_cast<int64_t>(values.bytes), "byte"), name,
                                  element.name));
  }
  const int64_t all = volume(plan_.steps[data].extents);
  if (count == to_the_end && first >= 0 && first <= all) count = all - first;
  if (first < 0 || count < 0 || first > all || count > all - first) {
    throw input_error(fmt::format("the host program names {} from {} of '{}', which has {}",
                                  counted(count, "element"), first, name, all));
  }
  return data;
}

void host_callbacks::write_bytes(const std::string& name, value_type given,
                                 std::span<const std::byte> bytes, int64_t first) {
  run_.come_back();
  const trace::instant since = trace::clock_now();
  auto count = static_cast<int64_t>(bytes.size() / given.bytes);
  const buffer_id data = data_for(name, given, first, count);
  auto values = std::make_shared<given_values>(bytes, first, given.bytes);
  ranks_.recorded.did_io("feed", since, bytes.size());

  std::vector<int64_t> bounds(2 * static_cast<std::size_t>(ranks_.size()));
  bounds[2 * ranks_.rank()] = first;
  bounds[2 * ranks_.rank() + 1] = first + count;
  ranks_.sum(bounds);
  const auto stretch_of = [&](int rank) { return span{bounds[2 * rank], bounds[2 * rank + 1]}; };
  bool are_same = true;
  for (int rank = 0; rank < ranks_.size(); ++rank)
    are_same = are_same && stretch_of(rank) == stretch_of(0);
  if (are_same) {
    plan_.steps.assign(data, stretch_of(0), std::move(values));
    return run_.go_away();
  }

  constexpr std::size_t most_remembered = 256;
  if (holders_.size() == most_remembered) holders_.clear();
  std::shared_ptr<const planner::distribution>& holders = holders_[bounds];
  if (!holders) {
    planner::regions_by_worker listed;
    regions::region all;
    const std::vector<executor::device_table::entry>& workers = plan_.steps.workers().entries;
    for (int w = 0; w < std::ssize(workers); ++w) {
      const regions::region own = stretch_of(workers[w].rank);
      if (workers[w].local_id != 0 || own.empty()) continue;
      if (const regions::region twice = all & own; !twice.empty()) {
        throw input_error(
            fmt::format("two ranks of the host program write element {} of '{}'\nTheir stretches "
                        "must all be the same, or not overlap.",
                        twice.bounds().begin, name));
      }
      all |= listed[worker_id{w}] = own;
    }
    holders = std::make_shared<planner::listed_distribution>(std::move(listed), all, true);
  }
  plan_.steps.assign_at(data, holders, std::move(values));
  run_.go_away();
}

void host_callbacks::collect_runs(buffer_id data, span elements, const share_visitor& visit) {
  const std::size_t each = plan_.steps[data].element.bytes;
  const trace::instant since = trace::clock_now();
  plan_.steps.collect(data, elements, [&](const regions::region& portion, const std::byte* bytes) {
    regions::for_each_run(blocks_of(portion), [&](span run) {
      visit(run.begin, {bytes, run.size() * each});
      bytes += run.size() * each;
    });
  });
  ranks_.recorded.did_io("read", since, 0);
}

std::vector<std::byte> host_callbacks::read_bytes(const std::string& name, value_type wanted,
                                                  int64_t first, int64_t count) {
  run_.come_back();
  const buffer_id data = data_for(name, wanted, first, count);
  std::vector<std::byte> all(count * wanted.bytes);
  const auto place = [&](int64_t at, std::span<const std::byte> bytes) {
    std::ranges::copy(bytes, all.begin() + static_cast<int64_t>((at - first) * wanted.bytes));
  };
  const int64_t most = 16 * regions::portion_of(wanted.bytes);
  for (int64_t at = first; at < first + count; at += most) {
    std::vector<std::pair<int64_t, std::string>> own;
    collect_runs(data, {at, std::min(at + most, first + count)},
                 [&](int64_t begin, std::span<const std::byte> bytes) {
                   if (ranks_.size() == 1) return place(begin, bytes);
                   own.emplace_back(begin, std::string(reinterpret_cast<const char*>(bytes.data()),
                                                       bytes.size()));
                 });
    for (const auto& runs : restored_each<decltype(own)>(ranks_.gather(saved(own)))) {
      for (const auto& [begin, bytes] : runs) place(begin, std::as_bytes(std::span(bytes)));
    }
  }
  run_.go_away();
  return all;
}

void host_callbacks::visit_share(const std::string& name, value_type wanted,
                                 const share_visitor& visit) {
  run_.come_back();
  int64_t count = to_the_end;
  const buffer_id data = data_for(name, wanted, 0, count);
  collect_runs(data, {0, count}, visit);
  run_.go_away();
}

} // namespace dcl::live

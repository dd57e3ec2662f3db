#include "runtime/files/output/output.hpp"

#include <fmt/format.h>

#include "core/dataset_path.hpp"
#include "core/errors.hpp"
#include "runtime/files/io/plain_file.hpp"
#include "runtime/files/output/output_file.hpp"

namespace dcl::output {
namespace {

bool are_alike(const stored_dataset& a, const stored_dataset& b) {
  return a.extents == b.extents && a.element.name == b.element.name &&
         a.frames.has_value() == b.frames.has_value();
}

} // namespace

std::string normal_name(const std::string& name) {
  std::string normal = dataset_path(name);
  if (normal.empty() || normal.find('\0') != std::string::npos)
    throw input_error(fmt::format("'{}' is not a name for a dataset", name));
  return normal;
}

std::filesystem::path segment_path(const std::filesystem::path& folder, int64_t segment) {
  return folder / fmt::format("segment-{:06}", segment);
}

void sync_on_all_nodes(comm::network& ranks, const std::filesystem::path& path) {
  io::plain_file(path, io::plain_file::access::write).sync();
  ranks.barrier();
}

output::output(comm::network& ranks, output_name name, std::vector<parameter_value> parameters,
               std::optional<segmented_output> segments)
    : ranks_(ranks),
      target_(ranks, std::move(name), segments ? std::optional(segments->folder) : std::nullopt),
      parameters_(std::move(parameters)) {
  if (!segments) {
    open(target_.stage(), target_.title());
    return;
  }
  segments_ = std::move(segments->folder);
  segment_ = segments->next_segment;
  datasets_ = std::move(segments->so_far);
}

/// After a failure the file is left open: closing it would wait for the other ranks.
output::~output() { static_cast<void>(open_.release()); }

void output::open(const std::string& path, const std::string& title) {
  ranks_.barrier();
  open_ = std::make_unique<output_file>(
      ranks_.size() > 1 ? std::optional(ranks_.communicator()) : std::nullopt, path, title,
      parameters_);
  open_path_ = path;
}

void output::close() {
  write_all();
  ranks_.barrier();
  open_->close();
  open_.reset();
  ranks_.barrier();
}

void output::check_fits(const std::string& name, const std::string& given_name,
                        const stored_dataset& wanted) const {
  if (const auto earlier = datasets_.find(name); earlier != datasets_.end()) {
    const stored_dataset& has = earlier->second;
    if (are_alike(has, wanted) || (!wanted.frames && !has.frames)) return;
    const auto described = [](const stored_dataset& d) {
      return fmt::format("{}{}{}", d.frames ? "frames of " : "one ", d.element.name,
                         d.extents.empty() ? "" : bracketed(d.extents));
    };
    throw input_error(fmt::format("the dataset '{}' holds {}, and cannot also take {}", given_name,
                                  described(has), described(wanted)));
  }
  const auto refuse = [&](const std::string& other) {
    throw input_error(fmt::format(
        "the output cannot have both '{}' and '{}', since a dataset is not a group", other, name));
  };
  if (const auto inside = datasets_.lower_bound(name + "/");
      inside != datasets_.end() && inside->first.starts_with(name + "/"))
    refuse(inside->first);
  for (std::size_t slash = name.rfind('/'); slash > 0; slash = name.rfind('/', slash - 1)) {
    if (datasets_.contains(name.substr(0, slash))) refuse(name.substr(0, slash));
  }
}

void output::begin(const std::string& given_name, const type& element, const shape& extents,
                   bool as_frame) {
  const std::string name = normal_name(given_name);
  const stored_dataset wanted{element, extents,
                              as_frame ? std::optional<int64_t>(0) : std::nullopt};
  check_fits(name, given_name, wanted);
  if (!open_) {
    const std::string path = segment_path(segments_.value(), segment_);
    if (ranks_.rank() == 0)
      staged_segment_.emplace(path, "the segment", std::vector<std::string>());
    const std::string draft = staged_segment_ ? staged_segment_->draft().filename() : "";
    open(*segments_ / ranks_.broadcast(draft), path);
  }
  // Earlier values must be in place, on every rank, before they are replaced.
  if ((!as_frame && datasets_.contains(name)) || open_->is_crowded()) write_all();
  ranks_.barrier();

  stored_dataset& target = datasets_.try_emplace(name, wanted).first->second;
  const bool is_in_file = !target.pieces.empty() && target.pieces.back().segment == segment_;
  if (!is_in_file || !are_alike(target, wanted)) {
    if (is_in_file) open_->remove(name);
    if (!as_frame) target = wanted;
    open_->create(name, target);
    target.pieces.push_back({segment_});
  }
  if (as_frame) {
    ++*target.frames;
    ++target.pieces.back().frames;
  }
  open_->aim(name, target, target.pieces.back().frames);
}

void output::write(const regions::region& elements, const std::byte* packed) {
  open_->write(elements, packed);
}

void output::write_later(regions::region elements, std::vector<std::byte> packed) {
  open_->write_later(std::move(elements), std::move(packed));
}

bool output::write_some() { return open_ && open_->write_some(); }

void output::write_all() {
  while (write_some()) {
  }
}

std::optional<int64_t> output::seal() {
  if (!open_) return std::nullopt;
  close();
  if (staged_segment_) staged_segment_->take_name();
  ranks_.barrier();
  return segment_++;
}

void output::publish() {
  close();
  sync_on_all_nodes(ranks_, open_path_);
  target_.publish(datasets_);
}

} // namespace dcl::output

#include "runtime/storage/output.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/errors.hpp"
#include "runtime/storage/output_file.hpp"
#include "runtime/storage/xdmf.hpp"

namespace dcl {
namespace {

bool are_alike(const stored_dataset& a, const stored_dataset& b) {
  return a.extents == b.extents && a.element.name == b.element.name &&
         a.frames.has_value() == b.frames.has_value();
}

} // namespace

std::string normal_name(const std::string& name) {
  std::string normal;
  for (const std::filesystem::path& part : std::filesystem::path(name).relative_path()) {
    if (!part.empty() && part != ".") normal += "/" + part.string();
  }
  if (normal.empty() || normal.find('\0') != std::string::npos)
    throw input_error(fmt::format("'{}' is not a name for a dataset", name));
  return normal;
}

std::filesystem::path segment_path(const std::filesystem::path& folder, int64_t segment) {
  return folder / fmt::format("segment-{:06}", segment);
}

output::output(network& ranks, std::string path, std::vector<std::string> kept,
               std::vector<parameter_value> parameters, std::optional<segmented_output> segments)
    : ranks_(ranks),
      path_(std::move(path)),
      kept_(std::move(kept)),
      parameters_(std::move(parameters)) {
  if (!segments) {
    open(stage(), "the output " + path_);
    return;
  }
  // The job that holds this folder is the only one whose drafts have this prefix.
  segments_ = std::move(segments->folder);
  const auto of_folder =
      static_cast<std::uint32_t>(hash_value(std::filesystem::weakly_canonical(*segments_)));
  draft_prefix_ += fmt::format("{:08x}-", of_folder);
  const std::filesystem::path draft = stage();
  staged_.reset();
  if (ranks.rank() == 0) staged_file::remove_drafts_in(draft.parent_path(), draft_prefix_);
  segment_ = segments->next_segment;
  datasets_ = std::move(segments->so_far);
}

/// After a failure the file is left open: closing it would wait for the other ranks.
output::~output() { static_cast<void>(open_.release()); }

std::string output::stage() {
  if (ranks_.rank() == 0) staged_.emplace(path_, "the output", kept_, draft_prefix_);
  std::string draft = ranks_.broadcast(staged_ ? staged_->draft().string() : "");
  std::error_code unseen;
  if (!std::filesystem::exists(std::filesystem::path(draft).parent_path(), unseen)) {
    throw input_error(
        fmt::format("cannot write the output {}: rank {} does not see its folder\n"
                    "The output must be on a file system that all nodes share.",
                    path_, ranks_.rank()));
  }
  return draft;
}

void output::open(const std::string& path, const std::string& title) {
  ranks_.barrier();
  open_ = std::make_unique<output_file>(ranks_, path, title, parameters_);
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
  for (const auto& [other, unused] : datasets_) {
    if (other.starts_with(name + "/") || name.starts_with(other + "/")) {
      throw input_error(
          fmt::format("the output cannot have both '{}' and '{}', since a dataset is not a group",
                      other, name));
    }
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
    if (ranks_.rank() == 0) staged_segment_.emplace(path, "the segment", kept_);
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

void output::write(const region& elements, const std::byte* packed) {
  open_->write(elements, packed);
}

void output::write_later(region elements, std::vector<std::byte> packed) {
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

void output::assemble(const std::string& draft) {
  const bool is_one_segment = open_ && std::ranges::all_of(datasets_, [&](const auto& named) {
                                return named.second.pieces.front().segment == segment_;
                              });
  const std::optional<int64_t> last = seal();
  // No checkpoint needs the last segment, so it can be moved, if only within one file system.
  std::error_code unmoved = make_error_code(std::errc::operation_not_supported);
  if (is_one_segment && ranks_.rank() == 0)
    std::filesystem::rename(segment_path(*segments_, *last), draft, unmoved);
  if (ranks_.broadcast(unmoved ? "" : "moved") == "moved") return;

  open(draft, "the output " + path_);
  for (const auto& [name, described] : datasets_) {
    ranks_.barrier();
    open_->create(name, described);
    int64_t frames = 0;
    for (const stored_dataset::piece& piece : described.pieces) {
      ranks_.barrier();
      open_->aim(name, described, frames += piece.frames);
      open_->copy_from(segment_path(*segments_, piece.segment), name, piece.frames);
    }
  }
  close();
  if (last && ranks_.rank() == 0) std::filesystem::remove(segment_path(*segments_, *last), unmoved);
}

void output::publish() {
  segments_ ? assemble(stage()) : close();
  if (staged_) {
    staged_->publish();
    write_xdmf_beside(path_, datasets_, kept_);
  }
}

} // namespace dcl

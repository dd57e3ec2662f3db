// Which elements of a buffer go with which worker.
#pragma once

#include <functional>
#include <map>

#include "runtime/planning/planner/cut.hpp"

namespace dcl::planner {

using regions_by_worker = std::map<worker_id, regions::region>;

/// As `|=`, but copies nothing if either is empty.
inline void unite(regions::region& all, regions::region more) {
  if (!more.empty()) all = all.empty() ? std::move(more) : all | more;
}

inline bool has_element(const regions::region& elements, int64_t element) {
  return elements.bounds().covers({element, element + 1}) &&
         elements.first_from(element) == element;
}

/// Workers' regions may overlap, as the reads of a stencil do. Two distributions are the same only
/// if they are one object.
class distribution {
public:
  distribution() = default;
  distribution(const distribution&) = delete;
  distribution& operator=(const distribution&) = delete;
  virtual ~distribution() = default;

  /// Covers every worker's region.
  [[nodiscard]] virtual const regions::region& whole() const = 0;
  [[nodiscard]] virtual const regions::region& of(worker_id worker) const = 0;
  /// Adds to `found` what each worker's region has in common with `target`.
  virtual void find(const regions::region& target, regions_by_worker& found) const = 0;
  /// The first worker whose region has this element. It builds no region, so is far cheaper.
  [[nodiscard]] virtual std::optional<worker_id> worker_with(int64_t element) const = 0;
  /// Whether every rank gets the same answers, and so may base a decision on them.
  [[nodiscard]] virtual bool is_known_everywhere() const { return true; }
  /// Whether it is `other` with a deeper ghost zone, so that each worker's region has the other's.
  [[nodiscard]] virtual bool is_wider_than(const distribution& /*other*/) const { return false; }
};

/// The image of a cut. `find` halves the range of parts, and leaves out each half whose box misses
/// the target, so it costs the logarithm of the team's size for each worker that it finds.
class cut_distribution final : public distribution {
public:
  /// `image` gives a box's elements. A larger box has at least the elements of a smaller. Those
  /// with one `origin` have the same image.
  cut_distribution(cut parts, regions::region whole,
                   std::function<regions::region(const group_box&)> image,
                   const void* origin = nullptr)
      : parts_(std::move(parts)),
        whole_(std::move(whole)),
        image_(std::move(image)),
        origin_(origin) {}

  [[nodiscard]] const regions::region& whole() const override { return whole_; }
  [[nodiscard]] const regions::region& of(worker_id worker) const override;
  void find(const regions::region& target, regions_by_worker& found) const override;
  [[nodiscard]] std::optional<worker_id> worker_with(int64_t element) const override;
  [[nodiscard]] bool is_wider_than(const distribution& other) const override;

private:
  const regions::region& image_of(int first, int end) const;
  std::optional<worker_id> worker_among(int first, int end, int64_t element) const;
  void find_among(int first, int end, const regions::region& target,
                  regions_by_worker& found) const;

  cut parts_;
  regions::region whole_;
  std::function<regions::region(const group_box&)> image_;
  const void* origin_;
  mutable regions_by_worker known_;
  /// The images of ranges of parts that `find` has looked at.
  mutable std::map<std::pair<int, int>, regions::region> covers_;
};

/// Regions that were listed. If not known everywhere, a rank has its own workers' regions, and of
/// the others' the elements that its workers owned when they were asked for.
class listed_distribution final : public distribution {
public:
  listed_distribution(regions_by_worker listed, regions::region whole, bool known_everywhere)
      : listed_(std::move(listed)), whole_(std::move(whole)), known_everywhere_(known_everywhere) {}

  [[nodiscard]] const regions::region& whole() const override { return whole_; }
  [[nodiscard]] const regions::region& of(worker_id worker) const override;
  void find(const regions::region& target, regions_by_worker& found) const override;
  [[nodiscard]] std::optional<worker_id> worker_with(int64_t element) const override;
  [[nodiscard]] bool is_known_everywhere() const override { return known_everywhere_; }

  void learn(worker_id worker, const regions::region& elements) { listed_[worker] |= elements; }

private:
  regions_by_worker listed_;
  regions::region whole_;
  bool known_everywhere_;
};

/// Where an element belongs until a launch says otherwise: even shares of whole rows.
std::shared_ptr<const distribution> home_distribution(const std::shared_ptr<const team>& workers,
                                                      const shape& extents);

/// An element that two workers' regions share.
std::optional<int64_t> shared_element(const distribution& regions);

} // namespace dcl::planner

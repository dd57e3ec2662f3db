// A buffer's ownership, which says who holds the current value of each element.
#pragma once

#include "runtime/planning/planner/distribution.hpp"

namespace dcl::planner {

/// The same value on every rank, and small whatever the size of the team: it names the launches
/// that wrote and read the buffer, and derives a worker's share from them when asked.
///
/// An element has one owner, the worker that wrote it last; or it comes from a source, which any
/// worker can read; or it has never been written, and is zero in every worker's memory.
class ownership {
public:
  /// `holders` have the current value of those of their elements that are `live`.
  struct entry {
    std::shared_ptr<const distribution> holders;
    regions::region live;
    friend bool operator==(const entry&, const entry&) = default;
  };
  struct source {
    source_slot slot{};
    regions::region live;
    friend bool operator==(const source&, const source&) = default;
  };

  /// `writers` share no element within `elements`.
  void set_owners(const std::shared_ptr<const distribution>& writers,
                  const regions::region& elements);
  void add_copies(const std::shared_ptr<const distribution>& readers);
  void drop_copies(const regions::region& elements);
  /// The slot is the lowest that is free, so that a loop which fills a buffer comes back to one
  /// state.
  source_slot add_source(const regions::region& elements);

  [[nodiscard]] const std::vector<source>& sources() const { return sources_; }
  [[nodiscard]] regions::region without_owner(regions::region elements) const;
  [[nodiscard]] regions::region owned_by(worker_id worker, const regions::region& within) const;
  [[nodiscard]] regions::region owned_by_others(worker_id worker,
                                                const regions::region& within) const;
  [[nodiscard]] int64_t count_owned(const regions::region& within) const;
  [[nodiscard]] regions_by_worker owners_of(const regions::region& elements) const;
  [[nodiscard]] std::optional<worker_id> owner_of(int64_t element) const;
  /// Those elements of which the worker has no current copy. With `agreed`, copies that only some
  /// ranks know of do not count.
  [[nodiscard]] regions::region without_copy(worker_id worker, regions::region elements,
                                             bool agreed = false) const;
  /// What the worker would have to be sent, as far as every rank knows.
  [[nodiscard]] regions::region agreed_stale(worker_id worker, const regions::region& needed) const;
  /// All that the worker owns or has a current copy of, in pieces that may overlap.
  [[nodiscard]] std::vector<regions::region> current_on(worker_id worker) const;
  [[nodiscard]] bool has_only_agreed_copies() const;

  [[nodiscard]] std::size_t hash() const;
  [[nodiscard]] std::size_t section_count() const;
  friend bool operator==(const ownership&, const ownership&) = default;

private:
  void forget(const regions::region& elements);
  void list_oldest_owners();

  std::vector<entry> owners_;
  std::vector<entry> copies_;
  std::vector<source> sources_;
};

} // namespace dcl::planner

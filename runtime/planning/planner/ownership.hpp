// A buffer's ownership, which says who holds the current value of each element.
#pragma once

#include "runtime/planning/planner/distribution.hpp"

namespace dcl {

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
    region live;
    friend bool operator==(const entry&, const entry&) = default;
  };
  struct source {
    source_slot slot{};
    region live;
    friend bool operator==(const source&, const source&) = default;
  };

  /// `writers` share no element within `elements`.
  void set_owners(const std::shared_ptr<const distribution>& writers, const region& elements);
  void add_copies(const std::shared_ptr<const distribution>& readers);
  void drop_copies(const region& elements);
  /// The slot is the lowest that is free, so that a loop which fills a buffer comes back to one
  /// state.
  source_slot add_source(const region& elements);

  [[nodiscard]] const std::vector<source>& sources() const { return sources_; }
  [[nodiscard]] region without_owner(region elements) const;
  [[nodiscard]] region owned_by(worker_id worker, const region& within) const;
  [[nodiscard]] region owned_by_others(worker_id worker, const region& within) const;
  [[nodiscard]] int64_t count_owned(const region& within) const;
  [[nodiscard]] regions_by_worker owners_of(const region& elements) const;
  [[nodiscard]] std::optional<worker_id> owner_of(int64_t element) const;
  /// Those elements of which the worker has no current copy. With `agreed`, copies that only some
  /// ranks know of do not count.
  [[nodiscard]] region without_copy(worker_id worker, region elements, bool agreed = false) const;
  /// What the worker would have to be sent, as far as every rank knows.
  [[nodiscard]] region agreed_stale(worker_id worker, const region& needed) const;
  [[nodiscard]] bool has_only_agreed_copies() const;

  [[nodiscard]] std::size_t hash() const;
  [[nodiscard]] std::size_t section_count() const;
  friend bool operator==(const ownership&, const ownership&) = default;

private:
  void forget(const region& elements);
  void list_oldest_owners();

  std::vector<entry> owners_;
  std::vector<entry> copies_;
  std::vector<source> sources_;
};

} // namespace dcl

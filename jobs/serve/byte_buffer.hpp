// An OpenCL buffer. It has only bytes, where meta-functions count elements, so it gets a view for
// each type and each sub-buffer that kernels take it as. Most buffers only ever have one.
#pragma once

#include <array>
#include <list>

#include "jobs/serve/views.hpp"

namespace dcl::serve {

/// Every rank makes the same calls. A view that is returned lasts until `tidy` or `release`.
class byte_buffer {
public:
  using visitor = std::function<void(span, const std::byte*)>;

  /// `keeper` outlives it.
  byte_buffer(view_keeper& keeper, int64_t bytes) : keeper_(keeper), whole_{0, bytes} {}

  /// Nothing moves until a launch needs these bytes, and then only to where it needs them.
  void write(const regions::region& bytes, std::shared_ptr<regions::value_source> values);
  /// The view that the last launch was given, if the devices hold nearly all these bytes in it.
  view* place_of(const regions::region& bytes);
  /// The values go to the devices that hold the old ones, and are not needed after the call.
  void write_in_place(const regions::region& bytes,
                      const std::shared_ptr<regions::value_source>& values);
  /// Over all ranks, each byte comes once. Those that are in no view come to the rank that `leads`.
  void read(const regions::region& bytes, bool leads, const visitor& visit);
  void copy_from(const to_ranks::byte_box& to, byte_buffer& origin, const to_ranks::byte_box& from);

  /// With all its values. Unless `is_exact`, any type of the same size will do.
  view& view_of(span bytes, const type& element, bool is_exact);
  /// A launch may have changed these bytes of the view.
  void note_change(view& changed, const regions::region& bytes);
  /// Lets go of what is no longer needed.
  void tidy();
  /// Gives the devices all that the host program has written, so that no node keeps a copy.
  void settle();
  /// Lets go of the writes that launches have brought to the devices. Returns whether any is left.
  bool settle_copies();
  void release();

private:
  /// What the host program has written, and no view has been given.
  struct patch {
    regions::region bytes;
    std::shared_ptr<regions::value_source> values;
  };

  view* latest_view();
  view& covering(span bytes, const type& otherwise);
  void bring(view& to, const regions::region& bytes);
  void forget(const regions::region& bytes, const view* kept);
  void take_in_patches();

  view_keeper& keeper_;
  span whole_;
  std::list<view> views_;
  std::vector<patch> patches_;
  /// The two views that launches were last given, the latest first.
  std::array<buffer_id, 2> recent_{buffer_id::none, buffer_id::none};
};

} // namespace dcl::serve

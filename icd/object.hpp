// The objects behind the host program's handles. A handle is looked up and never followed, so a
// stale one, or one of the wrong kind, is an error and no crash. Any thread may call these.
#pragma once

#include <memory>

#include "icd/calls.hpp"

namespace dcl::icd {

/// It lives while the host program retains it, or another object or a command uses it.
class object {
public:
  object() = default;
  object(const object&) = delete;
  object& operator=(const object&) = delete;
  virtual ~object();

  /// Gives it a handle, and the host program one reference.
  static void publish(const std::shared_ptr<object>& made);
  /// Null if there is none.
  static std::shared_ptr<object> behind(const void* handle);
  static void retain(const std::shared_ptr<object>& kept);
  /// False if the host program has no reference left to give up.
  bool release();
  [[nodiscard]] cl_uint references() const;

protected:
  void* handle_ = nullptr;

private:
  cl_uint references_ = 0;
  std::shared_ptr<object> retained_;
};

template <typename Handle, cl_int Invalid>
struct object_with : object {
  using handle_type = Handle;
  static constexpr cl_int invalid = Invalid;
  [[nodiscard]] Handle handle() const { return static_cast<Handle>(handle_); }
};

template <typename Kind>
typename Kind::handle_type publish(const std::shared_ptr<Kind>& made) {
  object::publish(made);
  return made->handle();
}

template <typename Kind>
std::shared_ptr<Kind> find(typename Kind::handle_type handle, cl_int otherwise = Kind::invalid) {
  auto found = std::dynamic_pointer_cast<Kind>(object::behind(handle));
  require(found != nullptr, otherwise);
  return found;
}

template <typename Kind>
void retain(typename Kind::handle_type handle) {
  object::retain(find<Kind>(handle));
}

template <typename Kind>
void release(typename Kind::handle_type handle) {
  require(find<Kind>(handle)->release(), Kind::invalid);
}

} // namespace dcl::icd

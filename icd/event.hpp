// OpenCL's contexts and queues, and the events that stand for their commands.
#pragma once

#include <array>
#include <functional>
#include <set>

#include "icd/object.hpp"

namespace dcl::icd {

class rank_link;
struct event;

struct context final : object_with<cl_context, CL_INVALID_CONTEXT> {
  std::vector<cl_context_properties> properties;
};

struct queue final : object_with<cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
  std::shared_ptr<context> owner;
  cl_command_queue_properties properties = 0;

  // The scheduler's own. Both are of commands that have not been issued.
  /// What every later command waits for.
  event* gate = nullptr;
  /// The commands after it.
  std::set<event*> loose;
};

/// A command, or a user event. A command is *issued* when it has gone to the ranks, which take
/// commands in order. So those that depend on it may follow before it is complete.
struct event final : object_with<cl_event, CL_INVALID_EVENT> {
  struct callback {
    cl_int status;
    void(CL_CALLBACK* function)(cl_event, cl_int, void*);
    void* data;
  };
  struct dependent {
    event* waiting;
    /// Whether it named this event in its wait list, and so fails with it.
    bool is_listed;
  };

  std::shared_ptr<context> owner;
  /// Null for a user event, and for the driver's own errands.
  std::shared_ptr<queue> on;
  cl_command_type type = CL_COMMAND_USER;
  /// It may throw a refusal, which becomes the status. It may be empty.
  std::function<void(rank_link&)> work;
  /// Whether the host program is given its handle.
  bool is_visible = false;
  bool is_timed = false;

  // The scheduler's own, until the command has ended.
  cl_int status = CL_QUEUED;
  /// In nanoseconds: queued, submitted, started and ended.
  std::array<cl_ulong, 4> times{};
  bool is_issued = false;
  bool is_awaited = false;
  bool lacks_prerequisite = false;
  int prerequisites_left = 0;
  std::vector<dependent> dependents;
  std::vector<callback> callbacks;
  std::shared_ptr<event> kept_until_issued;
};

using event_list = std::vector<std::shared_ptr<event>>;

/// The arguments that every clEnqueue call has. Making one checks them.
class enqueueing {
public:
  enqueueing(cl_command_queue to, cl_uint count, const cl_event* waited_for, cl_event* returned);

  [[nodiscard]] const std::shared_ptr<context>& owner() const { return queue_->owner; }
  void add(cl_command_type type, std::function<void(rank_link&)> work, bool blocks = false) const;

private:
  std::shared_ptr<queue> queue_;
  event_list waited_for_;
  cl_event* returned_;
};

} // namespace dcl::icd

#include "icd/memory.hpp"

#include <bit>

#include "icd/cluster.hpp"

namespace dcl::icd {
namespace {

constexpr cl_mem_flags device_access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags takes_pointer = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags host_memory = takes_pointer | CL_MEM_ALLOC_HOST_PTR;

void check_flags(cl_mem_flags flags, cl_mem_flags allowed) {
  const auto has_several = [&](cl_mem_flags among) { return std::popcount(flags & among) > 1; };
  require((flags & ~allowed) == 0 && !has_several(device_access) && !has_several(host_access) &&
              ((flags & CL_MEM_USE_HOST_PTR) == 0 || !has_several(host_memory)),
          CL_INVALID_VALUE);
}

cl_mem create_buffer(cl_context owner, cl_mem_flags flags, std::size_t bytes, void* host) {
  const auto made = std::make_shared<memory>();
  made->owner = find<context>(owner);
  cluster& ranks = cluster::get();
  check_flags(flags, device_access | host_access | host_memory);
  require(bytes > 0 && bytes <= ranks.fact<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
          CL_INVALID_BUFFER_SIZE);
  require((host != nullptr) == ((flags & takes_pointer) != 0), CL_INVALID_HOST_PTR);
  made->flags = flags == 0 ? CL_MEM_READ_WRITE : flags;
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) made->lent = static_cast<std::byte*>(host);
  made->image = std::make_shared<host_image>(made->lent, bytes);

  // From here on, the destructor undoes these.
  const to_ranks::add_memory added{ranks.new_id<to_ranks::memory_id>(),
                                   static_cast<std::int64_t>(bytes)};
  ranks.commands.post([added](rank_link& link) { link.tell(added); });
  made->range = {added.id, 0, added.bytes};
  require((ranks.bytes_allocated += bytes) <= ranks.fact<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
          CL_MEM_OBJECT_ALLOCATION_FAILURE);
  if (host != nullptr) {
    const to_ranks::byte_box all = made->box_of(0, bytes);
    ranks.commands.call(
        [&](rank_link& link) { link.write(added.id, all, static_cast<std::byte*>(host), all); });
  }
  return publish(made);
}

/// A sub-buffer may give up what its parent allows, and otherwise inherits.
cl_mem_flags flags_of_part(cl_mem_flags asked, cl_mem_flags of_parent) {
  check_flags(asked, device_access | host_access);
  const auto chosen = [&](cl_mem_flags among, cl_mem_flags widest, cl_mem_flags narrowest) {
    const cl_mem_flags own = asked & among;
    const cl_mem_flags inherited = of_parent & among;
    require(own == 0 || own == inherited || own == narrowest || (inherited & ~widest) == 0,
            CL_INVALID_VALUE);
    return own != 0 ? own : inherited;
  };
  return chosen(device_access, CL_MEM_READ_WRITE, 0) |
         chosen(host_access, 0, CL_MEM_HOST_NO_ACCESS) | (of_parent & host_memory);
}

cl_mem create_sub_buffer(cl_mem whole, cl_mem_flags flags, cl_buffer_create_type how,
                         const void* described) {
  const std::shared_ptr<memory> parent = find<memory>(whole);
  require(!parent->parent, CL_INVALID_MEM_OBJECT);
  const auto made = std::make_shared<memory>();
  made->owner = parent->owner;
  made->parent = parent;
  made->image = parent->image;
  made->flags = flags_of_part(flags, parent->flags);
  require(how == CL_BUFFER_CREATE_TYPE_REGION && described != nullptr, CL_INVALID_VALUE);
  const auto [origin, bytes] = *static_cast<const cl_buffer_region*>(described);
  require(bytes > 0, CL_INVALID_BUFFER_SIZE);
  const to_ranks::byte_box box = parent->box_of(origin, bytes);
  require(origin % (cluster::get().fact<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8) == 0,
          CL_MISALIGNED_SUB_BUFFER_OFFSET);
  made->range = {parent->range.id, box.first, box.end()};
  if (parent->lent != nullptr) made->lent = parent->lent + origin;
  return publish(made);
}

info memory_info(cl_mem handle, cl_mem_info name) {
  const std::shared_ptr<memory> asked = find<memory>(handle);
  const std::lock_guard lock(asked->mutex);
  switch (name) {
    case CL_MEM_TYPE: return info::of<cl_mem_object_type>(CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS: return info::of<cl_mem_flags>(asked->flags);
    case CL_MEM_SIZE: return info::of<std::size_t>(asked->size());
    case CL_MEM_HOST_PTR: return info::of<void*>(asked->lent);
    case CL_MEM_MAP_COUNT: return info::of<cl_uint>(asked->mappings.size());
    case CL_MEM_REFERENCE_COUNT: return info::of<cl_uint>(asked->references());
    case CL_MEM_CONTEXT: return info::of<cl_context>(asked->owner->handle());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return info::of<cl_mem>(asked->parent ? asked->parent->handle() : nullptr);
    case CL_MEM_OFFSET: return info::of<std::size_t>(asked->range.first);
    default: throw refusal{CL_INVALID_VALUE};
  }
}

void add_destructor(cl_mem handle, void(CL_CALLBACK* function)(cl_mem, void*), void* data) {
  const std::shared_ptr<memory> of = find<memory>(handle);
  require(function != nullptr, CL_INVALID_VALUE);
  const std::lock_guard lock(of->mutex);
  of->destructors.emplace(of->destructors.begin(), function, data);
}

} // namespace

memory::~memory() {
  for (const destructor& next : destructors)
    cluster::get().commands.call_back([next, gone = handle()] { next.first(gone, next.second); });
  if (parent || range.id == to_ranks::memory_id::none) return;
  cluster::get().bytes_allocated -= size();
  code_of([released = to_ranks::release_memory{range.id}] {
    cluster::get().commands.post([released](rank_link& link) { link.tell(released); });
  });
}

to_ranks::byte_box memory::box_of(std::size_t offset, std::size_t bytes) const {
  require(bytes > 0 && offset <= size() && bytes <= size() - offset, CL_INVALID_VALUE);
  return {range.first + static_cast<std::int64_t>(offset),
          {static_cast<std::int64_t>(bytes), 1, 1}};
}

void memory::check_host_reads() const {
  require((flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0, CL_INVALID_OPERATION);
}

void memory::check_host_writes() const {
  require((flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0, CL_INVALID_OPERATION);
}

std::shared_ptr<memory> memory_for(const enqueueing& command, cl_mem handle) {
  std::shared_ptr<memory> found = find<memory>(handle);
  require(found->owner == command.owner(), CL_INVALID_CONTEXT);
  return found;
}

void add_memory_calls(cl_icd_dispatch& table) {
  table.clCreateBuffer = maker<create_buffer>;
  table.clCreateSubBuffer = maker<create_sub_buffer>;
  table.clRetainMemObject = action<retain<memory>>;
  table.clReleaseMemObject = action<release<memory>>;
  table.clGetMemObjectInfo = query<memory_info>;
  table.clSetMemObjectDestructorCallback = action<add_destructor>;
}

} // namespace dcl::icd

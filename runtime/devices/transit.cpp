#include "runtime/devices/transit.hpp"

#include <algorithm>

#include "runtime/devices/words.hpp"

namespace dcl {
namespace {

/// One work-item for each word of packed data. A row of the table is a block's first packed
/// element, its first element in the buffer, its length and its stride.
constexpr const char* packing_source = R"(
kernel void dcl_pack(global WORD* buffer, long shift, ulong4 by, global WORD* packed, long offset,
                 global const long4* table, int blocks, long words, int element_words, int gathers) {
  const long word = get_global_id(0);
  if (word >= words) return;
  const long element = word / element_words;
  int low = 0;
  for (int high = blocks; high - low > 1;) {
    const int middle = (low + high) / 2;
    if (table[middle].x <= element) low = middle; else high = middle;
  }
  const long4 block = table[low];
  const long within = element - block.x;
  global WORD* at = dcl_at(dcl_fold_of(buffer, by, 0), buffer - shift + word % element_words +
                           (block.y + within / block.z * block.w + within % block.z) * element_words);
  if (gathers) packed[offset + word] = *at; else *at = packed[offset + word];
})";

constexpr std::string_view out_of_device = "from device";
constexpr std::string_view into_device = "to device";

template <typename Copy>
void copy_runs(const device_buffer& buffer, const selection& elements, std::byte* packed,
               Copy copy) {
  for_each_run(elements.blocks(), [&](span run) {
    const std::size_t bytes = run.size() * buffer.element_bytes();
    check(copy(buffer.offset_of(run.begin), bytes, packed),
          "copying between the device and the host");
    packed += bytes;
  });
}

} // namespace

selection::selection(const region& elements)
    : blocks_(blocks_of(elements)), count_(elements.count()) {
  int64_t runs = 0;
  for (const block& part : blocks_) runs += part.runs;
  is_scattered_ = runs > 2 && count_ / runs < (1 << 18);
}

const cl::Buffer& selection::table(const device& on) {
  if (table_() != nullptr) return table_;
  std::vector<cl_long> rows;
  int64_t packed = 0;
  for (const block& part : blocks_) {
    rows.insert(rows.end(), {packed, part.begin, part.length, part.stride});
    packed += part.count();
  }
  table_ = on.allocate(rows.size() * sizeof(cl_long), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                       rows.data());
  return table_;
}

void transit::reserve(std::size_t bytes) {
  if (bytes <= capacity_) return;
  device_.finish();
  pinned_.reset();
  scratch_ = cl::Buffer();
  pageable_ = {};
  capacity_ = std::max({bytes, capacity_ + capacity_ / 4, std::size_t{1} << 16});
  constexpr int64_t most_pinned = int64_t{1} << 32;
  if (device_.info().works_in_host_memory ||
      static_cast<int64_t>(capacity_) > std::min(most_pinned, device_.info().largest_allocation)) {
    pageable_.resize(capacity_);
    data_ = pageable_.data();
    return;
  }
  data_ = pinned_.emplace(device_, capacity_).data();
}

const cl::Buffer& transit::scratch() {
  if (scratch_() == nullptr) scratch_ = device_.allocate(capacity_);
  return scratch_;
}

void transit::run_packing(const device_buffer& buffer, selection& elements, std::size_t offset,
                          bool gathers) {
  if (buffer.in_host_memory() || !elements.is_scattered()) return;
  const scalar word_type = word_for(buffer.element_bytes());
  const std::size_t word = bytes_of(word_type);
  cl::Kernel& packing = packing_kernels_[{word, buffer.folded().has_value()}];
  if (packing() == nullptr) {
    const std::string options =
        "-DWORD=" + std::string(name_of(word_type)) + fold_options(buffer.folded() ? 1 : 0, true);
    packing = device_.kernel(
        {"the packing kernel", fold_functions("dcl_") + packing_source, options, {}}, "dcl_pack");
  }
  const std::size_t words = elements.count() * buffer.element_bytes() / word;
  set_arguments(packing, buffer.memory(), cl_long{buffer.shift() / static_cast<int64_t>(word)},
                buffer.folded().value_or(fold()).argument(), scratch(),
                static_cast<cl_long>(offset / word), elements.table(device_),
                static_cast<cl_int>(elements.blocks().size()), static_cast<cl_long>(words),
                static_cast<cl_int>(buffer.element_bytes() / word), cl_int{gathers ? 1 : 0});
  constexpr std::size_t group = 64;
  check(device_.run(packing, {(words + group - 1) / group * group}, {group}), "packing a region");
}

void transit::gather(const device_buffer& from, selection& elements, std::size_t offset) {
  run_packing(from, elements, offset, true);
}

void transit::scatter(const device_buffer& to, selection& elements, std::size_t offset) {
  run_packing(to, elements, offset, false);
}

void transit::copy_down(std::byte* to, const device_buffer& from, const selection& elements,
                        std::size_t offset, lane on) {
  const std::size_t all_bytes = elements.count() * from.element_bytes();
  if (const auto& view = from.in_host_memory()) {
    return device_.trace.copy_on_host(out_of_device, static_cast<double>(all_bytes),
                                      [&] { pack(*view, elements.blocks(), to); });
  }
  const auto read = [&](const cl::Buffer& memory, std::size_t at, std::size_t bytes,
                        std::byte* host) {
    return device_.trace.queue(track::copies, out_of_device, static_cast<double>(bytes), nullptr,
                               [&](cl::Event* event) {
                                 return device_.queue(on).enqueueReadBuffer(
                                     memory, CL_FALSE, at, bytes, host, nullptr, event);
                               });
  };
  if (elements.is_scattered())
    return check(read(scratch(), offset, all_bytes, to), "copying from the device");
  copy_runs(from, elements, to, [&](std::size_t at, std::size_t bytes, std::byte* host) {
    return read(from.memory(), at, bytes, host);
  });
}

void transit::download(const device_buffer& from, const selection& elements, std::size_t offset,
                       lane on) {
  copy_down(data_ + offset, from, elements, offset, on);
}

void transit::upload(const device_buffer& to, const selection& elements, std::size_t offset,
                     lane on) {
  const std::size_t all_bytes = elements.count() * to.element_bytes();
  if (const auto& view = to.in_host_memory()) {
    return device_.trace.copy_on_host(into_device, static_cast<double>(all_bytes),
                                      [&] { unpack(data_ + offset, elements.blocks(), *view); });
  }
  const auto write = [&](const cl::Buffer& memory, std::size_t at, std::size_t bytes,
                         std::byte* host) {
    return device_.trace.queue(track::copies, into_device, static_cast<double>(bytes), nullptr,
                               [&](cl::Event* event) {
                                 return device_.queue(on).enqueueWriteBuffer(
                                     memory, CL_FALSE, at, bytes, host, nullptr, event);
                               });
  };
  if (elements.is_scattered())
    return check(write(scratch(), offset, all_bytes, data_ + offset), "copying to the device");
  copy_runs(to, elements, data_ + offset, [&](std::size_t at, std::size_t bytes, std::byte* host) {
    return write(to.memory(), at, bytes, host);
  });
}

void transit::read_into(std::byte* to, const device_buffer& from, selection& elements) {
  if (from.in_host_memory()) {
    device_.finish();
  } else if (elements.is_scattered()) {
    reserve(elements.count() * from.element_bytes());
  }
  gather(from, elements, 0);
  copy_down(to, from, elements, 0, lane::main);
  device_.finish();
}

std::byte* transit::read(const device_buffer& from, selection& elements) {
  reserve(elements.count() * from.element_bytes());
  read_into(data_, from, elements);
  return data_;
}

void transit::write(const device_buffer& to, selection& elements) {
  if (to.in_host_memory()) device_.finish();
  upload(to, elements, 0, lane::main);
  scatter(to, elements, 0);
  device_.finish();
}

} // namespace dcl

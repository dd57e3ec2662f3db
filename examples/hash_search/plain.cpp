// The hash search on one device, without dcl.
#include "examples/support/plain.hpp"

#include <algorithm>

int main(int argc, char** argv) {
  return plain::run(argc, argv, "hash_search", [](plain::host& host) {
    const int count = host.integer("count", host.input_extent("digests", 0));
    const std::int64_t batch = host.integer("batch", 1 << 19);
    const int batches = host.integer("batches", 20);

    host.build_kernels();
    const plain::kernel try_keys = host.find_kernel("try_keys");
    const plain::buffer digests = host.allocate<std::uint32_t>({count, 5});
    const plain::buffer keys = host.allocate<std::int64_t>({count});

    host.start();
    host.load(digests, "digests");
    std::vector<std::int64_t> found(count, -1);
    host.write(keys, found.data());
    std::int64_t tried = 0;
    while (tried < batch * batches && std::ranges::count(found, -1) > 0) {
      host.launch(try_keys, {digests, keys, count, tried}, {batch}, {128});
      host.read(keys, found.data());
      tried += batch;
    }
    host.store(keys, "keys");
    host.store_value(tried, "tried");
  });
}

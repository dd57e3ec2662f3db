// Address slices against brute force. DCL_SLICED_KERNELS=5000 makes it a long test.
#include <catch2/catch.hpp>
#include <cmath>
#include <numeric>

#include "compiler/address_slices/address_slices.hpp"
#include "compiler/edits/kernel_source.hpp"
#include "runtime/planning/slices/item_walk.hpp"
#include "runtime/planning/slices/part_walk.hpp"
#include "tests/compiler/random_addresses.hpp"
#include "tests/runtime/members.hpp"

using namespace dcl;

namespace {

using element_sets = std::array<std::set<int64_t>, 2>;
using random_addresses::word;
using interpreter =
    std::function<slices::walk_result(const slices::walk_request&, const group_box&)>;

slices::walk_result walk_cells(const slices::walk_request& asked, const group_box& groups) {
  return slices::slice_walk(asked).over(groups);
}

/// The slice of a kernel's first parameter. Its last two are `uint`s, and its second may be
/// indices.
class sliced_kernel {
public:
  explicit sliced_kernel(const std::string& text, const std::string& options = "")
      : program_(slice_of(text, options)) {}

  int64_t real_slack = 0;

  [[nodiscard]] slices::walk_result walk(const geometry& sizes, const group_box& groups,
                                         std::array<word, 2> arguments, int64_t elements,
                                         const std::vector<word>* indices = nullptr,
                                         int64_t most_work = 1 << 20,
                                         const interpreter& follow = walk_cells) const {
    const slices::slice_launch launch = launch_of(sizes, arguments);
    slices::walk_request asked{program_, launch, {true, true}, sizeof(float), elements};
    asked.indices.resize(places_.size());
    asked.indices[1].emplace();
    if (indices != nullptr) asked.indices[1]->bytes = std::as_bytes(std::span(*indices));
    asked.has_indices = indices != nullptr;
    asked.most_work = most_work;
    asked.longest_visit = 4096;
    return follow(asked, groups);
  }

  [[nodiscard]] std::vector<int64_t> inputs(std::array<word, 2> arguments) const {
    std::vector<int64_t> key;
    program_.append_inputs(key, launch_of({}, arguments));
    return key;
  }

private:
  static address_slice slice_of(const std::string& text, const std::string& options) {
    const edits::kernel_source source = edits::read_again("k.cl", text, "");
    return address_slices::slices_of(accesses::source_ir(source.plain), "k",
                                     source.signatures.kernels.at(0).description, options)
        .at(0)
        .value();
  }

  [[nodiscard]] slices::slice_launch launch_of(const geometry& sizes,
                                               const std::array<word, 2>& arguments) const {
    return {sizes,
            std::as_bytes(std::span(arguments)),
            places_,
            {1LL << 50, 2LL << 50, 3LL << 50, 4LL << 50, 0, 0},
            real_slack};
  }

  slices::slice_program program_;
  std::vector<span> places_{{}, {}, {}, {}, {0, 4}, {4, 8}};
};

sliced_kernel with_body(const std::string& body, const std::string& options = "") {
  return sliced_kernel(
      "kernel void k(global float* a, global const uint* indices, global const float* data,\n"
      "              global float* sink, uint p, uint q) {\nconst int i = get_global_id(0);\n" +
          body + "}",
      options);
}

element_sets by_brute_force(const random_addresses::statement& kernel, const geometry& sizes,
                            const group_box& groups, std::array<word, 2> arguments,
                            const std::vector<word>& indices, int64_t count) {
  element_sets touched;
  for (int64_t y = groups.along[1].begin * sizes.local[1]; y < groups.along[1].end * sizes.local[1];
       ++y) {
    for (int64_t x = groups.along[0].begin * sizes.local[0];
         x < groups.along[0].end * sizes.local[0]; ++x) {
      random_addresses::item at{sizes, {x, y, 0}, arguments, indices, touched};
      kernel.run(at);
    }
  }
  for (std::set<int64_t>& some : touched)
    std::erase_if(some, [&](int64_t at) { return at < 0 || at >= count; });
  return touched;
}

constexpr geometry million{.global = {1 << 20, 1, 1}, .local = {64, 1, 1}, .has_local = true};
constexpr geometry four_groups{.global = {256, 1, 1}, .local = {64, 1, 1}, .has_local = true};

/// Those of the second group. Empty if they are not known.
std::optional<std::set<int64_t>> inspected_stores(const sliced_kernel& sliced,
                                                  const std::vector<word>& indices,
                                                  std::array<word, 2> arguments = {}) {
  slices::walk_result found = sliced.walk(four_groups, {{span{1, 2}, span{0, 1}, span{0, 1}}},
                                          arguments, 1 << 20, &indices, 1 << 24, slices::walk_part);
  if (found.accesses[1].known != slices::knowledge::exact) return std::nullopt;
  return members(found.accesses[1].united.finish());
}

template <typename Address>
std::set<int64_t> of_second_group(Address address) {
  std::set<int64_t> all;
  for (int i = 64; i < 128; ++i) all.insert(static_cast<int64_t>(address(i)));
  return all;
}

std::vector<word> scattered_indices() {
  std::vector<word> indices(256);
  for (word i = 0; i < indices.size(); ++i) indices[i] = i * i * 7 % 1009;
  return indices;
}

} // namespace

TEST_CASE("a slice names what brute force touches, and no more unless it has guessed at data") {
  const char* const wanted = std::getenv("DCL_SLICED_KERNELS");
  const int kernels = wanted != nullptr ? std::stoi(wanted) : 150;
  constexpr int64_t count = 3000;
  int known = 0;
  int inexact = 0;
  for (int seed = 0; seed < kernels; ++seed) {
    random_addresses::kernel_writer writer(seed);
    const random_addresses::statement kernel = writer.kernel();
    CAPTURE(seed, kernel.text);
    const sliced_kernel sliced(kernel.text);

    dice random(seed);
    const auto up_to = [&](int64_t most) { return random.between(1, most); };
    const triple local{up_to(8), up_to(2), 1};
    const geometry sizes{
        2, {local[0] * up_to(12), local[1] * up_to(3), 1}, local, {up_to(3) - 1, 0, 0}, true};
    const std::array arguments{static_cast<word>(up_to(9)), static_cast<word>(up_to(200))};
    std::vector<word> indices(64);
    for (word& index : indices) index = random.between(0, 499);
    group_box part = group_box::whole(sizes);
    part.along[0].end = up_to(sizes.groups(0));
    part.along[0].begin = up_to(part.along[0].end) - 1;
    part.along[1].begin = up_to(sizes.groups(1)) - 1;

    const element_sets touched = by_brute_force(kernel, sizes, part, arguments, indices, count);
    const slices::walk_result regular =
        sliced.walk(sizes, group_box::whole(sizes), arguments, count);
    slices::walk_result inspected = sliced.walk(sizes, part, arguments, count, &indices);
    slices::walk_result by_items =
        sliced.walk(sizes, part, arguments, count, &indices, 1 << 26, slices::walk_items);
    for (const int stores : {0, 1}) {
      const auto judge = [&](slices::knowledge how, const regions::region& elements) {
        if (how != slices::knowledge::exact) return;
        const std::set<int64_t> named = members(elements.clipped({0, count}));
        CAPTURE(stores);
        // A load of what the work-item has just stored needs nothing, and may be left out.
        std::set<int64_t> needed = touched.at(stores);
        if (stores == 0) std::erase_if(needed, [&](int64_t at) { return touched[1].contains(at); });
        REQUIRE(std::ranges::includes(named, needed));
        ++known;
        // A branch on an index is guessed at too.
        if (writer.has_data_branch || kernel.text.find("indices[") != std::string::npos) return;
        inexact += std::ranges::includes(touched.at(stores), named) ? 0 : 1;
      };
      judge(regular.accesses.at(stores).known,
            regular.accesses.at(stores).by_item.elements_of(sizes, part));
      judge(inspected.accesses.at(stores).known, inspected.accesses.at(stores).united.finish());
      judge(by_items.accesses.at(stores).known, by_items.accesses.at(stores).united.finish());
    }
  }
  CHECK(known > kernels * 9 / 2);
  CHECK(inexact == 0);
}

TEST_CASE("long loops and large launches take a slice little work") {
  constexpr int64_t little = 2000;
  const auto stores_of = [&](const std::string& body, std::array<word, 2> arguments) {
    const slices::walk_result found = with_body(body).walk(million, group_box::whole(million),
                                                           arguments, 1LL << 50, nullptr, little);
    REQUIRE(found.accesses[1].known == slices::knowledge::exact);
    return found.accesses[1].by_item.elements_of(million, {{span{1, 3}, span{0, 1}, span{0, 1}}});
  };
  const regions::region items(span{64, 192});
  CHECK(stores_of("for (long at = i; at < (long)p * q; at += get_global_size(0)) a[at] = 0;",
                  {1 << 20, 1000000}) == items.repeated(1 << 20, 1000000));
  CHECK(stores_of("for (uint y = 0; y < p; ++y) for (uint x = 0; x < q; ++x) a[(i * 20000L + y) * "
                  "4096 + x] = 0;",
                  {10000, 3000}) ==
        product(product(items, span{0, 10000}, 20000), span{0, 3000}, 4096));
  // One item for each cell of a box whose rows are 101 long, into a box whose rows are 103.
  CHECK(stores_of("int t = get_group_id(0) * get_local_size(0) + get_local_id(0);\n"
                  "a[t / p * (p + 2) + t % p + 1] = 0;",
                  {101, 0}) == (regions::region(span{65, 102}) | span{104, 195}));
}

TEST_CASE("a loop that only data ends is followed to a fixed point") {
  const auto known_of = [](const std::string& body) {
    const slices::walk_result found =
        with_body(body).walk(million, group_box::whole(million), {}, 1 << 30, nullptr, 2000);
    CHECK(!found.is_out_of_work);
    return found.accesses[1].known;
  };
  CHECK(known_of("for (int k = 0; data[k] > 0; ++k) a[i] += k;") == slices::knowledge::exact);
  CHECK(known_of("for (int k = 0; data[k] > 0; ++k) a[i + k] = 0;") == slices::knowledge::none);
  CHECK(known_of("for (uint k = 0; k < indices[i]; ++k) a[i + k] = 0;") ==
        slices::knowledge::needs_indices);
  CHECK(known_of("a[(int)data[i]] = 0;") == slices::knowledge::none);
}

TEST_CASE("a slice depends on only what it uses of the arguments") {
  const sliced_kernel swapping = with_body("a[p % 2 * 1000 + i] = q;");
  CHECK(swapping.inputs({3, 0}) == swapping.inputs({7, 1}));
  CHECK(swapping.inputs({3, 0}) != swapping.inputs({4, 0}));
}

TEST_CASE("addresses with no pattern take a few steps for each item") {
  const sliced_kernel sliced = with_body(
      "for (uint k = i; k < p; k += get_global_size(0)) a[(k + indices[k] % 4) % p] = 0;");
  constexpr word count = 1 << 16;
  std::vector<word> indices(count);
  std::set<int64_t> expected;
  for (word k = 0; k < count; ++k) {
    indices[k] = k * k / 7;
    expected.insert((k + indices[k] % 4) % count);
  }
  slices::walk_result found = sliced.walk(four_groups, group_box::whole(four_groups), {count, 0},
                                          count, &indices, 32L * count, slices::walk_part);
  REQUIRE(found.accesses[1].known == slices::knowledge::exact);
  CHECK(members(found.accesses[1].united.finish()) == expected);
}

TEST_CASE("a branch on a buffer that gives indices anyway is followed") {
  const std::vector<word> indices = scattered_indices();
  CHECK(inspected_stores(with_body("a[indices[i]] = 0; if (indices[i + 1] > 5000) a[2000] = 0;"),
                         indices) == of_second_group([&](int i) { return indices[i]; }));
}

TEST_CASE("reals that come from ids and arguments are followed") {
  const auto stores_of = [](const std::string& index) {
    return inspected_stores(with_body("a[" + index + "] = 0;"), {}, {3, 0});
  };
  CHECK(stores_of("(int)sqrt(100.0f * i)") ==
        of_second_group([](int i) { return std::sqrt(100.0 * i); }));
  CHECK(stores_of("(uint)(i * 10.0 / p)") == of_second_group([](int i) { return i * 10 / 3; }));
  CHECK(stores_of("(int)ceil(i * 2.25f)") ==
        of_second_group([](int i) { return (i * 9 + 3) / 4; }));
  CHECK(stores_of("500 + convert_int_rtn(i * -2.25f)") ==
        of_second_group([](int i) { return 500 - (i * 9 + 3) / 4; }));
  CHECK(stores_of("(int)round(i * 2.5f)") ==
        of_second_group([](int i) { return (i * 5 + 1) / 2; }));
  CHECK(stores_of("convert_int_rte(i * 2.5f)") ==
        of_second_group([](int i) { return i * 5 / 2 + (i % 4 == 3 ? 1 : 0); }));
  CHECK(stores_of("(int)fmax(fabs(100.0f - i), 4.0f)") ==
        of_second_group([](int i) { return std::max(std::abs(100 - i), 4); }));
  CHECK(stores_of("(int)(i * 0.5f >= 40 ? i * 3.0f : 1.0f)") ==
        of_second_group([](int i) { return i >= 80 ? 3 * i : 1; }));
  CHECK(!stores_of("(int)sqrt(-1.0f * i)"));
  CHECK(!stores_of("(uchar)(i * 9.0f)"));
  CHECK(!stores_of("(int)native_sqrt(100.0f * i)"));
  CHECK(!stores_of("(as_int(i * 2.0f) + (int)(i * 2.0f)) & 1023"));
  CHECK(!inspected_stores(with_body("a[(int)(i * 2.5f)] = 0;", "-cl-fast-relaxed-math"), {}));
}

TEST_CASE("an index that rounding could change has both its values") {
  // Fused, this is a little over 0. With the product rounded, it is 0.
  const auto found = inspected_stores(with_body("a[(int)ceil(p * 0.1f - 1.0f)] = 0;"), {}, {10, 0});
  CHECK(found == std::set<int64_t>{0, 1});
  sliced_kernel root = with_body("a[(int)sqrt((float)p)] = 0;");
  CHECK(inspected_stores(root, {}, {49, 0}) == std::set<int64_t>{7});
  root.real_slack = 6;
  CHECK(inspected_stores(root, {}, {49, 0}) == std::set<int64_t>{6, 7});
  CHECK(inspected_stores(root, {}, {50, 0}) == std::set<int64_t>{7});
}

TEST_CASE("a real that only chooses a branch does not tell launches apart") {
  const sliced_kernel disc = with_body("if (sqrt((float)i) < p * 0.5f) a[i] = 0;");
  CHECK(disc.inputs({3, 0}) == disc.inputs({7, 0}));
}

TEST_CASE("an index is followed through local memory unless the order of items could change it") {
  const std::vector<word> indices = scattered_indices();
  const auto stores_of = [&](const std::string& body) {
    return inspected_stores(with_body("local uint s[64]; const int t = get_local_id(0);\n"
                                      "s[t] = indices[i];" +
                                      body),
                            indices);
  };
  CHECK(stores_of("barrier(1); a[s[63 - t] + t] = 0;") ==
        of_second_group([&](int i) { return indices[191 - i] + i - 64; }));
  CHECK(stores_of("a[s[t]] = 0;") == of_second_group([&](int i) { return indices[i]; }));
  CHECK(stores_of("for (int d = 1; d < get_local_size(0); d *= 2) {"
                  "barrier(1); const uint left = t >= d ? s[t - d] : 0; barrier(1); s[t] += left; "
                  "} a[s[t]] = 0;") ==
        of_second_group([&](int i) { return std::accumulate(&indices[64], &indices[i + 1], 0U); }));
  CHECK(stores_of("barrier(1); a[((local uchar*)s)[t]] = 0;") ==
        of_second_group([&](int i) { return indices[64 + (i - 64) / 4] >> i % 4 * 8 & 255; }));
  CHECK(!stores_of("a[s[63 - t]] = 0;"));
  CHECK(!stores_of("barrier(1); a[s[63 - t]] = 0; s[t] = 1;"));
  CHECK(!stores_of("barrier(1); s[0] = t; barrier(1); a[s[0]] = 0;"));
  CHECK(!stores_of("if (data[i] > 0) s[t] = 2000; barrier(1); a[s[63 - t]] = 0;"));
  CHECK(!stores_of("barrier(1); s[(int)data[i]] = 0; barrier(1); a[s[t]] = 0;"));
  CHECK(!stores_of("barrier(1); atomic_inc(&s[0]); barrier(1); a[s[t]] = 0;"));
}

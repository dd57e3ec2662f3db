// Which text of a CUDA kernel a device is given.
#include <catch2/catch.hpp>

#include "core/guarded_kernels.hpp"
#include "core/native_kernels.hpp"
#include "runtime/execution/device/device_context.hpp"
#include "runtime/execution/kernels/kernel_set.hpp"

using namespace dcl;

namespace {

class idle_stream : public backend::stream {
  void launch(backend::kernel&, const backend::grid&, backend::event_ptr*) override {}
  void fill(backend::memory&, std::size_t, std::size_t, std::span<const std::byte>) override {}
  void copy(backend::memory&, std::size_t, const backend::memory&, std::size_t,
            std::size_t) override {}
  void upload(backend::memory&, std::size_t, std::span<const std::byte>,
              backend::event_ptr*) override {}
  void download(std::span<std::byte>, const backend::memory&, std::size_t,
                backend::event_ptr*) override {}
  backend::event_ptr record() override { return nullptr; }
  void wait_for(const backend::event&) override {}
  void flush() override {}
  void synchronize() override {}
};

struct named_kernel : backend::kernel {
  properties facts;

  [[nodiscard]] const properties& about() const override { return facts; }
  void set_value(std::size_t, std::span<const std::byte>) override {}
  void set_memory(std::size_t, const backend::memory*) override {}
  void set_local_bytes(std::size_t, std::size_t) override {}
};

/// Each kernel that it loads is named after its text. One in PTX takes groups of up to 256.
class naming_device : public backend::device {
  std::unique_ptr<backend::stream> make_stream(backend::stream_options) override {
    return std::make_unique<idle_stream>();
  }
  backend::memory_ptr allocate(std::size_t, const void*) override { return nullptr; }
  backend::memory_ptr wrap_host_memory(std::span<std::byte>) override { return nullptr; }
  std::shared_ptr<std::byte> allocate_pinned(std::size_t) override { return nullptr; }
  void build(const source_description&) override {}

  backend::kernel_ptr load(const backend::kernel_image& image) override {
    const auto* ptx = std::get_if<backend::ptx_kernel>(&image);
    const std::string text =
        ptx != nullptr ? ptx->text : std::get<backend::source_kernel>(image).source.text;
    if (text == "too new") throw input_error("the driver is too old");
    const bool is_whole =
        ptx != nullptr
            ? text == "whole PTX"
            : std::get<backend::source_kernel>(image).source.options.ends_with(uncut_macro);
    auto made = std::make_unique<named_kernel>();
    made->facts = {text, is_whole ? 2U : 5U, ptx != nullptr ? 256 : 1024};
    return made;
  }
};

/// A kernel with two pointers, of which its PTX traces the first.
struct loaded_set {
  explicit loaded_set(const native_kernel& native, bool runs_ptx = true)
      : on(device_that(runs_ptx)),
        forms(on, {"k.cu", "translation", "", {}, {}, "guarded translation"}, described(native), {},
              known) {}

  static backend::device_info device_that(bool runs_ptx) {
    backend::device_info info;
    info.open = [](const backend::device_info&) { return std::make_shared<naming_device>(); };
    info.can.runs_ptx = runs_ptx;
    return info;
  }

  static kernel_description described(const native_kernel& native) {
    kernel_description made;
    made.name = "k";
    made.parameters.resize(2, {"p", passing::global_pointer, scalar_type(scalar::f32)});
    made.variants = std::make_shared<kernel_variants>();
    made.native = std::make_shared<native_kernel>(native);
    return made;
  }

  std::string text_for(const kernels::kernel_set::demands& asked, std::int64_t group = 64) {
    geometry sizes;
    sizes.global = {4096, 1, 1};
    sizes.local = {group, 1, 1};
    sizes.has_local = true;
    return forms.for_launch(sizes, asked).built().about().name;
  }

  [[nodiscard]] std::string why() const { return forms.forms_used().back().why; }

  timings::history known;
  device::device_context on;
  kernels::kernel_set forms;
};

native_kernel usual_kernel() { return {"k", "whole PTX", "PTX" + native_mark::folds(2), 1}; }

kernels::kernel_set::demands guarding(std::size_t pointer) {
  return {false, {0, false, guard_option(pointer, 4, guard_kind::span, guard_kind::none)}};
}

} // namespace

TEST_CASE("a device that runs PTX gets it for whole launches, parts, folds and guards") {
  loaded_set set(usual_kernel());
  CHECK(set.text_for({true}) == "whole PTX");
  CHECK(set.text_for({false}) == "PTX");
  CHECK_THAT(set.text_for(guarding(0)), Catch::Contains("dcl__fold1"));
  CHECK(set.why() == "it runs as its own PTX");
  CHECK_THAT(set.text_for({false, {1, false, ""}}), Catch::Contains("dcl__fold1"));
  CHECK(set.why() == "it runs as its own PTX, and its buffers are stored compactly");
  CHECK(loaded_set(usual_kernel(), false).text_for({true}) == "translation");
}

TEST_CASE("the translation serves a pointer that the PTX does not trace, and a wrapper") {
  loaded_set set(usual_kernel());
  CHECK(set.text_for({false, {2, false, ""}}) == "translation");
  CHECK(set.text_for(guarding(1)) == "guarded translation");
  CHECK_THAT(set.why(), Catch::StartsWith("it is translated"));
  CHECK(set.text_for({false}) == "PTX");
  CHECK(set.forms.wrapped(set.forms.as_written(false), {})->built().about().name == "translation");
}

TEST_CASE("the translation takes over from PTX that the driver refuses, or that lacks room") {
  loaded_set refused({"k", "too new", "too new"});
  CHECK(refused.text_for({true}) == "translation");
  CHECK(refused.why() == "it is translated, as the driver refuses its own PTX");
  loaded_set cramped(usual_kernel());
  CHECK(cramped.text_for({false}, 512) == "translation");
  CHECK_THAT(cramped.why(), Catch::Contains("too many registers"));
}

TEST_CASE("a kernel with no translation never gets the text that stands for one") {
  native_kernel native = usual_kernel();
  native.untranslated = "'mma' at k.cu:3";
  loaded_set set(native);
  CHECK(set.text_for({false}, 512) == "PTX");
  CHECK(set.forms.wrapped(set.forms.as_written(false), {}) == nullptr);
  CHECK_THROWS_AS(set.text_for(guarding(1)), input_error);
  CHECK_THROWS_WITH(loaded_set(native, false).text_for({true}),
                    Catch::Contains("'k' uses 'mma' at k.cu:3, which needs the CUDA back end"));
  native.whole_text = "too new";
  CHECK_THROWS_WITH(loaded_set(native).text_for({true}), "the driver is too old");
}

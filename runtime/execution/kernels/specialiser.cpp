#include "runtime/execution/kernels/specialiser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/scalars.hpp"

namespace dcl::kernels {
namespace {

constexpr int launches_watched = 8;
constexpr int launches_tried = 24;
constexpr double least_gain = 1.03;

/// In pairs, so that two kinds of launch that alternate meet both forms.
bool is_special_turn(int launch) { return launch / 2 % 2 == 1; }

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

} // namespace

specialiser::specialiser(device::device_context& on, kernel_set& forms, device_kernel& general)
    : device_(on), forms_(forms), general_(general) {
  const std::vector<kernel_parameter>& parameters = forms.described().parameters;
  const std::vector<span> places = argument_spans_of(forms.described());
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    const type& of = parameters[p].of;
    if (parameters[p].passed == passing::value && of.fields.empty() && of.lanes == 1 &&
        !is_real(of.component))
      steady_.push_back({p, places[p]});
  }
  if (!forms.described().variants || steady_.empty()) {
    phase_ = phase::dropped;
  } else if (const std::string why = obstacle(); !why.empty()) {
    conclude(phase::dropped, "it is not specialised, as " + why);
  }
}

std::string specialiser::obstacle() const {
  if (forms_.described().is_native_only()) return "it runs only as its own PTX";
  // With a constant, the driver may fold a product that it would have fused.
  if (forms_.described().variants->rounds && !forms_.chooser().rules().relaxes_bits)
    return "its arithmetic on reals could round differently, which takes --relax-bits";
  // OpenCL leaves open what calling such a kernel does.
  return general_.has_local_variables() ? "it declares local memory" : "";
}

bool specialiser::is_as_first(const candidate& one, const std::vector<std::byte>& given) const {
  return std::memcmp(&first_[one.bytes.begin], &given[one.bytes.begin], one.bytes.size()) == 0;
}

void specialiser::conclude(phase reached, const std::string& why) {
  phase_ = reached;
  forms_.note({general_.form(), why, reached == phase::kept ? constants_ : ""});
}

void specialiser::build(const geometry& sizes) {
  if (steady_.empty())
    return conclude(phase::dropped, "it is not specialised, as its integer arguments all change");
  backend::wrapping wanted;
  for (const auto& [parameter, bytes] : steady_) {
    const kernel_parameter& taking = forms_.described().parameters[parameter];
    const scalar held = taking.of.component == scalar::u64 ? scalar::i64 : taking.of.component;
    const int64_t value = decode(held, &first_[bytes.begin]).as_integer().value();
    wanted.constants[parameter] = value;
    constants_ += fmt::format("{}{}={}", constants_.empty() ? "" : ", ", taking.name, value);
  }
  special_ = forms_.wrapped(general_, wanted);
  if (!special_ || !special_->has_room_for(sizes))
    return conclude(phase::dropped, "it is not specialised, as the driver refuses that");
  phase_ = phase::trying;
  launches_ = 0;
}

/// Takes in the last turn's time. Returns whether this launch gets the special form.
bool specialiser::takes_turn() {
  device_.finish();
  const auto found = device_.totals().find(forms_.described().name);
  const trace::kernel_total now =
      found != device_.totals().end() ? found->second : trace::kernel_total{};
  if (launches_ > 0 && now.items > before_.items) {
    seconds_.at(is_special_turn(launches_ - 1) ? 1 : 0)
        .push_back((now.seconds - before_.seconds) / (now.items - before_.items));
  }
  before_ = now;
  const bool goes_on = launches_ < launches_tried || seconds_[0].empty() || seconds_[1].empty();
  device_.time_every_launch(goes_on);
  if (goes_on) return is_special_turn(launches_++);

  const double gain = median_of(seconds_[0]) / median_of(seconds_[1]);
  gain >= least_gain
      ? conclude(phase::kept, fmt::format("specialised, it is {:.2f} times as fast", gain))
      : conclude(phase::dropped, "it is not specialised, as that is no faster");
  return phase_ == phase::kept;
}

device_kernel& specialiser::choose(const geometry& sizes, const std::vector<std::byte>& arguments) {
  if (phase_ == phase::dropped) return general_;
  const auto has_changed = [&](const candidate& one) { return !is_as_first(one, arguments); };
  if (phase_ == phase::watching) {
    if (launches_ == 0) first_ = arguments;
    std::erase_if(steady_, has_changed);
    if (++launches_ == launches_watched) build(sizes);
    return general_;
  }
  const bool fits = std::ranges::none_of(steady_, has_changed) && special_->has_room_for(sizes);
  if (phase_ == phase::trying && !fits) {
    device_.time_every_launch(false);
    conclude(phase::dropped, "it is not specialised, as its arguments do not stay the same");
  }
  return fits && (phase_ == phase::kept || takes_turn()) ? *special_ : general_;
}

} // namespace dcl::kernels

// Values as bytes, between processes of one build of dcl on one kind of machine.
//
// cereal walks the standard containers. It needs no compiled library, which the driver of
// `dcl exec` would bring into its host program.
#pragma once

#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/tuple.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <cstring>
#include <string_view>

#include "core/errors.hpp"

namespace dcl {

/// A structure that is not trivially copyable lists its members, here or in an overload.
template <typename Structure>
auto members_of(Structure& whole) -> decltype(whole.members()) {
  return whole.members();
}

namespace archive {

/// cereal's own archives need a stream, which takes longer to make than a launch does to save.
struct writer : cereal::OutputArchive<writer> {
  explicit writer(std::string& to) : OutputArchive(this), bytes(to) {}
  void pass(const void* from, std::size_t size) {
    bytes.append(static_cast<const char*>(from), size);
  }
  std::string& bytes;
};

struct reader : cereal::InputArchive<reader> {
  explicit reader(std::string_view& from) : InputArchive(this), bytes(from) {}
  void pass(void* to, std::size_t size) {
    ensure(bytes.size() >= size, "a message is whole");
    bytes.remove_prefix(bytes.copy(static_cast<char*>(to), size));
  }
  std::string_view& bytes;
};

template <typename Value, template <typename...> typename... Templates>
constexpr bool is_a = (is_a<Value, Templates> || ...);
template <typename Value, template <typename...> typename Template>
constexpr bool is_a<Value, Template> = false;
template <template <typename...> typename Template, typename... Parts>
constexpr bool is_a<Template<Parts...>, Template> = true;

template <typename Value>
concept plain = std::is_trivially_copyable_v<Value> && !
std::is_enum_v<Value> && !std::is_array_v<Value> && !std::is_same_v<Value, std::monostate> &&
    !is_a<Value, std::optional, std::variant, std::pair, std::tuple, cereal::NameValuePair,
          cereal::SizeTag, cereal::BinaryData, cereal::MapItem, cereal::memory_detail::PtrWrapper>;

template <typename Archive, plain Value>
void serialize(Archive& both, Value& value) {
  both.pass(&value, sizeof value);
}
template <typename Archive, typename Structure>
  requires(!plain<Structure>) && requires(Structure& whole) { members_of(whole); }
void serialize(Archive& both, Structure& whole) {
  std::apply(both, members_of(whole));
}
template <typename Archive, typename Value>
void serialize(Archive& both, cereal::NameValuePair<Value>& named) {
  both(named.value);
}
template <typename Archive, typename Value>
void serialize(Archive& both, cereal::SizeTag<Value>& tag) {
  both(tag.size);
}
template <typename Archive, typename Value>
void serialize(Archive& both, cereal::BinaryData<Value>& block) {
  both.pass(block.data, block.size);
}

} // namespace archive

/// Appends the value.
template <typename Value>
void save(std::string& bytes, const Value& value) {
  archive::writer{bytes}(value);
}

/// Takes from the front what `save` has put there.
template <typename Value>
Value restore(std::string_view& bytes) {
  Value value{};
  archive::reader{bytes}(value);
  return value;
}

template <typename Value>
std::string saved(const Value& value) {
  std::string bytes;
  save(bytes, value);
  return bytes;
}

template <typename Value>
Value restored(std::string_view bytes) {
  return restore<Value>(bytes);
}

/// For what a collective call has brought from each rank.
template <typename Value>
std::vector<Value> restored_each(const std::vector<std::string>& by_rank) {
  std::vector<Value> all;
  all.reserve(by_rank.size());
  for (const std::string& bytes : by_rank) all.push_back(restored<Value>(bytes));
  return all;
}

} // namespace dcl

CEREAL_SETUP_ARCHIVE_TRAITS(dcl::archive::reader, dcl::archive::writer)

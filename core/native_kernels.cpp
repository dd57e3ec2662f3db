#include "core/native_kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <sstream>

#include "core/guarded_kernels.hpp"

namespace dcl {
namespace {

template <typename... Values>
std::string marked(fmt::format_string<Values...> words, Values&&... values) {
  return native_mark::edge + fmt::format(words, std::forward<Values>(values)...) +
         native_mark::edge;
}

/// Turns a template's marks into PTX. All that it adds to an access is integer arithmetic with no
/// branch, so the assembler fuses the same products.
class mark_expander {
public:
  mark_expander(pointer_set folded, bool any_is_wide, const std::string& guard_options)
      : folded_(folded), any_is_wide_(any_is_wide), guards_(guards_in(guard_options)) {}

  std::string expand(const std::string& marked_text) && {
    std::istringstream pieces(marked_text);
    for (std::string piece; std::getline(pieces, piece, native_mark::edge);) {
      text_ += piece;
      if (std::getline(pieces, piece, native_mark::edge)) expand_mark(std::istringstream(piece));
    }
    return std::move(text_);
  }

private:
  template <typename... Values>
  void add(fmt::format_string<Values...> words, Values&&... values) {
    text_ += fmt::format(words, std::forward<Values>(values)...);
  }

  void expand_mark(std::istringstream words) {
    std::string kind;
    words >> kind;
    const bool is_guarded = !guards_.empty();
    const bool is_plain = folded_ == 0 && !is_guarded;
    if (kind == "access") {
      native_access made;
      words >> made.pointer >> made.site >> made.bytes >> made.base >> made.offset >>
          made.predicate;
      add_access(made);
    } else if (kind == "address") {
      text_ += address_;
    } else if (kind == "leave") {
      text_ += is_guarded ? "bra dcl__end" : "ret";
    } else if (kind == "folds" && !is_plain) {
      std::size_t pointers = 0;
      words >> pointers;
      for (std::size_t n = 0; n < pointers; ++n)
        add("\t.param .align 8 .b8 dcl__fold{}[{}],\n", n, sizeof(fold().argument()));
    } else if (kind == "guards" && is_guarded) {
      add_guard_parameters();
    } else if (kind == "begin" && !is_plain) {
      add_registers();
    } else if (kind == "end" && is_guarded) {
      add_record();
    }
  }

  void add_guard_parameters() {
    for (const auto& [n, guard] : guards_)
      add(",\n\t.param .align 8 .b8 dcl__limits{}[{}]", n, sizeof(guard_limits));
    text_ += ",\n\t.param .u64 dcl__maps,\n\t.param .u64 dcl__record,\n\t.param .u64 dcl__tag";
  }

  void add_registers() {
    text_ += R"(
	.reg .b64 %dcl__at, %dcl__a, %dcl__b, %dcl__c;
	.reg .b32 %dcl__i, %dcl__j;
)";
    if (guards_.empty()) return;
    add(R"(	.reg .b64 %dcl__byte, %dcl__within, %dcl__maps, %dcl__record, %dcl__scratch, %dcl__seen;
	.reg .b32 %dcl__site;
	.reg .pred %dcl__inside, %dcl__named, %dcl__first;
	ld.param.u64 %dcl__maps, [dcl__maps];
	ld.param.u64 %dcl__record, [dcl__record];
	add.s64 %dcl__scratch, %dcl__record, {};
	mov.u32 %dcl__site, 0;
	mov.u64 %dcl__seen, 0;
)",
        offsetof(breach_record, scratch));
  }

  void add_access(const native_access& made) {
    const bool is_store = (made.site & 1U) != 0;
    const auto guard = guards_.find(made.pointer);
    const guard_kind kind = guard == guards_.end() ? guard_kind::none
                            : is_store             ? guard->second.writes
                                                   : guard->second.reads;
    const bool is_folded = (folded_ >> made.pointer & 1U) != 0;
    address_ = fmt::format("[{}+{}]", made.base, made.offset);
    if (!is_folded && kind == guard_kind::none) return;
    address_ = "[%dcl__at]";
    add("add.s64 %dcl__at, {}, {};\n", made.base, made.offset);
    if (kind != guard_kind::none)
      add("\tsub.s64 %dcl__byte, %dcl__at, {};\n", native_name::start(made.pointer));
    if (is_folded) add_fold(made.pointer);
    if (kind != guard_kind::none) {
      const std::size_t side = is_store ? offsetof(guard_limits, writes) : 0;
      add_span_test(made, side);
      if (kind == guard_kind::map) add_map_test(made, side, guard->second.element_bytes);
      add_breach(made, is_store);
    }
    text_ += '\t';
  }

  /// As `fold::stored_offset_of`, with the words of `fold::argument`.
  void add_fold(std::size_t pointer) {
    add(R"(	sub.s64 %dcl__a, %dcl__at, {0};
	ld.param.u32 %dcl__i, [dcl__fold{1}+12];
	shr.u64 %dcl__b, %dcl__a, %dcl__i;
	cvt.u32.u64 %dcl__i, %dcl__b;
	ld.param.u32 %dcl__j, [dcl__fold{1}+8];
	ld.param.u64 %dcl__b, [dcl__fold{1}];
	mad.wide.u32 %dcl__b, %dcl__i, %dcl__j, %dcl__b;
	shr.u64 %dcl__b, %dcl__b, 32;
)",
        native_name::memory(pointer), pointer);
    if (any_is_wide_) {
      add(R"(	ld.param.u64 %dcl__c, [dcl__fold{0}+16];
	mul.lo.u64 %dcl__b, %dcl__b, %dcl__c;
	sub.s64 %dcl__a, %dcl__a, %dcl__b;
	ld.param.u64 %dcl__c, [dcl__fold{0}+24];
	min.u64 %dcl__a, %dcl__a, %dcl__c;
)",
          pointer);
    } else {
      add(R"(	cvt.u32.u64 %dcl__i, %dcl__b;
	ld.param.u32 %dcl__j, [dcl__fold{0}+16];
	mul.lo.u32 %dcl__i, %dcl__i, %dcl__j;
	cvt.u32.u64 %dcl__j, %dcl__a;
	sub.s32 %dcl__i, %dcl__j, %dcl__i;
	ld.param.u32 %dcl__j, [dcl__fold{0}+24];
	min.u32 %dcl__i, %dcl__i, %dcl__j;
	cvt.u64.u32 %dcl__a, %dcl__i;
)",
          pointer);
    }
    add("\tadd.s64 %dcl__at, {}, %dcl__a;\n", native_name::memory(pointer));
  }

  void add_span_test(const native_access& made, std::size_t side) {
    add(R"(	ld.param.u64 %dcl__a, [dcl__limits{0}+{1}];
	sub.s64 %dcl__within, %dcl__byte, %dcl__a;
	ld.param.u64 %dcl__a, [dcl__limits{0}+{2}];
	sub.s64 %dcl__a, %dcl__a, {3};
	max.s64 %dcl__a, %dcl__a, 0;
	setp.lt.u64 %dcl__inside, %dcl__within, %dcl__a;
	mov.pred %dcl__named, %dcl__inside;
)",
        made.pointer, side + offsetof(guard_limits::side, begin),
        side + offsetof(guard_limits::side, size), made.bytes - 1);
  }

  /// An access is aligned to its size, so it lies in one element if that size divides theirs.
  void add_map_test(const native_access& made, std::size_t side, std::int64_t each) {
    const std::int64_t reach = each % made.bytes == 0   ? 1
                               : made.bytes % each == 0 ? made.bytes
                                                        : made.bytes + each - 1;
    const auto divisor = static_cast<std::uint64_t>(each);
    for (std::int64_t step = 0; step < reach; step += each) {
      add("\tadd.s64 %dcl__a, %dcl__within, {};\n\tselp.b64 %dcl__a, %dcl__a, 0, %dcl__inside;\n",
          std::min(step, made.bytes - 1));
      // The assembler makes a call of `div.u64`.
      std::has_single_bit(divisor)
          ? add("\tshr.u64 %dcl__a, %dcl__a, {};\n", std::countr_zero(divisor))
          : add("\tmul.hi.u64 %dcl__a, %dcl__a, {};\n", UINT64_MAX / divisor + 1);
      add(R"(	shr.u64 %dcl__b, %dcl__a, {2};
	ld.param.u64 %dcl__c, [dcl__limits{0}+{1}];
	add.s64 %dcl__b, %dcl__b, %dcl__c;
	mad.lo.s64 %dcl__b, %dcl__b, 4, %dcl__maps;
	ld.global.nc.u32 %dcl__i, [%dcl__b];
	cvt.u32.u64 %dcl__j, %dcl__a;
	bfe.u32 %dcl__j, %dcl__j, 5, {3};
	add.s32 %dcl__i, %dcl__i, %dcl__j;
	mad.wide.u32 %dcl__b, %dcl__i, 4, %dcl__maps;
	ld.global.nc.u32 %dcl__i, [%dcl__b];
	cvt.u32.u64 %dcl__j, %dcl__a;
	and.b32 %dcl__j, %dcl__j, 31;
	bfe.u32 %dcl__i, %dcl__i, %dcl__j, 1;
	setp.ne.and.u32 %dcl__named, %dcl__i, 0, %dcl__named;
)",
          made.pointer, side + offsetof(guard_limits::side, table), page_bits, page_bits - 5);
    }
  }

  void add_breach(const native_access& made, bool is_store) {
    text_ += "\tsetp.eq.and.u32 %dcl__first, %dcl__site, 0, !%dcl__named;\n";
    if (!made.predicate.empty())
      add("\tselp.b32 %dcl__i, 1, 0, %dcl__first;\n"
          "\tsetp.ne.and.u32 %dcl__first, %dcl__i, 0, {};\n",
          made.predicate);
    if (!is_store) {
      add(R"(	ld.param.u64 %dcl__a, [dcl__limits{0}+{1}];
	add.s64 %dcl__a, %dcl__a, {2};
	add.s64 %dcl__b, %dcl__byte, {2};
	setp.lt.and.u64 %dcl__first, %dcl__b, %dcl__a, %dcl__first;
)",
          made.pointer, offsetof(guard_limits, buffer_bytes), made.bytes - 1);
    }
    add(R"(	selp.b32 %dcl__site, {}, %dcl__site, %dcl__first;
	selp.b64 %dcl__seen, %dcl__byte, %dcl__seen, %dcl__first;
	selp.b64 %dcl__at, %dcl__at, %dcl__scratch, %dcl__named;
)",
        made.site | made.pointer << 1U);
  }

  void add_record() {
    add(R"(
dcl__end:
	setp.eq.u32 %dcl__first, %dcl__site, 0;
	@%dcl__first ret;
	atom.global.cas.b32 %dcl__i, [%dcl__record], 0, 1;
	setp.ne.u32 %dcl__first, %dcl__i, 0;
	@%dcl__first ret;
	st.global.u32 [%dcl__record+{}], %dcl__site;
	ld.param.u64 %dcl__a, [dcl__tag];
	st.global.u64 [%dcl__record+{}], %dcl__a;
	st.global.u64 [%dcl__record+{}], %dcl__seen;
)",
        offsetof(breach_record, site), offsetof(breach_record, tag), offsetof(breach_record, byte));
    for (std::size_t d = 0; d < 3; ++d) {
      add(R"(	ld.param.u64 %dcl__a, [{0}+{1}];
	mov.u32 %dcl__i, %ctaid.{2};
	mov.u32 %dcl__j, %ntid.{2};
	mad.wide.u32 %dcl__a, %dcl__i, %dcl__j, %dcl__a;
	mov.u32 %dcl__i, %tid.{2};
	mad.wide.u32 %dcl__a, %dcl__i, 1, %dcl__a;
	st.global.u64 [%dcl__record+{3}], %dcl__a;
)",
          native_name::launch, 8 * (launch_lane::first_item + d), "xyz"[d],
          offsetof(breach_record, item) + 8 * d);
    }
    text_ += "\tret;\n";
  }

  static constexpr int page_bits = std::countr_zero(std::uint64_t{elements_in_page});

  pointer_set folded_;
  bool any_is_wide_;
  std::map<std::size_t, pointer_guard> guards_;
  std::string text_;
  /// Where the last access goes.
  std::string address_;
};

} // namespace

std::string native_name::memory(std::size_t pointer) {
  return fmt::format("%dcl__memory{}", pointer);
}
std::string native_name::start(std::size_t pointer) {
  return fmt::format("%dcl__start{}", pointer);
}

std::string native_mark::folds(std::size_t pointers) { return marked("folds {}", pointers); }
std::string native_mark::guards() { return marked("guards"); }
std::string native_mark::begin() { return marked("begin"); }
std::string native_mark::end() { return marked("end"); }
std::string native_mark::leave() { return marked("leave"); }
std::string native_mark::address() { return marked("address"); }
std::string native_mark::note(const std::string& text) { return marked("note {}", text); }

std::string native_mark::access(const native_access& made) {
  return marked("access {} {} {} {} {} {}", made.pointer, made.site, made.bytes, made.base,
                made.offset, made.predicate);
}

std::string ptx_for_parts(const native_kernel& kernel, pointer_set folded, bool any_is_wide,
                          const std::string& guard_options) {
  return mark_expander(folded, any_is_wide, guard_options).expand(kernel.part_text);
}

bool can_address(const native_kernel& kernel, pointer_set folded,
                 const std::string& guard_options) {
  for (const auto& [pointer, guard] : guards_in(guard_options)) folded |= pointer_set{1} << pointer;
  return (folded & ~kernel.traced) == 0;
}

} // namespace dcl

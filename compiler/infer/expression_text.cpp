#include "compiler/infer/expression_text.hpp"

#include <fmt/ranges.h>

namespace dcl::infer {
namespace {

std::string digits(wide value) { return std::to_string(static_cast<std::int64_t>(value)); }

poly terms_where(const poly& value, const std::function<bool(const term&)>& test) {
  std::vector<term> kept;
  std::ranges::copy_if(value.terms(), std::back_inserter(kept), test);
  return poly(std::move(kept));
}

bool leads_with_minus(const poly& value) {
  return !value.is_constant() && value.terms().back().scale < 0;
}

/// `max(a, b)` for `-min(-a, -b)`, and `min(a + 1, b + 1)` for `min(a, b) + 1` if that is shorter.
poly with_plain_extremes(const poly& value) {
  poly turned = map_atoms(value, [&](const atom* one) -> poly {
    if ((one->is != kind::minimum && one->is != kind::maximum) ||
        !leads_with_minus(value.split(one).first * one) ||
        std::ranges::none_of(one->operands, leads_with_minus))
      return one;
    return -make(one->is == kind::minimum ? kind::maximum : kind::minimum,
                 {-one->operands[0], -one->operands[1]});
  });
  const atom* one = turned.without_offset().as_atom();
  if (one == nullptr || (one->is != kind::minimum && one->is != kind::maximum)) return turned;
  const poly moved = with_operands(one, [&](const poly& operand) {
    return with_plain_extremes(operand + poly::constant(turned.offset()));
  });
  return moved.size() < turned.size() ? moved : turned;
}

/// The factor that most terms share, if two do and they are products.
const atom* common_factor(const poly& value) {
  const atom* best = nullptr;
  std::size_t most = 1;
  for (const atom* one : value.atoms()) {
    const std::size_t count = value.split(one).first.terms().size();
    if (count > most) std::tie(best, most) = std::pair(one, count);
  }
  return best;
}

} // namespace

std::string expression_writer::bound(const code& written, level least) {
  return written.binds < least ? "(" + written.text + ")" : written.text;
}

std::string expression_writer::text(const poly& value, level least) {
  return bound(write(value), least);
}

std::string expression_writer::arguments(const std::vector<poly>& values) {
  std::string all;
  for (const poly& value : values) all += (all.empty() ? "" : ", ") + text(value);
  return all;
}

std::string expression_writer::text(const index_range& range) {
  if (!range.first) return "*";
  std::string all = text(*range.first, range.first == range.last ? level::loose : level::sum);
  if (range.first != range.last) {
    const poly last = with_plain_extremes(*range.last);
    const poly end = with_plain_extremes(last + 1);
    const bool is_open =
        end.size() < last.size() || (end.size() == last.size() && end.offset() > 7);
    const std::string stop = text(is_open ? end : last, level::sum);
    const char* const gap = (all + stop).find(' ') == std::string::npos ? "" : " ";
    all += fmt::format("{0}{1}{0}{2}", gap, is_open ? "..<" : "..", stop);
    if (range.step != 1) all += " by " + text(range.step, level::sum);
  }
  return range.wraps ? "wrap(" + all + ")" : all;
}

expression_writer::code expression_writer::write(const poly& value) {
  if (value.is_constant())
    return {digits(value.offset()), value.offset() < 0 ? level::sum : level::primary};
  poly left = with_plain_extremes(value);
  std::vector<std::pair<bool, code>> parts;
  for (const auto& [named, name] : constants) {
    if ((left - named).terms().size() + named.terms().size() != left.terms().size()) continue;
    parts.emplace_back(false, code{name});
    left = left - named;
  }
  while (const atom* factor = common_factor(left)) {
    const auto [scale, rest] = left.split(factor);
    const bool is_negative =
        std::ranges::all_of(scale.terms(), [](const term& one) { return one.scale < 0; });
    const std::string sum = text(is_negative ? -scale : scale, level::primary);
    const std::string shared = text(factor, level::primary);
    const bool is_factor_first = scale.is_uniform() && !poly(factor).is_uniform();
    parts.emplace_back(is_negative, code{fmt::format("{} * {}", is_factor_first ? shared : sum,
                                                     is_factor_first ? sum : shared),
                                         level::product});
    left = rest;
  }
  std::vector<term> terms = left.terms();
  std::ranges::stable_sort(terms, {}, [](const term& one) {
    return std::tuple(one.factors.empty(), poly(std::vector{one}).is_uniform(),
                      -std::ssize(one.factors));
  });
  for (const term& one : terms) parts.emplace_back(one.scale < 0, write_term(one));
  const auto positive = std::ranges::find(parts, false, &std::pair<bool, code>::first);
  if (positive != parts.end()) std::rotate(parts.begin(), positive, positive + 1);
  if (parts.size() == 1 && !parts[0].first) return parts[0].second;
  std::string all;
  for (const auto& [is_negative, part] : parts) {
    all += all.empty() ? (is_negative ? "-" : "") : (is_negative ? " - " : " + ");
    all += bound(part, all == "-" ? level::primary : level::product);
  }
  return {all, level::sum};
}

/// Without its sign.
expression_writer::code expression_writer::write_term(const term& one) {
  if (one.factors.size() == 1 && magnitude(one.scale) == 1) return write_atom(one.factors[0]);
  std::vector<std::string> factors;
  if (magnitude(one.scale) != 1 || one.factors.empty())
    factors.push_back(digits(magnitude(one.scale)));
  atom_list sorted = one.factors;
  std::ranges::stable_sort(sorted, {}, [](const atom* a) { return poly(a).is_uniform(); });
  for (const atom* factor : sorted) factors.push_back(bound(write_atom(factor), level::primary));
  return {fmt::to_string(fmt::join(factors, " * ")), level::product};
}

expression_writer::code expression_writer::write_comparison(const atom* test) {
  const poly& value = test->operands[0];
  poly more = terms_where(value.without_offset(), [](const term& one) { return one.scale > 0; });
  poly fewer = more - value.without_offset();
  const bool is_turned = more == 0 || (more.is_uniform() && !fewer.is_uniform());
  const poly& left = is_turned ? fewer : more;
  poly right = is_turned ? value + fewer : more - value;
  std::string sign = test->is == kind::zero ? "==" : "!=";
  if (test->is == kind::at_least_zero) {
    const poly strict = is_turned ? right + 1 : right - 1;
    const bool is_strict = magnitude(strict.offset()) < magnitude(right.offset()) ||
                           (is_turned && right.is_constant());
    sign = std::string(is_turned ? "<" : ">") + (is_strict ? "" : "=");
    if (is_strict) right = strict;
  }
  return {fmt::format("{} {} {}", text(left, level::sum), sign, text(right, level::sum)),
          level::comparison};
}

expression_writer::code expression_writer::write_atom(const atom* one) {
  if (const auto known = names.find(one); known != names.end()) return {known->second};
  if (one->operands.empty()) return {one->name};
  const poly& a = one->operands.front();
  const poly& b = one->operands.back();
  const auto infix = [&](const char* sign, level binds) {
    return code{fmt::format("{} {} {}", text(a, binds == level::product ? binds : level::primary),
                            sign, text(b, level::primary)),
                binds};
  };
  const auto call = [&](const char* function) {
    return code{fmt::format("{}({})", function, arguments(one->operands))};
  };
  switch (one->is) {
    case kind::element: return {fmt::format("{}[{}]", one->name, text(a))};
    case kind::lookup:
      return {fmt::format("{}[{}]", tables.at({one->operands.begin() + 1, one->operands.end()}),
                          text(a))};
    case kind::quotient: return infix("/", level::product);
    case kind::remainder: return infix("%", level::product);
    case kind::ceil_quotient: return call("ceil_div");
    case kind::shift_right: return infix(">>", level::loose);
    case kind::power: return {"1 << " + text(a, level::primary), level::loose};
    case kind::bit_and:
      if (a.is_uniform() && !b.is_uniform())
        return {text(b, level::primary) + " & " + text(a, level::primary), level::loose};
      return infix("&", level::loose);
    case kind::bit_or: return infix("|", level::loose);
    case kind::bit_xor: return infix("^", level::loose);
    case kind::minimum: return call("min");
    case kind::maximum: return call("max");
    case kind::select:
      return {fmt::format("{} ? {} : {}", text(a, level::either),
                          text(one->operands[1], level::sum), text(b, level::sum)),
              level::loose};
    case kind::wrap: {
      const poly low = poly::constant(one->range.low);
      code masked{fmt::format("{} & {:#x}", text(a - low, level::primary),
                              static_cast<std::uint64_t>(one->range.high - one->range.low)),
                  level::loose};
      if (low == 0) return masked;
      return {fmt::format("({}) - {}", masked.text, digits(-one->range.low)), level::sum};
    }
    case kind::all:
    case kind::any: {
      std::string all;
      for (const poly& part : one->operands)
        all += (all.empty()            ? ""
                : one->is == kind::all ? " && "
                                       : " || ") +
               text(part, level::comparison);
      return {all, one->is == kind::all ? level::both : level::either};
    }
    default: return write_comparison(one);
  }
}

} // namespace dcl::infer

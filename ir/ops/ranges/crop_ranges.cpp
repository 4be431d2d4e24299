#include "ir/ops/ranges/crop_ranges.h"

#include <cctype>
#include <limits>
#include <string>

#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

constexpr const char* kCropRanges = "crop_ranges";

/// A window as {lo, hi, shift} in the ranges' own type, so that the lanes stay narrow.
Expr window(ScalarKind kind, const Expr& lo, const Expr& hi, const std::string& whose) {
  expect_integer(kCropRanges, "lo", lo.type());
  expect_integer(kCropRanges, "hi", hi.type());
  const Expr low = saturated_i64(lo);
  const Expr high = saturated_i64(hi);
  const Expr lowest = cast(ScalarKind::i64, literal(identity(BinaryOp::max, kind)));
  const Expr highest = saturated_i64(literal(identity(BinaryOp::min, kind)));
  const auto clamped = [&](const Expr& x) {
    return x.type() == kind ? x : cast(kind, max(min(saturated_i64(x), highest), lowest));
  };
  const Failure backward{ErrorCode::invalid_value, kCropRanges,
                         whose + " is [{0}, {1}), which ends before it begins"};
  const Failure too_wide{ErrorCode::out_of_range, kCropRanges,
                         whose + " is [{0}, {1}), wider than " + std::string(name_of(kind)) + " holds"};
  const Expr ordered = check(lo.type() == hi.type() ? hi >= lo : high >= low, low, backward, {lo, hi});
  const Expr fits = (ordered >= 0) | (cast(ScalarKind::u64, high - low) <= cast(ScalarKind::u64, highest));
  return tuple({clamped(lo), clamped(hi), cast(kind, check(fits, lo, too_wide, {lo, hi}))});
}

Expr crop(const Expr& ranges, const Expr& window) {
  const Expr clamped = map(
      ranges, [&](const Expr& range) { return tuple({max(range[0], window[0]), min(range[1], window[1])}); });
  const Expr kept = filter(clamped, [](const Expr& range) { return range[1] > range[0]; });
  return map(kept, [&](const Expr& range) { return tuple({range[0] - window[2], range[1] - window[2]}); });
}

bool names_an_end(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (name.ends_with('s')) name.pop_back();
  return name == "end" || name == "stop";
}

}  // namespace

ScalarKind range_kind(std::string_view operation, const Expr& documents) {
  const Type& document = element_type(operation, "the list of documents", documents);
  if (document.is_vector() && document.element().is_structure()) {
    const std::vector<Type>& ends = document.element().fields();
    const std::vector<std::string>& names = document.element().field_names();
    const bool is_reversed = !names.empty() && names_an_end(names[0]);
    if (ends.size() == 2 && !is_reversed && ends[0] == ends[1] && ends[0].is_scalar() &&
        is_integer(ends[0].scalar()))
      return ends[0].scalar();
  }
  type_error(operation,
             "a document must be a vector of {begin, end} of one integer type, not " + document.to_string());
}

Expr crop_ranges(const Expr& documents, const Expr& lo, const Expr& hi) {
  const ScalarKind kind = range_kind(kCropRanges, documents);
  if (!lo.type().is_vector() && !hi.type().is_vector()) {
    const Expr shared = window(kind, lo, hi, "the window");
    return validated(shared, map(documents, [&](const Expr& ranges) { return crop(ranges, shared); }));
  }
  const auto for_each_document = [&](const Expr& bound) {
    if (!bound.type().is_vector()) return map(documents, [&](const Expr&) { return bound; });
    const Failure uneven{ErrorCode::invalid_value, kCropRanges, "there are {0} documents, but {1} windows"};
    return check(length(bound) == length(documents), bound, uneven, {length(documents), length(bound)});
  };
  return map(zip({documents, for_each_document(lo), for_each_document(hi)}), [&](const Expr& each) {
    const Expr own = window(kind, field(each, 1), field(each, 2), "the window of document {position}");
    return validated(own, crop(field(each, 0), own));
  });
}

void declare_crop_ranges(Operations& operations) {
  using enum ScalarKind;
  const Type ranges = Type::vector(Type::structure({i64, i64}));
  const Type cropped = Type::vector(Type::structure({i64, i64}, {"begin", "end"}));
  Operation& operation = operations.add(
      "crop_ranges(documents, lo, hi)",
      "Each document's `{begin, end}` ranges within the window `[lo, hi)`, counted from `lo`", crop_ranges);
  operation.sql = {{"crop_ranges", SqlForm::Kind::columns, {ranges, i64, i64}, cropped}};
}

}  // namespace spotweld::ir::ops

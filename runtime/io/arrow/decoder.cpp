#include "runtime/io/arrow/decoder.h"

#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/io/arrow/words.h"

namespace spotweld::arrow {
namespace {

using namespace ir;

constexpr std::int64_t kLongestInline = 12;

/// One element that is not null, and that points into a table.
class Encoded {
 public:
  Encoded(const Reader& reader, const Reading& reading, const Expr& position, const Expr& stored)
      : reader_(reader),
        reading_(reading),
        position_(position),
        table_(reader.encoding().tables[*reading.table]) {
    for (std::size_t i = 0; i < stored.type().fields().size(); ++i)
      numbers_.push_back(names_("number", cast(ScalarKind::i64, stored[i])));
  }

  Expr value() {
    const std::int64_t width = reading_.field.width;
    // clang-format off
    switch (reading_.field.layout) {
      case Layout::dictionary: return names_.in(entry(names_("entry", checked_index(numbers_[0], "dictionary index"))));
      case Layout::list: return names_.in(entries(numbers_[0], numbers_[1] - numbers_[0]));
      case Layout::list_view: return names_.in(entries(numbers_[0], numbers_[1]));
      case Layout::fixed_list: return names_.in(entries((position_ + window(kShift)) * width, integer(width)));
      default: return names_.in(viewed_bytes(numbers_[0], numbers_[1], numbers_[2]));
    }
    // clang-format on
  }

 private:
  [[nodiscard]] const Expr& window(Window part) const {
    return numbers_[numbers_.size() - kWindowSize + part];
  }

  [[nodiscard]] Expr checked_index(const Expr& index, const std::string& noun) const {
    const Failure outside{ErrorCode::out_of_range, reading_.place,
                          noun + " {0} is outside a table of length {1}"};
    return require(ops::is_within(index, window(kTableLength)), index + window(kTableStart), outside,
                   {index, window(kTableLength)});
  }

  [[nodiscard]] Expr checked_start(const Expr& start, const Expr& size, const Expr& limit) const {
    const Failure outside{ErrorCode::out_of_range, reading_.place,
                          "a view of {1} values from {0} on reaches outside the {2} there are"};
    return require((start >= 0) & (size >= 0) & (start <= limit - size), start, outside,
                   {start, size, limit});
  }

  [[nodiscard]] Expr category(const Expr& position) const {
    const bool is_nullable = reading_.type.is_nullable();
    const Failure unknown{ErrorCode::invalid_value, reading_.place,
                          "a value is not among the categories of " + reading_.type.to_string()};
    const Expr known =
        require(position > (is_nullable ? kUnknownCategory : kNullCategory), max(position, 0), unknown);
    return is_nullable ? tuple({known, position != kNullCategory}) : known;
  }

  [[nodiscard]] Expr entry(const Expr& index) const {
    if (reading_.is_recoded())
      return let("position", lookup(table_, index),
                 [this](const Expr& position) { return category(position); });
    return let("entry", lookup(table_, index),
               [&](const Expr& stored) { return decode(reader_, reading_.children[0], index, stored); });
  }

  Expr entries(const Expr& start, const Expr& count) {
    const Expr size = names_("size", count);
    const Expr first =
        names_("first", checked_start(start, size, window(kTableLength)) + window(kTableStart));
    if (reading_.children[0].is_plain()) return slice(table_, first, size);
    return ops::map(range(size), [&](const Expr& i) {
      return let("index", first + i, [this](const Expr& index) { return entry(index); });
    });
  }

  [[nodiscard]] Expr viewed_bytes(const Expr& size, const Expr& buffer, const Expr& offset) const {
    const Expr far = let("buffer", lookup(table_, checked_index(buffer, "string buffer")),
                         [&](const Expr& found) { return found[0] + checked_start(offset, size, found[1]); });
    const Expr address = if_else(ops::is_within(size, integer(kLongestInline + 1)),
                                 window(kShift) + position_ * kViewBytes, far);
    return slice(reader_.encoding().tables[*reader_.address_table()], address, size);
  }

  const Reader& reader_;
  const Reading& reading_;
  const Expr& position_;
  const Expr& table_;
  Names names_;
  Exprs numbers_;  ///< The element's fields.
};

Expr converted(const Reading& reading, const Expr& found) {
  const Field& field = reading.field;
  const Type& type = reading.type.non_null();
  const Expr own = field.layout == Layout::fixed ? from_words(field, found, reading.place)
                                                 : as(leaf_type(field, reading.place), found);
  if (own.type() == type) return as(erased(type), own);
  return let("equal", ops::convert(own, type, ops::Rounding::refused, ops::OnOverflow::null),
             [&](const Expr& equal) {
               const Failure lost{ErrorCode::overflow, reading.place,
                                  "a value has no equal in " + type.to_string()};
               return require(ops::is_valid(equal), as(erased(type), ops::payload(equal)), lost);
             });
}

Expr decode_payload(const Reader& reader, const Reading& reading, const Expr& position, const Expr& stored) {
  if (reading.field.layout != Layout::structure) {
    const Expr found = reading.table ? Encoded(reader, reading, position, stored).value() : stored;
    return reading.converts ? converted(reading, found) : found;
  }
  Exprs fields;
  for (const Reading& child : reading.children)
    fields.push_back(decode(reader, child, position, stored[fields.size()]));
  return tuple(std::move(fields));
}

}  // namespace

Expr decode(const Reader& reader, const Reading& reading, const Expr& position, const Expr& stored) {
  if (reading.is_plain()) return stored;
  if (reading.is_hollow()) return ops::zero_of(erased(reading.type));
  if (!reading.type.is_nullable()) return decode_payload(reader, reading, position, stored);
  // What lies under a null may point anywhere. A dictionary's values say for themselves whether they are
  // null.
  const Expr value = decode_payload(reader, reading, position, stored[kPayload]);
  return if_else(stored[kIsValid],
                 reading.field.layout == Layout::dictionary ? value : tuple({value, literal(true)}),
                 ops::zero_of(erased(reading.type)));
}

}  // namespace spotweld::arrow

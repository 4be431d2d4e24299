#include "ir/ops/relational/serialize.h"

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/strings/utf8.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

constexpr std::int64_t kLengthSize = size_of(i64);

void expect_serializable(std::string_view operation, const Type& type) {
  expect_supported(type);
  if (holds_builder(type) || holds(type, Type::Kind::simd))
    type_error(operation,
               "a simd value or a builder has no serialised form, so neither has " + type.to_string());
}

// The integer type that has a float's bits.
ScalarKind bits_of(ScalarKind kind) { return kind == f32 ? u32 : kind == f64 ? u64 : kind; }

// The elements as which a vector, a string or a dictionary is written.
Type element_of(const Type& type) {
  return type.is_dictionary() ? Type::structure({type.key(), type.value()}) : stored_type(type).element();
}

bool has_fixed_size(const Type& type) { return is_flat(type) && !holds(type, Type::Kind::nullable); }

std::int64_t least_size(const Type& type) {
  if (type.is_scalar()) return size_of(type.scalar());
  if (type.is_logical()) return least_size(stored_type(type));
  if (type.is_nullable()) return 1;
  if (!type.is_structure()) return kLengthSize;
  std::int64_t size = 0;
  for (const Type& field : type.fields()) size += least_size(field);
  return size;
}

// A loop, and not a merge for each byte, so that the bytes are lanes, and outside any loop are one step.
Expr write_scalar(const Expr& builder, const Expr& value) {
  const ScalarKind kind = value.type().scalar();
  if (size_of(kind) == 1) return merge(builder, cast(i8, value));
  return let(
      "bits", cast(i64, is_float(kind) ? bitcast(bits_of(kind), value) : value), [&](const Expr& bits) {
        return for_each(
            range(integer(size_of(kind))), builder,
            [&](const Expr& b, const Expr& i, const Expr&) { return merge(b, cast(i8, bits >> (i * 8))); });
      });
}

Expr write(const Expr& builder, const Expr& unnamed) {
  const Type& type = unnamed.type();
  if (type.is_scalar()) return write_scalar(builder, unnamed);
  if (type.is_string() || type.is_logical()) return write(builder, as_stored(unnamed));
  if (type.is_dictionary()) return write(builder, entries(unnamed));
  return let("value", unnamed, [&](const Expr& value) {
    if (type.is_nullable()) {
      return let("b", write(builder, is_valid(value)),
                 [&](const Expr& b) { return if_else(is_valid(value), write(b, payload(value)), b); });
    }
    if (type.is_vector()) {
      return for_each(value, write(builder, length(value)),
                      [](const Expr& b, const Expr&, const Expr& x) { return write(b, x); });
    }
    Names names;
    Expr written = builder;
    for (std::size_t i = 0; i < type.fields().size(); ++i) written = names("b", write(written, value[i]));
    return names.in(written);
  });
}

Failure malformed(std::string message) {
  return {ErrorCode::invalid_value, "deserialize", std::move(message)};
}

/// Finding where a value ends is sequential, allocates nothing, and checks every length. Reading a value
/// whose end has been found can then take a vector's elements in parallel.
class Reader {
 public:
  explicit Reader(Expr bytes) : bytes_(std::move(bytes)) {}

  [[nodiscard]] Expr end_of(const Type& type, const Expr& start) const {
    return let("at", start, [&](const Expr& at) {
      if (has_fixed_size(type)) return require(at, least_size(type)) + least_size(type);
      if (type.is_nullable())
        return if_else(read(boolean, require(at, 1)), end_of(type.non_null(), at + 1), at + 1);
      if (!type.is_structure()) return end_of_elements(element_of(type), at);
      Expr end = at;
      for (const Type& field : type.fields()) end = end_of(field, end);
      return end;
    });
  }

  [[nodiscard]] Expr read(const Type& type, const Expr& start) const {
    return let("at", start, [&](const Expr& at) {
      if (type.is_scalar()) return read_scalar(type.scalar(), at);
      if (type.is_logical()) return read_logical(type, at);
      if (type.is_structure()) return read_fields(type, at);
      if (type.is_dictionary()) return read_dictionary(type, at);
      if (type.is_nullable())
        return if_else(read(boolean, at), to_nullable(read(type.non_null(), at + 1)), null_of(type));
      if (type.is_vector())
        return map_starts(type.element(), at, [&](const Expr& first) { return read(type.element(), first); });
      const Expr text = slice(bytes_, at + kLengthSize, read(i64, at));
      return validate_utf8("deserialize", unsigned_bytes(text), at + kLengthSize);
    });
  }

 private:
  // In these, `at` is an atom.

  // Gives `at`, once it is sure that `size` bytes lie there.
  [[nodiscard]] Expr require(const Expr& at, std::int64_t size) const {
    return check(length(bytes_) - at >= size, at,
                 malformed("the data ends at byte {0}, but the value at byte {1} runs to byte {2}"),
                 {length(bytes_), at, at + size});
  }

  [[nodiscard]] Expr end_of_elements(const Type& element, const Expr& at) const {
    const std::int64_t size = least_size(element);
    Names names;
    const Expr claimed = names("claimed", read(i64, require(at, kLengthSize)));
    const Expr first = names("first", at + kLengthSize);
    const Expr most =
        names("most", size == 0 ? integer(kMostEmptyElements) : (length(bytes_) - first) / size);
    const Failure absurd = malformed("the length at byte {0} is {1}, but only 0 to {2} elements can follow");
    const Expr count =
        names("count", check(is_within(claimed, most + 1), claimed, absurd, {at, claimed, most}));
    if (has_fixed_size(element)) return names.in(first + count * size);
    return names.in(iterate(tuple({first, count}), [&](const Expr& state) {
      return if_else(state[1] > 0, tuple({tuple({end_of(element, state[0]), state[1] - 1}), literal(true)}),
                     tuple({state, literal(false)}));
    })[0]);
  }

  [[nodiscard]] Expr read_scalar(ScalarKind kind, const Expr& at) const {
    const ScalarKind word = kind == boolean ? u8 : bits_of(kind);
    const auto byte = [&](const Expr& position) { return cast(word, cast(u8, lookup(bytes_, position))); };
    Expr bits = byte(at);
    for (std::int64_t i = 1; i < size_of(kind); ++i) bits = bits | (byte(at + i) << 8 * i);
    if (kind != boolean) return is_float(kind) ? bitcast(kind, bits) : bits;
    return let("byte", bits, [&](const Expr& named) {
      return check(named <= 1, named != 0, malformed("byte {0} is {1}, but a bool is 0 or 1"), {at, named});
    });
  }

  [[nodiscard]] Expr read_logical(const Type& type, const Expr& at) const {
    return let("value", as(type, read(stored_type(type), at)), [&](const Expr& value) {
      return check(is_well_formed(value), value,
                   malformed("the value at byte {0} is outside " + type.to_string()), {at});
    });
  }

  [[nodiscard]] Expr next_start(const Type& type, const Expr& start) const {
    return has_fixed_size(type) ? start + least_size(type) : end_of(type, start);
  }

  [[nodiscard]] Expr read_fields(const Type& type, const Expr& at) const {
    Names names;
    Exprs fields;
    Expr start = at;
    for (const Type& field : type.fields()) {
      fields.push_back(names("field", read(field, start)));
      if (fields.size() < type.fields().size()) start = names("at", next_start(field, start));
    }
    return names.in(as(type, tuple(std::move(fields))));
  }

  // The vector of what `function` makes of the byte at which each element starts.
  [[nodiscard]] Expr map_starts(const Type& element, const Expr& at, const UnaryFunction& function) const {
    const Expr count = read(i64, at);
    const Expr first = at + kLengthSize;
    if (has_fixed_size(element))
      return map(range(count), [&](const Expr& i) { return function(first + i * least_size(element)); });
    const auto step = [&](const Expr& state) {
      const Expr next = tuple({merge(state[0], state[1]), end_of(element, state[1]), state[2] - 1});
      return if_else(state[2] > 0, tuple({next, literal(true)}), tuple({state, literal(false)}));
    };
    const Expr starts =
        in_one_task(appender(i64), [&](const Expr& b) { return iterate(tuple({b, first, count}), step)[0]; });
    return map(result(starts), function);
  }

  [[nodiscard]] Expr read_dictionary(const Type& type, const Expr& at) const {
    const Type entry = element_of(type);
    Names names;
    const Expr rows = names(
        "rows", map_starts(entry, at, [&](const Expr& start) { return tuple({read(entry, start), start}); }));
    const Expr keys = names("keys", key_set(map(rows, [](const Expr& row) { return row[0][0]; })));
    // Keys are numbered as first seen, so the first whose number is not its position is the first repeat.
    const Expr first_repeat = map_with_index(rows, [&](const Expr& i, const Expr& row) {
      return check(find(keys, row[0][0]) == i, tuple({}), malformed("the key at byte {0} is repeated"),
                   {row[1]});
    });
    const Expr distinct = if_else(length(entries(keys)) == length(rows), keys, validated(first_repeat, keys));
    return names.in(with_values(distinct, map(rows, [](const Expr& row) { return row[0][1]; })));
  }

  Expr bytes_;
};

}  // namespace

Expr serialize(const Expr& value) {
  expect_serializable("serialize", value.type());
  if (!is_flat(value.type())) return result(write(appender(i8), value));
  return let("value", value, [](const Expr& named) {
    return result(in_one_task(appender(i8), [&](const Expr& builder) { return write(builder, named); }));
  });
}

Expr deserialize(const Type& type, const Expr& bytes) {
  expect_serializable("deserialize", type);
  expect_bytes("deserialize", bytes.type());
  Names names;
  const Expr all = names("bytes", bytes);
  const Expr end = names("end", Reader(all).end_of(type, integer(0)));
  const Failure trailing = malformed("the value ends at byte {0}, but the data runs to byte {1}");
  // Reading depends on the check, so that no pass can put it first.
  const Expr size = check(end == length(all), end, trailing, {end, length(all)});
  return names.in(let("checked", slice(all, integer(0), size),
                      [&](const Expr& checked) { return Reader(checked).read(type, integer(0)); }));
}

void declare_serialization(Operations& operations) {
  operations.add_tree("serialize(x)", "The whole of `x` in Weld's packed form, as a `vec[i8]`", serialize);
  operations.add_tree("deserialize[T](bytes)", "The `T` in a `vec[i8]` or a `vec[u8]`, which is checked",
                      [](const Call& a) { return deserialize(*a.type, a[0]); });
}

}  // namespace spotweld::ir::ops

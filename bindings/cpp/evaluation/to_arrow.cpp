#include <cerrno>
#include <utility>

#include <spotweld/arrow.h>
#include <spotweld/context.h>

#include "bindings/cpp/access.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/io/arrow/encoder.h"
#include "runtime/io/arrow/export.h"
#include "runtime/io/arrow/origin.h"

namespace spotweld {
namespace {

using ir::Chunk;

Chunk as_one_element(const ir::Value& value, const Type& type) {
  if (value.is_scalar())
    return Chunk::of(ir::own_column(value.scalar().kind, std::vector{value.scalar().bits}), 1);
  Chunk chunk{ir::form_of(type), 1};
  if (chunk.form == ir::Form::structs) {
    for (const Type& field : ir::child_types(type))
      chunk.children.push_back(as_one_element(value.fields()[chunk.children.size()], field));
    return chunk;
  }
  if (value.vector().chunks().size() > 1)
    throw Error(ErrorCode::invalid_value, "to_arrow",
                "a vector in this value is in chunks; evaluate it to join them");
  const std::int64_t length = value.vector().length();
  chunk.column = std::in_range<std::int32_t>(length)
                     ? ir::own_column(ScalarKind::i32, std::vector{0, static_cast<std::int32_t>(length)})
                     : ir::own_column(ScalarKind::i64, std::vector<std::int64_t>{0, length});
  chunk.children = value.vector().chunks();
  return chunk;
}

Value as_vector(const Value& given) {
  const Value value = given.to_host();
  if (value.type().is_vector()) return value;
  if (value.type().is_dictionary())
    return detail::wrap(detail::unwrap(value.entries()), arrow::entry_list(value.type()));
  return detail::wrap(ir::Vector(as_one_element(detail::unwrap(value), value.type())),
                      Type::vector(value.type()));
}

// A table goes column by column, so that those which need no converting are shared.
Value encoded(const Value& vector, const arrow::Field& field, const std::string& parent = "") {
  const Type& element = vector.type().element();
  if (field.layout == arrow::Layout::structure && element.is_structure() && !element.fields().empty()) {
    const std::string place = arrow::place_in_result(field, parent);
    check_children(field, element, place);
    std::vector<Value> columns;
    for (const arrow::Field& child : field.children)
      columns.push_back(encoded(vector.column(columns.size()), child, place));
    return Value::zip(columns);
  }
  const ir::Expr x = ir::variable("x", element);
  if (encode(x, field, parent).is(x)) return vector;
  return evaluate(detail::wrap(ir::ops::map(
      detail::unwrap(AnyLazy(vector)), [&](const ir::Expr& one) { return encode(one, field, parent); })));
}

/// A value on its way out, chunk by chunk.
class Outgoing {
 public:
  Outgoing(const Value& value, const ArrowSchema* wanted)
      : Outgoing(as_vector(value),
                 wanted != nullptr ? std::optional(arrow::read_schema(*wanted)) : std::nullopt) {}

  [[nodiscard]] const std::vector<Chunk>& chunks() const {
    return detail::unwrap(*vector_).vector().chunks();
  }
  void write_schema(ArrowSchema* schema) const { arrow::write_schema(writing_.field, schema); }

  void write_next(ArrowArray* array) {
    *array = {};
    if (next_ == chunks().size()) return;
    const runtime::Memory memory(0);
    arrow::Export::make(memory, detail::evaluate_by_default, vector_)
        ->write(writing_, chunks()[next_], array);
    ++next_;
  }

  /// For a stream's callbacks.
  template <class Work>
  static int attempt(ArrowArrayStream* stream, const Work& work) noexcept {
    auto& outgoing = *static_cast<Outgoing*>(stream->private_data);
    try {
      work(outgoing);
      return 0;
    } catch (const Error& error) {
      outgoing.failure_ = std::current_exception();
      outgoing.message_ = error.what();
      return error.code() == ErrorCode::out_of_memory ? ENOMEM : EINVAL;
    } catch (const std::bad_alloc&) {
      outgoing.message_ = nullptr;
      return ENOMEM;
    }
  }

  [[nodiscard]] const char* message() const { return message_; }

 private:
  Outgoing(const Value& vector, const std::optional<arrow::Field>& wanted)
      : Outgoing(vector, wanted ? *wanted : natural_field(vector.type().element(), arrow::Audience::values),
                 !wanted) {}

  Outgoing(const Value& vector, const arrow::Field& field, bool may_widen)
      : vector_(std::make_shared<const Value>(encoded(vector, field))),
        writing_(vector_->type().element(), field) {
    for (const Chunk& chunk : may_widen ? chunks() : std::span<const Chunk>()) writing_.widen_for(chunk);
  }

  std::shared_ptr<const Value> vector_;
  arrow::Writing writing_;
  std::size_t next_ = 0;
  std::exception_ptr failure_;  ///< Keeps the message alive.
  const char* message_ = nullptr;
};

}  // namespace

void to_arrow(const Value& value, ArrowSchema* schema, ArrowArray* array, const ArrowSchema* wanted) {
  Outgoing outgoing(value, wanted);
  if (outgoing.chunks().size() > 1)
    throw Error(ErrorCode::invalid_value, "to_arrow",
                "this vector is in chunks; evaluate it to join them, or ask for a stream");
  if (schema != nullptr) outgoing.write_schema(schema);
  try {
    if (array != nullptr) outgoing.write_next(array);
  } catch (...) {
    if (schema != nullptr) schema->release(schema);
    throw;
  }
}

void to_arrow(const Value& value, ArrowArrayStream* stream, const ArrowSchema* wanted) {
  using Stream = ArrowArrayStream;
  if (stream == nullptr) throw Error(ErrorCode::invalid_value, "to_arrow", "the stream is a null pointer");
  *stream = {
      .get_schema =
          [](Stream* self, ArrowSchema* schema) {
            return Outgoing::attempt(self, [&](Outgoing& own) { own.write_schema(schema); });
          },
      .get_next =
          [](Stream* self, ArrowArray* array) {
            return Outgoing::attempt(self, [&](Outgoing& own) { own.write_next(array); });
          },
      .get_last_error = [](Stream* self) { return static_cast<Outgoing*>(self->private_data)->message(); },
      .release =
          [](Stream* self) {
            delete static_cast<Outgoing*>(self->private_data);
            self->release = nullptr;
          },
      .private_data = new Outgoing(value, wanted)};
}

}  // namespace spotweld

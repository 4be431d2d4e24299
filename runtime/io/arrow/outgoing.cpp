#include "runtime/io/arrow/outgoing.h"

#include <cerrno>
#include <exception>
#include <utility>

#include "ir/data/leaves.h"
#include "ir/ops/basic/loops.h"
#include "runtime/io/arrow/encoder.h"
#include "runtime/io/arrow/origin.h"

namespace spotweld::arrow {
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

struct TypedVector {
  ir::Vector vector;
  Type element;
};

TypedVector as_vector(const ir::Value& value, const Type& type) {
  if (type.is_vector()) return {value.vector(), type.element()};
  if (type.is_dictionary()) return {value.fields()[ir::kEntries].vector(), entry_list(type).element()};
  return {ir::Vector(as_one_element(value, type)), type};
}

// A table goes column by column, so that those which need no converting are shared.
TypedVector encode_all(const TypedVector& given, const Field& field, Export::Evaluate evaluate,
                       const std::string& parent = "") {
  const Type& element = given.element;
  if (field.layout == Layout::structure && element.is_structure() && !element.fields().empty()) {
    const std::string place = place_in_result(field, parent);
    check_children(field, element, place);
    std::vector<ir::Vector> columns;
    std::vector<Type> types;
    for (std::size_t i = 0; i < field.children.size(); ++i) {
      const Type& type = element.fields()[i];
      if (type.is_logical()) ir::expect_supported(type);
      const TypedVector column =
          encode_all({field_of(given.vector, i), type}, field.children[i], evaluate, place);
      columns.push_back(column.vector);
      types.push_back(column.element);
    }
    return {ir::zip(columns), Type::structure(std::move(types))};
  }
  const ir::Expr x = ir::variable("x", element);
  if (encode(x, field, parent).is(x)) return given;
  const ir::Expr all = ir::ops::map(ir::input(given.vector, Type::vector(element)),
                                    [&](const ir::Expr& one) { return encode(one, field, parent); });
  return {evaluate(all).vector(), all.type().element()};
}

/// A value on its way out, chunk by chunk.
class Outgoing {
 public:
  explicit Outgoing(const ExportRequest& request)
      : Outgoing(request, as_vector(request.value, request.type)) {}

  [[nodiscard]] const std::vector<Chunk>& chunks() const { return encoded_->vector.chunks(); }
  void write_schema(ArrowSchema* schema) const { arrow::write_schema(writing_.field, schema); }

  void write_next(ArrowArray* array) {
    *array = {};
    if (next_ == chunks().size()) return;
    const runtime::Memory memory(0);
    Export::make(memory, evaluate_, encoded_)->write(writing_, chunks()[next_], array);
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
  Outgoing(const ExportRequest& request, const TypedVector& given)
      : Outgoing(request, given,
                 request.wanted != nullptr ? read_schema(*request.wanted)
                                           : natural_field(given.element, Audience::values)) {}

  Outgoing(const ExportRequest& request, const TypedVector& given, const Field& field)
      : evaluate_(request.evaluate),
        encoded_(std::make_shared<const TypedVector>(encode_all(given, field, evaluate_))),
        writing_(encoded_->element, field) {
    if (request.wanted != nullptr) return;
    for (const Chunk& chunk : chunks()) writing_.widen_for(chunk);
  }

  Export::Evaluate evaluate_;
  std::shared_ptr<const TypedVector> encoded_;
  Writing writing_;
  std::size_t next_ = 0;
  std::exception_ptr failure_;  ///< Keeps the message alive.
  const char* message_ = nullptr;
};

}  // namespace

void export_array(const ExportRequest& request, ArrowSchema* schema, ArrowArray* array) {
  Outgoing outgoing(request);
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

void export_stream(const ExportRequest& request, ArrowArrayStream* stream) {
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
      .private_data = new Outgoing(request)};
}

}  // namespace spotweld::arrow

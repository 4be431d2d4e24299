#include <cerrno>
#include <deque>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include <spotweld/arrow.h>

#include "bindings/cpp/access.h"
#include "ir/data/leaves.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/io/arrow/binder.h"
#include "runtime/io/arrow/owned.h"

namespace spotweld {
namespace {

using arrow::Owned;

template <class Struct>
Struct* alive(Struct* given, const char* noun) {
  if (given != nullptr && given->release != nullptr) return given;
  throw Error(ErrorCode::invalid_value, "from_arrow",
              fmt::format("the {} is missing, or has been released", noun));
}

/// All that the imported columns point at.
struct Imported {
  std::deque<Owned<ArrowArray>> arrays;
  arrow::Reader reader;
  std::deque<arrow::Binder> binders;
};

void set_owner(ir::Chunk& chunk, const std::shared_ptr<const void>& owner) {
  chunk.column.owner = owner;
  for (ir::Chunk& child : chunk.children) set_owner(child, owner);
}

ir::Vector chained(const std::shared_ptr<Imported>& imported, std::size_t vector) {
  std::vector<ir::Chunk> chunks;
  for (const arrow::Binder& binder : imported->binders)
    set_owner(chunks.emplace_back(binder.vectors()[vector]), imported);
  return ir::Vector(std::move(chunks));
}

// A table is a zip of its columns, so that taking one leaves the others out of the graph.
ir::Expr decoded(const arrow::Reader& reader, const arrow::Reading& reading, const ir::Vector& stored,
                 const ir::Exprs& tables) {
  const Type type = Type::vector(reading.type);
  if (reading.is_plain()) return ir::input(stored, type);
  if (reading.field.layout == arrow::Layout::structure && reading.type.is_structure() &&
      reading.children.size() > 1) {
    ir::Exprs columns;
    for (const arrow::Reading& child : reading.children)
      columns.push_back(decoded(reader, child, field_of(stored, columns.size()), tables));
    return ir::with_origins(type, ir::zip(columns));
  }
  const compiler::Encoding encoding{reader.encoding().tables, {reader.decoder(reading)}};
  return ir::ops::map_with_index(ir::input(stored, Type::vector(reading.stored_type())),
                                 [&](const ir::Expr& position, const ir::Expr& one) {
                                   return ir::with_origins(reading.type,
                                                           encoding.decode(0, position, one, tables));
                                 });
}

AnyLazy read_arrays(const arrow::Field& field, const std::shared_ptr<Imported>& imported,
                    const std::optional<Type>& element) {
  std::vector<const ArrowArray*> arrays;
  for (const ArrowArray& array : imported->arrays) arrays.push_back(&array);
  const Type type = Type::vector(element ? *element : natural_type(field, arrays));
  if (type.element().is_logical()) ir::expect_supported(type.element());
  imported->reader.add_column(field, type.element());

  std::deque<arrow::Binder>& binders = imported->binders;
  binders.emplace_back(imported->reader);
  for (std::int64_t rows = 0; const ArrowArray* array : arrays) {
    arrow::Binder& binder = binders.emplace_back(imported->reader, &binders.back());
    binder.bind(0, *array, 0, array->length);
    for (std::int64_t i = 0; binder.is_suspect(0) && i < array->length; ++i)
      binder.refuse_nulls(0, *array, i, rows + i);
    rows += array->length;
  }

  const compiler::Encoding& encoding = imported->reader.encoding();
  ir::Exprs tables;
  for (const ir::Expr& table : encoding.tables)
    tables.push_back(ir::input(chained(imported, tables.size()), table.type()));
  return detail::wrap(
      decoded(imported->reader, imported->reader.columns()[0], chained(imported, tables.size()), tables));
}

void check_stream(ArrowArrayStream& stream, int status, const std::string& what) {
  if (status == 0) return;
  const char* cause = stream.get_last_error(&stream);
  throw Error(status == ENOMEM ? ErrorCode::out_of_memory : ErrorCode::io, "from_arrow",
              fmt::format("the stream did not give {}: {}", what,
                          cause != nullptr ? cause : std::generic_category().message(status)));
}

}  // namespace

Type arrow_type(const ArrowSchema& schema) { return natural_type(arrow::read_schema(schema)); }

AnyLazy from_arrow(const ArrowSchema& schema, ArrowArray* array, const std::optional<Type>& element) {
  Owned<ArrowArray> taken(alive(array, "array"));
  const auto imported = std::make_shared<Imported>();
  imported->arrays.emplace_back(static_cast<ArrowArray*>(&taken));
  return read_arrays(arrow::read_schema(schema), imported, element);
}

AnyLazy from_arrow(ArrowArrayStream* stream, const std::optional<Type>& element) {
  Owned<ArrowArrayStream> taken(alive(stream, "stream"));
  Owned<ArrowSchema> schema;
  check_stream(taken, taken.get_schema(&taken, &schema), "its schema");
  const arrow::Field field = arrow::read_schema(schema);
  // So that a type is refused before the stream is spent.
  const Type foreseen = element ? *element : natural_type(field);
  if (foreseen.is_logical()) ir::expect_supported(foreseen);
  arrow::Reader().add_column(field, foreseen);

  const auto imported = std::make_shared<Imported>();
  std::deque<Owned<ArrowArray>>& arrays = imported->arrays;
  do {
    const std::string what = fmt::format("array {}", arrays.size());
    check_stream(taken, taken.get_next(&taken, &arrays.emplace_back()), what);
  } while (arrays.back().release != nullptr);
  arrays.pop_back();
  return read_arrays(field, imported, element);
}

}  // namespace spotweld

#include "runtime/io/arrow/imported.h"

#include <functional>
#include <utility>
#include <vector>

#include "ir/core/logical_type.h"
#include "ir/core/traverse.h"
#include "ir/data/leaves.h"
#include "ir/ops/basic/loops.h"

namespace spotweld::arrow {
namespace {

void set_owner(ir::Chunk& chunk, const std::shared_ptr<const void>& owner) {
  if (chunk.form != ir::Form::structs) chunk.column.owner = owner;
  for (ir::Chunk& child : chunk.children) set_owner(child, owner);
}

ir::Expr decoded_vector(const Reader& reader, const Reading& reading, const ir::Vector& stored,
                        const ir::Exprs& tables, const ir::Rewrite& name = std::identity());

ir::Exprs decoded_columns(const Reader& reader, const Reading& reading, const ir::Vector& stored,
                          const ir::Exprs& tables) {
  if (!is_table(reading)) return {decoded_vector(reader, reading, stored, tables)};
  ir::Exprs columns;
  const auto name = [&](const ir::Expr& data) { return as_column(data, reading.type, columns.size()); };
  for (const Reading& child : reading.children)
    columns.push_back(decoded_vector(reader, child, field_of(stored, columns.size()), tables, name));
  return columns;
}

ir::Expr decoded_vector(const Reader& reader, const Reading& reading, const ir::Vector& stored,
                        const ir::Exprs& tables, const ir::Rewrite& name) {
  if (reading.is_plain()) return name(ir::input(stored, Type::vector(reading.type)));
  if (is_table(reading)) return from_columns(reading, decoded_columns(reader, reading, stored, tables));
  const compiler::Encoding encoding{reader.encoding().tables, {reader.decoder(reading)}};
  return ir::ops::map_with_index(name(ir::input(stored, Type::vector(reading.stored_type()))),
                                 [&](const ir::Expr& position, const ir::Expr& one) {
                                   return ir::with_origins(reading.type,
                                                           encoding.decode(0, position, one, tables));
                                 });
}

}  // namespace

std::shared_ptr<const Reader> reader_of(const Field& field, const Type& element) {
  if (element.is_logical()) ir::expect_supported(element);
  const auto reader = std::make_shared<Reader>();
  reader->add_column(field, element);
  return reader;
}

bool is_table(const Reading& reading) {
  return reading.field.layout == Layout::structure && reading.type.is_structure() &&
         reading.children.size() > 1;
}

ir::Expr from_columns(const Reading& reading, const ir::Exprs& columns) {
  return is_table(reading) ? ir::with_origins(Type::vector(reading.type), ir::zip(columns)) : columns.front();
}

ImportedArrays::ImportedArrays(std::shared_ptr<const Reader> reader, std::int64_t first_row)
    : reader_(std::move(reader)), first_row_(first_row), end_row_(first_row) {
  binders_.emplace_back(*reader_);
}

void ImportedArrays::add(ArrowArray& array) {
  const ArrowArray& own = arrays_.emplace_back(&array);
  Binder& binder = binders_.emplace_back(*reader_, &binders_.back());
  binder.bind(0, own, 0, own.length);
  for (std::int64_t i = 0; binder.is_suspect(0) && i < own.length; ++i)
    binder.refuse_nulls(0, own, i, end_row_ + i);
  end_row_ += own.length;
}

ir::Vector ImportedArrays::chained(std::size_t vector) const {
  const std::shared_ptr<const void> owner = shared_from_this();
  std::vector<ir::Chunk> chunks;
  for (const Binder& binder : binders_) set_owner(chunks.emplace_back(binder.vectors()[vector]), owner);
  return ir::Vector(std::move(chunks));
}

ir::Exprs ImportedArrays::tables() const {
  ir::Exprs inputs;
  for (const ir::Expr& table : reader_->encoding().tables)
    inputs.push_back(ir::input(chained(inputs.size()), table.type()));
  return inputs;
}

ir::Expr ImportedArrays::elements() const {
  const ir::Exprs inputs = tables();
  return decoded_vector(*reader_, reader_->columns()[0], chained(inputs.size()), inputs);
}

ir::Exprs ImportedArrays::columns() const {
  const ir::Exprs inputs = tables();
  return decoded_columns(*reader_, reader_->columns()[0], chained(inputs.size()), inputs);
}

ir::Expr import_arrays(const Field& field, std::deque<Owned<ArrowArray>> arrays,
                       const std::optional<Type>& element) {
  std::vector<const ArrowArray*> addresses;
  for (const ArrowArray& array : arrays) addresses.push_back(&array);
  const auto imported =
      std::make_shared<ImportedArrays>(reader_of(field, element ? *element : natural_type(field, addresses)));
  for (ArrowArray& array : arrays) imported->add(array);
  return imported->elements();
}

}  // namespace spotweld::arrow

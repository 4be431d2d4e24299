#include "runtime/pipeline/words.h"

namespace spotweld::runtime {

using namespace compiler::kernel;
using ir::Chunk;
using ir::Form;

void Arguments::add(const ir::Value& value, const Type& type) {
  if (type.is_scalar()) return add(value.scalar());
  if (type.is_vector()) return add(value.vector().chunks()[0], 0, value.vector().length());
  if (ir::as_builder(type) != nullptr) return;
  for (std::size_t i = 0; const Type& field : ir::child_types(type)) add(value.fields()[i++], field);
}

void Arguments::add(const Chunk& chunk, std::int64_t start, std::int64_t length) {
  add(ir::Scalar::of(length));
  add_storage(chunk, start);
}

void Arguments::add_storage(const Chunk& chunk, std::int64_t start) {
  if (chunk.form != Form::structs) {
    const ir::Column& column = chunk.column;
    const bool is_wide = chunk.form == Form::vectors && column.kind == ScalarKind::i64;
    words.push_back(column.address(start));
    add(ir::Scalar::of(column.stride));
    if (chunk.form == Form::vectors) add(ir::Scalar::of(is_wide));
    ColumnLayout spacing = column.is_packed() ? kPacked : column.is_bitmap() ? kBitmap : kStrided;
    if (chunk.form == Form::scalars && column.stride == 0) spacing = kRepeated;
    if (chunk.form == Form::scalars && is_integer(column.kind) && size_of(column.kind) == 8 &&
        column.stride == 16)
      spacing = kWordOfPair;
    layout += static_cast<char>(spacing + (is_wide ? kWideOffsets : 0));
  }
  for (const Chunk& child : chunk.children) add_storage(child, chunk.form == Form::structs ? start : 0);
}

void Arguments::append(const Arguments& more) {
  words.insert(words.end(), more.words.begin(), more.words.end());
  layout += more.layout;
}

ir::Value OutputReader::read(const Type& type) {
  if (type.is_scalar()) return take(type.scalar());
  if (type.is_vector()) {
    Chunk chunk = Chunk::empty(type.element());
    read_into(chunk);
    return ir::Vector(std::move(chunk));
  }
  ir::Value::Fields fields;
  for (const Type& field : ir::child_types(type)) fields.push_back(read(field));
  return fields;
}

void OutputReader::read_into(Chunk& chunk) { read_storage(chunk, take(ScalarKind::i64).as<std::int64_t>()); }

void OutputReader::read_storage(Chunk& chunk, std::int64_t length) {
  chunk.length = length;
  ir::Column& column = chunk.column;
  if (chunk.form != Form::structs) {
    const Word address = *next_++;
    column.stride = take(ScalarKind::i64).as<std::int64_t>();
    column.move_to(address);
    if (chunk.form == Form::vectors)
      column.kind = take(ScalarKind::boolean).as<bool>() ? ScalarKind::i64 : ScalarKind::i32;
    column.is_result = false;
    column.space = space_;
    // An empty vector may have no memory, and so not even its one offset.
    if (length == 0) column = ir::Column::empty(chunk.form == Form::vectors ? ScalarKind::i32 : column.kind);
    if (length > 0 && owner_of_) column.owner = owner_of_(column.data);
  }
  const std::int64_t child_length = chunk.form == Form::vectors ? chunk.offset(length) : length;
  for (Chunk& child : chunk.children) read_storage(child, child_length);
}

void raise_diagnosed(const Site& site, const TaskHeader& task) {
  std::vector<ir::Scalar> details;
  for (const ScalarKind kind : site.details)
    details.push_back(ir::Scalar::load(kind, &task.details.at(details.size())));
  raise(site.failure, details, task.position < 0 ? std::nullopt : std::optional(task.position));
}

}  // namespace spotweld::runtime

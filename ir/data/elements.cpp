#include "ir/data/elements.h"

#include <utility>

namespace spotweld::ir {
namespace {

class VectorBuilder {
 public:
  explicit VectorBuilder(const Type& element);
  void push(const Value& value);
  Chunk take_chunk();

 private:
  Form form_;
  ScalarKind kind_;
  std::int64_t length_ = 0;
  std::vector<std::byte> scalars_;
  std::vector<std::int64_t> offsets_ = {0};
  std::vector<VectorBuilder> children_;
};

VectorBuilder::VectorBuilder(const Type& element)
    : form_(form_of(element)), kind_(form_ == Form::scalars ? stored_kind(element) : ScalarKind::i64) {
  for (const Type& child : child_types(element)) children_.emplace_back(child);
}

void VectorBuilder::push(const Value& value) {
  if (form_ == Form::scalars) {
    scalars_.resize(scalars_.size() + size_of(kind_));
    value.scalar().store(&scalars_[length_ * size_of(kind_)]);
  } else if (form_ == Form::structs) {
    for (std::size_t i = 0; i < children_.size(); ++i) children_[i].push(value.fields()[i]);
  } else {
    for (std::int64_t i = 0; i < value.vector().length(); ++i) children_[0].push(value.vector().at(i));
    offsets_.push_back(children_[0].length_);
  }
  ++length_;
}

Chunk VectorBuilder::take_chunk() {
  Chunk chunk{form_, length_};
  if (form_ == Form::scalars) {
    chunk.column = own_column(kind_, std::move(scalars_));
  } else if (std::in_range<std::int32_t>(offsets_.back())) {
    chunk.column = own_column(ScalarKind::i32, std::vector<std::int32_t>(offsets_.begin(), offsets_.end()));
  } else {
    chunk.column = own_column(ScalarKind::i64, std::move(offsets_));
  }
  for (VectorBuilder& child : children_) chunk.children.push_back(child.take_chunk());
  return chunk;
}

}  // namespace

Vector make_vector(const Type& element, const std::vector<Value>& values) {
  VectorBuilder builder(element);
  for (const Value& value : values) builder.push(value);
  return Vector(builder.take_chunk());
}

std::vector<Value> elements_of(const Vector& vector) {
  std::vector<Value> values;
  values.reserve(vector.length());
  for (std::int64_t i = 0; i < vector.length(); ++i) values.push_back(vector.at(i));
  return values;
}

Value copy_to_result(const Value& value, const Type& type) {
  return map_vectors(value, type, [](const Vector& vector, const Type& element) {
    return vector.is_result() ? vector : make_vector(element, elements_of(vector));
  });
}

}  // namespace spotweld::ir

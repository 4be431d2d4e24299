#include "ir/interpreter/reference_builder.h"

#include <array>
#include <map>
#include <numeric>

#include "ir/core/combiner.h"
#include "ir/data/elements.h"
#include "ir/data/key_hash.h"
#include "ir/interpreter/combine.h"
#include "ir/interpreter/interpreter.h"

namespace spotweld::ir {

std::optional<std::int64_t> ReferenceBuilder::key_limit() const {
  if (type_.kind == BuilderKind::indexed) return argument_.vector().length();
  if (type_.kind == BuilderKind::partition) return argument_.integer();
  return std::nullopt;
}

Value ReferenceBuilder::result() const {
  std::vector<Value> elements;
  switch (type_.kind) {
    case BuilderKind::append:
      return make_vector(type_.value, merged_);
    case BuilderKind::reduce:
      return finish(reduce([](const Value&) {}));
    case BuilderKind::scan:
      reduce([&](const Value& prefix) { elements.push_back(finish(prefix)); });
      return make_vector(type_.total(), elements);
    case BuilderKind::indexed:
      return make_vector(type_.total(), indexed());
    case BuilderKind::hashed:
      return keyed([&](const std::vector<Value>& values) {
        return finish(std::accumulate(
            values.begin(), values.end(), identity(type_),
            [&](const Value& left, const Value& right) { return combine(type_, left, enter(right)); }));
      });
    case BuilderKind::group:
      return keyed([&](const std::vector<Value>& values) { return make_vector(type_.value, values); });
    case BuilderKind::partition:
      break;
  }
  return make_vector(Type::vector(type_.value), partitioned());
}

Value ReferenceBuilder::enter(const Value& value) const {
  const CustomCombiner* custom = type_.combiner.custom.get();
  return custom != nullptr && custom->enter ? interpret(*custom->enter, std::array{value}) : value;
}

Value ReferenceBuilder::finish(const Value& accumulator) const {
  const CustomCombiner* custom = type_.combiner.custom.get();
  return custom != nullptr && custom->finish ? interpret(*custom->finish, std::array{accumulator})
                                             : accumulator;
}

Value ReferenceBuilder::reduce(const std::function<void(const Value&)>& each) const {
  Value total = identity(type_);
  std::vector<long double> sums(flatten(total).size());
  for (const Value& value : merged_) {
    std::vector<Scalar> totals = flatten(combine(type_, total, enter(value)));
    const std::vector<Scalar> scalars = flatten(value);
    for (std::size_t i = 0; i < totals.size(); ++i) {
      if (type_.combiner != BinaryOp::add || !is_float(totals[i].kind)) continue;
      sums[i] += convert(scalars[i], ScalarKind::f64).as<double>();
      totals[i] = convert(Scalar::of(static_cast<double>(sums[i])), totals[i].kind);
    }
    each(total = unflatten(accumulator_type(type_), totals));
  }
  return total;
}

std::vector<Value> ReferenceBuilder::indexed() const {
  std::vector<Value> elements = elements_of(argument_.vector());
  for (Value& element : elements) element = enter(element);
  for (const Value& entry : merged_) {
    Value& element = elements[entry.fields()[0].integer()];
    element = combine(type_, element, enter(entry.fields()[1]));
  }
  for (Value& element : elements) element = finish(element);
  return elements;
}

Value ReferenceBuilder::keyed(const std::function<Value(const std::vector<Value>&)>& collapse) const {
  std::map<KeyBits, std::vector<Value>> groups;
  std::vector<Value> entries;
  for (const Value& entry : merged_) {
    const Value key = canonical_key(entry.fields()[0], type_.key);
    std::vector<Value>& group = groups[key_bits(key)];
    if (group.empty()) entries.push_back(key);
    group.push_back(entry.fields()[1]);
  }
  for (Value& entry : entries) entry = Value::Fields{entry, collapse(groups[key_bits(entry)])};
  return make_dictionary(make_vector(Type::structure({type_.key, type_.result().value()}), entries));
}

std::vector<Value> ReferenceBuilder::partitioned() const {
  std::vector<std::vector<Value>> groups(argument_.integer());
  for (const Value& entry : merged_) groups[entry.fields()[0].integer()].push_back(entry.fields()[1]);
  std::vector<Value> vectors;
  vectors.reserve(groups.size());
  for (const std::vector<Value>& group : groups) vectors.emplace_back(make_vector(type_.value, group));
  return vectors;
}

}  // namespace spotweld::ir

#include "ir/reference_builder.h"

#include <map>

#include "ir/elements.h"
#include "ir/key_hash.h"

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
      return reduce([](const Value&) {});
    case BuilderKind::scan:
      reduce([&](const Value& prefix) { elements.push_back(prefix); });
      return make_vector(type_.value, elements);
    case BuilderKind::indexed:
      return make_vector(type_.value, indexed());
    case BuilderKind::hashed:
      return make_dictionary(make_vector(type_.merged(), hashed()));
    case BuilderKind::partition:
      break;
  }
  return make_vector(Type::vector(type_.value), partitioned());
}

Value ReferenceBuilder::reduce(const std::function<void(const Value&)>& each) const {
  std::vector<Scalar> totals = flatten(identity(type_));
  std::vector<long double> sums(totals.size());
  for (const Value& value : merged_) {
    const std::vector<Scalar> scalars = flatten(value);
    for (std::size_t i = 0; i < totals.size(); ++i) {
      const ScalarKind kind = totals[i].kind;
      if (type_.op == BinaryOp::add && is_float(kind)) {
        sums[i] += convert(scalars[i], ScalarKind::f64).as<double>();
        totals[i] = convert(Scalar::of(static_cast<double>(sums[i])), kind);
      } else {
        totals[i] = apply(type_.op, totals[i], scalars[i]);
      }
    }
    each(unflatten(type_.value, totals));
  }
  return unflatten(type_.value, totals);
}

std::vector<Value> ReferenceBuilder::indexed() const {
  std::vector<Value> elements = elements_of(argument_.vector());
  for (const Value& entry : merged_) {
    Value& element = elements[entry.fields()[0].integer()];
    element = combine(type_, element, entry.fields()[1]);
  }
  return elements;
}

std::vector<Value> ReferenceBuilder::hashed() const {
  std::map<KeyBits, std::size_t> positions;
  std::vector<Value> entries;
  for (const Value& entry : merged_) {
    const auto [found, is_new] = positions.emplace(key_bits(entry.fields()[0]), entries.size());
    if (is_new) entries.emplace_back(Value::Fields{entry.fields()[0], identity(type_)});
    Value& kept = entries[found->second];
    kept = Value::Fields{kept.fields()[0], combine(type_, kept.fields()[1], entry.fields()[1])};
  }
  return entries;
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

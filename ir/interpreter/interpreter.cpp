#include "ir/interpreter/interpreter.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <utility>

#include "ir/core/arrays.h"
#include "ir/core/error.h"
#include "ir/data/elements.h"
#include "ir/data/key_hash.h"
#include "ir/interpreter/foreign.h"
#include "ir/interpreter/reference_builder.h"
#include "ir/interpreter/watch.h"

namespace spotweld::ir {
namespace {

class Interpreter {
 public:
  explicit Interpreter(Environment& environment) : environment_(environment) {}

  Value evaluate(const Expr& expr) {
    if (expr.as<Variable>() != nullptr) return environment_.at(expr);
    return std::visit([&](const auto& node) { return run(node); }, expr.data().node);
  }

 private:
  /// What a loop reads: a vector, or a range that is never stored.
  struct LoopInput {
    std::int64_t length;
    std::function<Value(std::int64_t)> at;
  };

  struct KeyIndex {
    Vector entries;  ///< Held so that its identity is not reused.
    std::map<KeyBits, std::int64_t> positions;
  };

  [[noreturn]] void fail(const Failure& failure, std::initializer_list<std::int64_t> numbers) const {
    std::vector<Scalar> details;
    for (const std::int64_t number : numbers) details.push_back(Scalar::of(number));
    raise(failure, details, position_);
  }

  Value::Fields evaluate(const Exprs& exprs) {
    Value::Fields values;
    values.reserve(exprs.size());
    for (const Expr& expr : exprs) values.push_back(evaluate(expr));
    return values;
  }

  Value call(const Lambda& lambda, Value::Fields arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      environment_.insert_or_assign(lambda.parameters[i], std::move(arguments[i]));
    }
    return evaluate(lambda.body);
  }

  static Value run(const Literal& node) { return node.value; }
  static Value run(const Input& node) { return *node.value; }
  static Value run(const Variable& /*node*/) { internal_error("a variable without its node"); }
  static Value run(const Range& /*node*/) { internal_error("a range outside a loop"); }

  Value run(const Let& node) {
    for (const auto& [variable, value] : node.bindings)
      environment_.insert_or_assign(variable, evaluate(value));
    return evaluate(node.body);
  }

  Value run(const Unary& node) { return apply(node.op, evaluate(node.operand).scalar()); }
  Value run(const Cast& node) { return convert(evaluate(node.operand).scalar(), node.kind); }
  Value run(const As& node) { return evaluate(node.operand); }
  Value run(const Hash& node) { return Scalar::of(hash_of(key_of(node.key))); }
  Value run(const Extern& node) { return call_foreign(node, evaluate(node.arguments)); }

  Value run(const Bytewise& node) {
    std::array<std::string, 2> texts;
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const Vector bytes = evaluate(node.operands[i]).vector();
      const std::int64_t count =
          node.op == ByteOp::first_word ? std::min<std::int64_t>(bytes.length(), 8) : bytes.length();
      for (std::int64_t at = 0; at < count; ++at) texts.at(i) += bytes.at(at).scalar().as<char>();
    }
    auto& [left, right] = texts;
    // clang-format off
    switch (node.op) {
      case ByteOp::first_word: return Scalar::load(ScalarKind::u64, left.append(8, '\0').data());
      case ByteOp::same: return Scalar::of(left == right);
      case ByteOp::compare: return Scalar::of<std::int32_t>(left < right ? -1 : left == right ? 0 : 1);
      default: return Scalar::of(static_cast<std::int64_t>(left.find(right)));
    }
    // clang-format on
  }

  Value run(const Bitcast& node) {
    const Scalar operand = evaluate(node.operand).scalar();
    return Scalar::load(node.kind, &operand.bits);
  }

  Value run(const WithValues& node) {
    Value::Fields parts = evaluate(node.dictionary).fields();
    const std::array columns = {field_of(parts[kEntries].vector(), 0), evaluate(node.values).vector()};
    expect_lengths(columns[0].length(), columns[1].length());
    parts[kEntries] = zip(columns);
    return parts;
  }

  Value run(const Binary& node) {
    const Scalar left = evaluate(node.left).scalar();
    const Scalar right = evaluate(node.right).scalar();
    if (is_division(node.op) && is_integer(right.kind) && right.bits == 0) fail(failures::division(), {});
    return apply(node.op, left, right);
  }

  Value run(const If& node) {
    return evaluate(evaluate(node.condition).scalar().as<bool>() ? node.on_true.body : node.on_false.body);
  }

  Value run(const Check& node) {
    const bool holds = evaluate(node.condition).scalar().as<bool>();
    Value value = evaluate(node.value);
    if (!holds) raise(node.failure, flatten(evaluate(node.details)), position_);
    for (const Expr& detail : node.details) {
      if (!is_atom(detail)) evaluate(detail);
    }
    return value;
  }

  Value run(const Iterate& node) {
    Value state = evaluate(node.initial);
    for (bool again = true; again;) {
      poll(watch_);
      const Value next = call(node.step, {state});
      state = next.fields()[0];
      again = next.fields()[1].scalar().as<bool>();
    }
    return state;
  }

  Value run(const MakeStruct& node) { return evaluate(node.values); }
  Value run(const GetField& node) { return evaluate(node.structure).fields()[node.index]; }
  Value run(const MakeVector& node) { return make_vector(node.values[0].type(), evaluate(node.values)); }
  Value run(const Length& node) { return Scalar::of(evaluate(node.vector).vector().length()); }
  Value run(const Entries& node) { return evaluate(node.dictionary).fields()[kEntries]; }

  Value run(const Lookup& node) {
    const Vector vector = evaluate(node.vector).vector();
    const std::int64_t index = evaluate(node.index).integer();
    if (index < 0 || index >= vector.length()) fail(failures::lookup(), {index, vector.length()});
    return vector.at(index);
  }

  Value run(const Slice& node) {
    const Vector vector = evaluate(node.vector).vector();
    const std::int64_t start = evaluate(node.start).integer();
    const std::int64_t size = evaluate(node.size).integer();
    if (start < 0 || start > vector.length() || size < 0)
      fail(failures::slice(), {start, size, vector.length()});
    return vector.slice(start, std::min(size, vector.length() - start));
  }

  Value run(const Zip& node) {
    std::vector<Vector> vectors;
    for (const Value& value : evaluate(node.vectors)) vectors.push_back(value.vector());
    for (const Vector& vector : vectors) expect_lengths(vectors[0].length(), vector.length());
    return zip(vectors);
  }

  Value run(const Segments& node) {
    const Vector offsets = evaluate(node.offsets).vector();
    const Vector values = evaluate(node.values).vector();
    if (offsets.length() == 0) fail(failures::no_offsets(), {});
    std::vector<Value> segments;
    std::int64_t previous = 0;
    for_each_position(offsets.length(), [&](std::int64_t i) {
      const std::int64_t offset = offsets.at(i).integer();
      if (offset < previous || offset > values.length())
        fail(failures::offsets(), {offset, previous, values.length()});
      if (i > 0) segments.emplace_back(values.slice(previous, offset - previous));
      previous = offset;
    });
    return make_vector(node.values.type(), segments);
  }

  Value run(const Tabulate& node) {
    const Value::Fields extents = evaluate(node.extents);
    std::vector<Value> elements;
    for_each_position(count_of(extents), [&](std::int64_t position) {
      Value::Fields indices(extents.size());
      for (std::size_t axis = extents.size(); axis-- > 0; position /= extents[axis].integer())
        indices[axis] = Scalar::of(position % extents[axis].integer());
      elements.push_back(call(node.body, std::move(indices)));
    });
    return make_vector(node.body.body.type(), elements);
  }

  Value run(const Index& node) {
    const Vector vector = evaluate(node.vector).vector();
    const Value::Fields extents = evaluate(node.extents);
    const Value::Fields indices = evaluate(node.indices);
    if (node.is_unchecked) expect_lengths(count_of(extents), vector.length());
    std::uint64_t wrapped = 0;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      const std::int64_t index = indices[axis].integer();
      const std::int64_t extent = extents[axis].integer();
      if (index < 0 || index >= extent) fail(failures::index(), {index, extent});
      wrapped = wrapped * extent + index;
    }
    const auto position = static_cast<std::int64_t>(wrapped);
    if (position < 0 || position >= vector.length()) fail(failures::lookup(), {position, vector.length()});
    return vector.at(position);
  }

  Value run(const MatMul& node) { return evaluate(expanded(node)); }

  static std::int64_t count_of(const Value::Fields& extents) {
    double count = 1;
    for (const Value& extent : extents)
      count *= static_cast<double>(std::max<std::int64_t>(extent.integer(), 0));
    return convert(Scalar::of(count), ScalarKind::i64).as<std::int64_t>();
  }

  Value run(const Sort& node) {
    std::vector<Value> values = elements_of(evaluate(node.vector).vector());
    // A merge sort of our own, since std::stable_sort may read out of bounds if `compare` is no order.
    for (std::size_t width = 1; width < values.size(); width *= 2) {
      std::vector<Value> merged;
      for (std::size_t left = 0; left < values.size(); left = merged.size()) {
        const std::size_t middle = std::min(left + width, values.size());
        const std::size_t end = std::min(middle + width, values.size());
        for (std::size_t right = middle; merged.size() < end;) {
          const bool take_right =
              left == middle ||
              (right < end && call(node.compare, {values[left], values[right]}).integer() > 0);
          merged.push_back(values[take_right ? right++ : left++]);
        }
      }
      values = std::move(merged);
    }
    return make_vector(node.vector.type().element(), values);
  }

  Value run(const Find& node) {
    const Vector entries = evaluate(node.dictionary).fields()[kEntries].vector();
    const KeyBits key = key_bits(key_of(node.key));
    const auto [index, is_new] = indexes_.try_emplace(entries.identity(), KeyIndex{entries, {}});
    auto& positions = index->second.positions;
    for (std::int64_t i = 0; is_new && i < entries.length(); ++i)
      positions.emplace(key_bits(entries.at(i).fields()[0]), i);
    const auto found = positions.find(key);
    return Scalar::of(found == positions.end() ? std::int64_t{-1} : found->second);
  }

  Value run(const NewBuilder& node) {
    const Value argument = node.arguments.empty() ? Value() : evaluate(node.arguments[0]);
    auto builder = std::make_shared<ReferenceBuilder>(*as_builder(node.type), argument);
    if (builder->key_limit().value_or(0) < 0) fail(failures::group_count(), {argument.integer()});
    return builder;
  }

  // Builders are linear, so changing one in place cannot be seen.
  Value run(const Merge& node) {
    Value builder = evaluate(node.builder);
    Value value = evaluate(node.value);
    if (const auto limit = builder.builder().key_limit()) {
      const std::int64_t key = value.fields()[0].integer();
      if (key < 0 || key >= *limit)
        fail(failures::key(name_of(builder.builder().type().kind)), {key, *limit});
    }
    builder.builder().merge(std::move(value));
    return builder;
  }

  Value run(const For& node) {
    std::vector<LoopInput> sources;
    for (const Expr& input : node.inputs) sources.push_back(source(input));
    for (const LoopInput& source : sources) expect_lengths(sources[0].length, source.length);
    Value builder = evaluate(node.builder);
    for_each_position(sources[0].length, [&](std::int64_t i) {
      Value::Fields arguments = {builder, Scalar::of(i)};
      for (const LoopInput& source : sources) arguments.push_back(source.at(i));
      builder = call(node.body, std::move(arguments));
    });
    return builder;
  }

  Value run(const Result& node) { return finish(evaluate(node.builder)); }

  static Value finish(const Value& builders) {
    if (!builders.is_structure()) return builders.builder().result();
    Value::Fields results;
    for (const Value& builder : builders.fields()) results.push_back(finish(builder));
    return results;
  }

  LoopInput source(const Expr& input) {
    const auto* range = input.as<Range>();
    if (range == nullptr) {
      const Vector vector = evaluate(input).vector();
      return {vector.length(), [vector](std::int64_t i) { return vector.at(i); }};
    }
    __extension__ using Wide = __int128;
    const std::int64_t start = evaluate(range->start).integer();
    const std::int64_t end = evaluate(range->end).integer();
    const std::int64_t stride = evaluate(range->stride).integer();
    const Wide count = stride == 0 ? 0 : (Wide{end} - start + stride + (stride > 0 ? -1 : 1)) / stride;
    if (stride == 0 || count > std::numeric_limits<std::int64_t>::max())
      fail(failures::range(), {start, end, stride});
    return {static_cast<std::int64_t>(std::max<Wide>(count, 0)),
            [=](std::int64_t i) { return Scalar::of(static_cast<std::int64_t>(start + Wide{i} * stride)); }};
  }

  Value key_of(const Expr& key) { return canonical_key(evaluate(key), key.type()); }

  void expect_lengths(std::int64_t first, std::int64_t other) const {
    if (first != other) fail(failures::zip(), {first, other});
  }

  void for_each_position(std::int64_t count, const std::function<void(std::int64_t)>& step) {
    const bool is_outermost = !position_;
    for (std::int64_t i = 0; i < count; ++i) {
      if (is_outermost) position_ = i;
      poll(watch_);
      step(i);
    }
    if (is_outermost) position_.reset();
  }

  Environment& environment_;
  Watch* watch_ = Watch::current();
  std::optional<std::int64_t> position_;
  std::map<const void*, KeyIndex> indexes_;
};

}  // namespace

Value interpret(const Expr& expr, Environment& environment) {
  return Interpreter(environment).evaluate(expr);
}

Value interpret(const Lambda& program, std::span<const Value> arguments) {
  Environment environment;
  for (std::size_t i = 0; i < arguments.size(); ++i) environment.emplace(program.parameters[i], arguments[i]);
  return copy_to_result(interpret(program.body, environment), program.body.type());
}

}  // namespace spotweld::ir

#include "ir/graph/key.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory_resource>
#include <type_traits>
#include <unordered_map>

#include "ir/core/combiner.h"
#include "ir/graph/placement.h"

namespace spotweld::ir {
namespace {

using Identity = std::pmr::vector<std::int64_t>;

void describe_memory(const Chunk& chunk, Identity& identity) {
  const Column& column = chunk.column;
  identity.insert(identity.end(),
                  {chunk.length, static_cast<std::int64_t>(column.address()), column.stride,
                   static_cast<std::int64_t>(column.kind), std::bit_cast<std::intptr_t>(column.source),
                   static_cast<std::int64_t>(column.tag)});
  for (const Chunk& child : chunk.children) describe_memory(child, identity);
}

/// Writes each node once, parents first: its kind, its attributes, and how many children follow. A node that
/// is met again is written as its number.
class KeyWriter {
 public:
  /// `computed` is null for a program.
  explicit KeyWriter(const Computed* computed) : computed_(computed) {
    key_.structure.resize(kUsualBytes);
    pending_.reserve(kUsualNodes);
    numbers_.reserve(kUsualNodes);
  }

  GraphKey write(const auto& root) && {
    for (add(root); !pending_.empty();) {
      const Expr& node = *pending_.back();
      pending_.pop_back();
      const auto first_child = std::ssize(pending_);
      write_node(node);
      std::reverse(pending_.begin() + first_child, pending_.end());
    }
    if (computed_ != nullptr) write_ages();
    key_.structure.resize(size_);
    return std::move(key_);
  }

 private:
  static constexpr std::size_t kUsualBytes = 512;
  static constexpr std::size_t kUsualNodes = 64;
  static constexpr std::uint8_t kMetBefore = std::variant_size_v<Node>;
  static constexpr std::uint8_t kComputed = kMetBefore + 1;

  void write_node(const Expr& node) {
    const Node& content = node.data().node;
    // A node with one owner is met once.
    if (node.shared().use_count() > 1 && node.as<Literal>() == nullptr) {
      const auto [entry, is_new] = numbers_.try_emplace(&node.data(), count_);
      if (!is_new) return add_all(kMetBefore, entry->second);
      if (const Value* value = computed_value(node)) {
        ++count_;
        add_all(kComputed, node.type());
        return add_leaf(node, *value, 0);
      }
    }
    count_ += node.as<Literal>() == nullptr ? 1 : 0;
    add(static_cast<std::uint8_t>(content.index()));
    std::visit(
        [&](const auto& typed) { std::apply([&](const auto&... all) { add_all(all...); }, typed.fields()); },
        content);
    if (const auto* data = node.as<Input>()) return add_leaf(node, *data->value, data->group);
    if (computed_ != nullptr && !is_atom(node)) add_for_placement(node);
  }

  [[nodiscard]] const Value* computed_value(const Expr& node) const {
    if (computed_ == nullptr || computed_->empty()) return nullptr;
    const auto found = computed_->find(node);
    return found == computed_->end() ? nullptr : &found->second;
  }

  void add_leaf(const Expr& node, const Value& value, std::uint8_t group) {
    const std::size_t place = place_of(node.type(), value, group);
    if (key_.leaves.empty()) {
      key_.leaves.reserve(kUsualNodes / 8);
      key_.inputs.reserve(kUsualNodes / 8);
    }
    if (place == key_.inputs.size()) key_.inputs.push_back(value);
    key_.leaves.emplace_back(&node, place);
    add_count(place);
  }

  std::size_t place_of(const Type& type, const Value& value, std::uint8_t group) {
    const std::size_t next = key_.inputs.size();
    if (group != 0) return scalars_.try_emplace({group, value.scalar().bits}, next).first->second;
    if (!type.is_vector() || value.deferred() != nullptr) return next;
    Identity identity(&memory_);
    for (const Chunk& chunk : value.vector().chunks()) describe_memory(chunk, identity);
    for (auto [same, end] = vectors_.equal_range(identity); same != end; ++same) {
      if (*same->second.first == type) return same->second.second;
    }
    vectors_.emplace(std::move(identity), std::pair(&type, next));
    return next;
  }

  // What placement.cpp reads besides the structure. A divisor may be known by the name that a let gives it.
  void add_for_placement(const Expr& node) {
    const auto add_whether_zero = [&](const Expr& number) {
      const auto* data = number.as<Input>();
      if (data != nullptr && data->value->is_scalar() && is_integer(data->value->scalar().kind))
        add(data->value->scalar().bits == 0);
    };
    if (const auto* binary = node.as<Binary>(); binary != nullptr && is_division(binary->op))
      add_whether_zero(binary->right);
    if (const auto* block = node.as<Let>()) {
      for (const Binding& binding : block->bindings) {
        add(traits(binding.value).has_check);
        add_whether_zero(binding.value);
      }
    }
    if (node.as<If>() != nullptr || is_bulky(node)) ages_.push_back(node.data().serial);
  }

  // Placement asks only whether a node is older than a function, and which of two functions is older.
  void write_ages() {
    std::ranges::sort(functions_);
    for (const std::uint64_t serial : ages_)
      add_count(std::ranges::upper_bound(functions_, serial) - functions_.begin());
  }

  [[gnu::always_inline]] void add_bytes(const void* bytes, std::size_t count) {
    if (size_ + count > key_.structure.size()) key_.structure.resize(2 * (size_ + count));
    std::memcpy(key_.structure.data() + size_, bytes, count);
    size_ += count;
  }

  void add_count(std::size_t count) {
    constexpr std::uint8_t kLong = 255;
    add(static_cast<std::uint8_t>(std::min<std::size_t>(count, kLong)));
    if (count >= kLong) add(count);
  }

  void add_all(const auto&... fields) { (add(fields), ...); }

  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void add(T number) {
    add_bytes(&number, sizeof(number));
  }

  template <class T>
  void add(const std::vector<T>& items) {
    add_count(items.size());
    for (const T& item : items) add(item);
  }

  template <class T>
  void add(const std::optional<T>& item) {
    add(item.has_value());
    if (item) add(*item);
  }

  void add(const std::string& text) {
    add_count(text.size());
    add_bytes(text.data(), text.size());
  }

  void add(const Expr& child) { pending_.push_back(&child); }
  void add(const Binding& binding) { add_all(binding.value, binding.variable); }
  void add(const Scalar& scalar) { add_all(scalar.kind, scalar.bits); }
  void add(const Failure& failure) { add_all(failure.code, failure.operation, failure.message); }
  void add(Function::Address address) { add(std::bit_cast<std::uintptr_t>(address)); }
  void add(const std::shared_ptr<const Value>& /*data*/) {}

  void add(const Lambda& lambda) {
    add_all(lambda.parameters, lambda.body);
    if (computed_ == nullptr || lambda.parameters.empty()) return;
    ages_.push_back(functions_.emplace_back(lambda.parameters.back().data().serial));
  }

  // A combiner is closed and is not placed, so the age of its functions does not count.
  void add_code(const Lambda& code) { add_all(code.parameters, code.body); }

  void add(const Combiner& combiner) {
    const CustomCombiner* custom = combiner.custom.get();
    add_all(combiner.op, custom != nullptr);
    if (custom == nullptr) return;
    const auto [entry, is_new] = combiners_.try_emplace(custom, combiners_.size());
    add_count(entry->second);
    if (!is_new) return;
    add_all(custom->name, custom->is_commutative, custom->has_true_identity, custom->identity,
            custom->enter.has_value(), custom->finish.has_value());
    add_code(custom->function);
    if (custom->enter) add_code(*custom->enter);
    if (custom->finish) add_code(*custom->finish);
  }

  void add(const Type& type) {
    const Type::Kind kind = type.kind();
    add(kind);
    if (computed_ != nullptr) add(type.origin());
    // clang-format off
    switch (kind) {
      case Type::Kind::scalar: return add(type.scalar());
      case Type::Kind::vector: return add(type.element());
      case Type::Kind::structure: return add_all(type.fields(), type.field_names());
      case Type::Kind::dictionary: return add_all(type.key(), type.value());
      case Type::Kind::nullable: return add(type.non_null());
      case Type::Kind::simd: return add(type.lane());
      case Type::Kind::string: return;
      case Type::Kind::logical: return add(type.to_string());
      case Type::Kind::builder: break;
    }
    // clang-format on
    const BuilderType& builder = *as_builder(type);
    add_all(builder.kind, builder.value, builder.key, builder.combiner);
  }

  const Computed* computed_;
  GraphKey key_;
  std::size_t size_ = 0;  ///< How much of the structure is written.
  std::uint32_t count_ = 0;
  std::array<std::byte, 4096> first_memory_;
  std::pmr::monotonic_buffer_resource memory_{first_memory_.data(), first_memory_.size()};
  std::pmr::vector<const Expr*> pending_{&memory_};
  std::pmr::unordered_map<const ExprData*, std::uint32_t> numbers_{&memory_};
  std::pmr::map<const CustomCombiner*, std::size_t> combiners_{&memory_};
  std::pmr::map<std::pair<std::uint8_t, std::uint64_t>, std::size_t> scalars_{&memory_};
  std::pmr::multimap<Identity, std::pair<const Type*, std::size_t>> vectors_{&memory_};
  std::pmr::vector<std::uint64_t> functions_{&memory_};  ///< When their parameters were made.
  std::pmr::vector<std::uint64_t> ages_{&memory_};
};

}  // namespace

GraphKey key_of_graph(const Expr& root, const Computed& computed) { return KeyWriter(&computed).write(root); }

std::string key_of_program(const Lambda& program) { return KeyWriter(nullptr).write(program).structure; }

}  // namespace spotweld::ir

#include "compiler/passes/fuse_arrays.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/fusion.h"
#include "compiler/passes/remove_dead_code.h"
#include "compiler/passes/share_subexpressions.h"
#include "compiler/passes/simplify.h"
#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

// To store an element and load it again costs about as much as this many reads and additions.
constexpr int kCostOfStoring = 6;
constexpr int kCostOfDividing = 4;
constexpr int kTooCostly = 1 << 10;
// A cheap array is copied into so many places at most.
constexpr std::size_t kMostCopies = 8;
// Arrays that only choose among elements join up to so many choices, as those of a padded cube do.
constexpr int kMostMoves = 27;

bool is_position(const Expr& value) { return value.type() == ScalarKind::i64; }

// Of a node's own work on elements. Arithmetic on positions leaves the innermost loop, and so is free.
int cost_of(const Expr& node) {
  if (own_traits(node.data().node).has_loop) return kTooCostly;
  if (const auto* unary = node.as<Unary>())
    return is_transcendental(unary->op) ? kTooCostly : unary->op == UnaryOp::sqrt ? kCostOfDividing : 1;
  const auto* binary = node.as<Binary>();
  if (binary == nullptr) return node.as<Cast>() != nullptr || node.as<Hash>() != nullptr ? 1 : 0;
  if (is_transcendental(binary->op)) return kTooCostly;
  if (is_division(binary->op)) return kCostOfDividing;
  return is_position(binary->left) || binary->left.type() == ScalarKind::boolean ? 0 : 1;
}

int size_of_code(const Expr& code) {
  int nodes = 0;
  for_each_node(code, [&](const Expr& node) { nodes += is_atom(node) || node.as<Let>() != nullptr ? 0 : 1; });
  return nodes;
}

Expr tidied(const Expr& value) {
  const auto tidy = [](const Expr& code) {
    return remove_dead_code(simplify(share_subexpressions(simplify(code))));
  };
  const auto* array = value.as<Tabulate>();
  return array == nullptr ? value
                          : make(Tabulate{array->extents, {array->body.parameters, tidy(array->body.body)}});
}

/// Fuses the arrays that one `let` binds, from the last to the first. An array's readers have then taken
/// their own places, so that those which meet in one loop count once.
class ArrayFusion {
 public:
  explicit ArrayFusion(const Let& block) {
    for (const auto& [variable, value] : block.bindings) add(variable, value);
    add(variable("body", block.body.type()), block.body);
    for (Entry& entry : entries_) weigh(entry);
  }

  std::optional<Expr> fuse() && {
    bool is_changed = false;
    for (std::size_t i = entries_.size() - 1; i-- > 0;) {
      if (entries_[i].array == nullptr || !is_worth_fusing(entries_[i])) continue;
      for (const std::size_t reader : entries_[i].readers) put_into(reader, entries_[i]);
      for (const auto& [read, accesses] : entries_[i].accesses) {
        if (Entry* source = find(read)) source->readers.erase(i);
      }
      is_changed = entries_[i].is_gone = true;
    }
    if (!is_changed) return std::nullopt;
    std::vector<Binding> kept;
    for (const Entry& entry : std::span(entries_).first(entries_.size() - 1)) {
      if (!entry.is_gone) kept.push_back({entry.variable, entry.value});
    }
    return let(std::move(kept), entries_.back().value);
  }

 private:
  struct Entry {
    Expr variable;
    Expr value;
    const Tabulate* array = nullptr;  ///< The value as it was given, if that may move.
    ExprMap<Accesses> accesses;
    std::set<std::size_t> readers;
    int cost = 0;  ///< Of an element, with those of the arrays that are likely to be fused into it.
    bool only_moves = false;  ///< Whether it computes nothing but positions.
    bool is_view = false;
    bool is_tidy = true;
    bool is_gone = false;
  };

  Entry* find(const Expr& variable) {
    const auto found = places_.find(variable);
    return found == places_.end() ? nullptr : &entries_[found->second];
  }

  void add(const Expr& variable, const Expr& value) {
    places_.emplace(variable, entries_.size());
    entries_.push_back({variable, value, movable_array(value)});
    set(entries_.size() - 1, value);
  }

  void set(std::size_t place, const Expr& value) {
    Entry& entry = entries_[place];
    entry.value = value;
    entry.accesses = find_accesses(value);
    for (const auto& [read, accesses] : entry.accesses) {
      if (Entry* source = find(read)) source->readers.insert(place);
    }
  }

  void weigh(Entry& entry) {
    if (entry.array == nullptr) return;
    int own = 0;
    std::size_t reads = 0;
    for_each_node(entry.array->body.body, [&](const Expr& node) { own += cost_of(node); });
    for (const auto& [read, accesses] : entry.accesses) {
      const Entry* source = find(read);
      const bool joins =
          source != nullptr && source->array != nullptr && !accesses.repeats &&
          (source->cost <= kCostOfStoring || (source->readers.size() == 1 && accesses.reads.size() == 1));
      reads += accesses.reads.size();
      entry.cost += static_cast<int>(accesses.reads.size()) * (joins ? std::max(source->cost, 1) : 1);
    }
    entry.cost = std::min(entry.cost + own, kTooCostly);
    entry.only_moves = own == 0;
    entry.is_view = own == 0 && reads <= 1;
  }

  bool is_worth_fusing(const Entry& entry) {
    std::size_t reads = 0;
    bool repeats = false;
    bool only_moves = entry.only_moves;
    const int size = size_of_code(entry.value);
    for (const std::size_t place : std::set(entry.readers)) {
      Entry& reader = entries_[place];
      // Reads of the same element become one.
      if (!reader.is_tidy && reader.accesses[entry.variable].reads.size() > 1) {
        set(place, tidied(reader.value));
        reader.is_tidy = true;
      }
      const Accesses& accesses = reader.accesses[entry.variable];
      const int growth = size * static_cast<int>(accesses.reads.size());
      if (!accesses.fit(*entry.array) || size_of_code(reader.value) + growth > kHeaviestFusedLoop)
        return false;
      reads += accesses.reads.size();
      repeats |= accesses.repeats;
      only_moves &= reader.only_moves;
    }
    return entry.is_view ||
           (only_moves && entry.readers.size() == 1 && static_cast<int>(reads) * entry.cost <= kMostMoves) ||
           (!repeats && (reads <= 1 || (entry.cost <= kCostOfStoring && reads <= kMostCopies)));
  }

  void put_into(std::size_t reader, const Entry& entry) {
    const Rewrite rewrite = [&](const Expr& expr) {
      if (!traits(expr).may_fail) return expr;
      const Expr inner = map_children(expr, rewrite);
      const auto* read = inner.as<Index>();
      return read != nullptr && read->vector.is(entry.variable) ? element_at(*entry.array, read->indices)
                                                                : inner;
    };
    set(reader, rewrite(entries_[reader].value));
    entries_[reader].is_tidy = false;
  }

  std::vector<Entry> entries_;  ///< The bindings, and then the body.
  ExprMap<std::size_t> places_;
};

}  // namespace

Expr fuse_arrays(const Expr& program) {
  if (!traits(program).has_loop) return program;
  const Expr inner = map_children(program, fuse_arrays);
  const auto* block = inner.as<Let>();
  const auto is_array = [](const Binding& binding) { return binding.value.as<Tabulate>() != nullptr; };
  if (block == nullptr || std::ranges::none_of(block->bindings, is_array)) return inner;
  return ArrayFusion(*block).fuse().value_or(inner);
}

}  // namespace spotweld::compiler

#include "runtime/jobs/anndata/selection.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/registry.h"
#include "ir/ops/relational/reindex.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/matrix.h"
#include "runtime/graph/strings.h"
#include "runtime/jobs/anndata/graphs.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs::anndata {
namespace {

using ir::Expr;
using Kind = Element::Kind;
using Places = std::vector<std::int64_t>;
namespace ops = ir::ops;

constexpr std::array kAxisNouns = {"cell", "gene"};
constexpr std::array kAxisTables = {"obs", "var"};

Places evaluated_places(const Expr& positions, runtime::Engine& engine) {
  const ir::Chunk chunk = engine.evaluate(positions).vector().chunks().front();
  const auto* first = reinterpret_cast<const std::int64_t*>(chunk.column.data);
  return {first, first + chunk.length};
}

// Names that are not wanted may repeat, as the symbols of genes often do.
Places places_of_names(const Element& root, std::size_t axis, const Expr& key, runtime::Engine& engine) {
  const std::vector<std::string> wanted =
      runtime::strings_in(engine.evaluate(ops::map(key, ops::value_or_error)).vector().chunks().front());
  std::unordered_map<std::string_view, std::int64_t> found;
  for (const std::string& name : wanted) found.emplace(name, kAbsent);
  const std::vector<std::string> names = evaluated_names(*root.find(kAxisTables[axis]), "select", engine);
  for (std::int64_t i = 0; i < std::ssize(names); ++i) {
    const auto entry = found.find(names[i]);
    if (entry == found.end()) continue;
    if (entry->second != kAbsent) {
      throw Error(
          ErrorCode::invalid_value, "select",
          fmt::format("the {}s {} and {} are both called {}\n  hint: select by position, or by a mask",
                      kAxisNouns[axis], entry->second, i, io::excerpt(names[i])));
    }
    entry->second = i;
  }
  Places places;
  for (const std::string& name : wanted) {
    if (places.emplace_back(found.at(name)) != kAbsent) continue;
    throw Error(ErrorCode::missing_key, "select",
                fmt::format("no {} is called {}", kAxisNouns[axis], io::excerpt(name)),
                std::ssize(places) - 1);
  }
  return places;
}

Places places_of_mask(std::int64_t extent, std::size_t axis, const Expr& key, runtime::Engine& engine) {
  const Expr mask = evaluated(key, engine);
  if (const std::int64_t length = evaluated_length(mask, engine); length != extent) {
    throw Error(
        ErrorCode::out_of_range, "select",
        fmt::format("the mask has {} elements, but there are {} {}s", length, extent, kAxisNouns[axis]));
  }
  return evaluated_places(ops::call_on_values("flatnonzero", {mask}), engine);
}

Places places_of_integers(std::int64_t extent, std::size_t axis, const Expr& key, runtime::Engine& engine) {
  // The -1 that `reindex` gives for an absent id must not count from the end.
  const bool may_wrap = is_signed(key.type().element().non_null().scalar()) &&
                        key.type().element().origin() != ops::kPositionsOrigin;
  const auto widened = [](const Expr& one) { return ir::cast(ScalarKind::i64, ops::value_or_error(one)); };
  Places places = evaluated_places(ops::map(key, widened), engine);
  for (std::int64_t& place : places) {
    if (place >= extent || place < (may_wrap ? -extent : 0)) {
      throw Error(ErrorCode::out_of_range, "select",
                  fmt::format("there is no {0} {1}: there are {2} {0}s", kAxisNouns[axis], place, extent),
                  &place - places.data());
    }
    if (place < 0) place += extent;
  }
  return places;
}

Positions unless_all(Places places, std::int64_t extent) {
  bool is_all = std::ssize(places) == extent;
  for (std::int64_t i = 0; is_all && i < extent; ++i) is_all = places[i] == i;
  return is_all ? nullptr : std::make_shared<const Places>(std::move(places));
}

// Elements that were picked alike before share their positions, and go on sharing them.
class Picker {
 public:
  Element pick(Element element, const std::array<Positions, 2>& picks, const std::string& name) {
    if ((picks[0] == nullptr && picks[1] == nullptr) || element.kind == Kind::null ||
        element.kind == Kind::unreadable)
      return element;
    if (element.kind == Kind::mapping)
      return Element::unreadable(name,
                                 "Spotweld does not know its encoding, and so cannot take a subset of it");
    if (element.kind != Kind::categorical) {
      for (Member& member : element.members) member.element = pick(std::move(member.element), picks, name);
    }
    if (picks[0] != nullptr && !element.blocks.empty()) element.blocks = rows_of(element, picks[0]);
    for (Block& block : element.blocks) block.picks[1] = composed(block.picks[1], picks[1]);
    for (std::size_t axis = 0; axis < picks.size(); ++axis) {
      if (picks[axis] != nullptr) element.shape[axis] = std::ssize(*picks[axis]);
    }
    element.is_subset = true;
    return element;
  }

 private:
  Positions composed(const Positions& first, const Positions& second) {
    if (first == nullptr || second == nullptr) return first == nullptr ? second : first;
    Positions& both = composed_[{first, second}];
    if (both != nullptr) return both;
    Places places = *second;
    for (std::int64_t& place : places) place = place == kAbsent ? kAbsent : (*first)[place];
    return both = std::make_shared<const Places>(std::move(places));
  }

  std::vector<Block> rows_of(const Element& element, const Positions& rows) {
    std::vector<Block> blocks = element.blocks;
    if (blocks.size() > 1 && (!std::ranges::is_sorted(*rows) || std::ranges::count(*rows, kAbsent) > 0))
      blocks = {{blocks_graph(element), element.shape}};
    std::int64_t start = 0;
    for (Block& block : blocks) {
      const std::int64_t end = start + block.picked_shape()[0];
      block.picks[0] = composed(block.picks[0], blocks.size() == 1 ? rows : share_of(rows, start, end));
      start = end;
    }
    return blocks;
  }

  // Those of sorted `rows` from `start` up to `end`, counted from there.
  Positions share_of(const Positions& rows, std::int64_t start, std::int64_t end) {
    Positions& share = shares_[{rows, start, end}];
    if (share != nullptr) return share;
    Places places(std::ranges::lower_bound(*rows, start), std::ranges::lower_bound(*rows, end));
    for (std::int64_t& place : places) place -= start;
    return share = std::make_shared<const Places>(std::move(places));
  }

  std::map<std::pair<Positions, Positions>, Positions> composed_;
  std::map<std::tuple<Positions, std::int64_t, std::int64_t>, Positions> shares_;
};

Element selected_by(Picker& picker, Element root, const std::array<Positions, 2>& picks) {
  const auto along = [&](Along axis) {
    return axis == Along::nothing ? nullptr : picks[axis == Along::cells ? 0 : 1];
  };
  for (auto& [name, element] : root.members) {
    const Part* const part = find_part(name);
    if (name == kRaw) {
      element = selected_by(picker, std::move(element), {picks[0], nullptr});
    } else if (part == nullptr) {
      if (picks[0] != nullptr || picks[1] != nullptr)
        element = Element::unreadable(name, "it is no part of AnnData's format, so its subset is not known");
    } else if (const std::array own = {along(part->axes[0]), along(part->axes[1])}; part->is_mapping) {
      for (Member& member : element.members)
        member.element = picker.pick(std::move(member.element), own, name + '/' + member.name);
    } else {
      element = picker.pick(std::move(element), own, name);
    }
  }
  return root;
}

}  // namespace

Positions positions_for(const Element& root, std::size_t axis, const Expr& given, runtime::Engine& engine) {
  const Expr key = given.type().is_vector() ? given : ir::make(ir::MakeVector{{given}});
  const std::int64_t extent = shape_of(root)[axis];
  const Type& item = key.type().element().non_null();
  if (item.is_string()) return unless_all(places_of_names(root, axis, key, engine), extent);
  if (item == ScalarKind::boolean) return unless_all(places_of_mask(extent, axis, key, engine), extent);
  if (item.is_scalar() && is_integer(item.scalar()))
    return unless_all(places_of_integers(extent, axis, key, engine), extent);
  throw Error(ErrorCode::type_mismatch, "select",
              fmt::format("the {}s are picked by a mask, by positions or by names, and not by {}",
                          kAxisNouns[axis], ops::is_matrix(given.type()) ? "a matrix" : item.to_string()));
}

Positions positions_for(const Element& root, std::size_t axis, const ir::dense::Subscript& slice) {
  const std::int64_t extent = shape_of(root)[axis];
  const ir::dense::Selection taken = ir::dense::resolve({extent}, std::span(&slice, 1)).front();
  if (taken.count == extent && taken.step == 1) return nullptr;
  Places places(taken.count);
  for (std::int64_t i = 0; i < taken.count; ++i) places[i] = taken.start + i * taken.step;
  return unless_all(std::move(places), extent);
}

Element picked(const Element& element, const std::array<Positions, 2>& picks) {
  return Picker().pick(element, picks, "AnnData");
}

Element selected(const Element& root, const std::array<Positions, 2>& picks) {
  Picker picker;
  return selected_by(picker, root, picks);
}

}  // namespace spotweld::jobs::anndata

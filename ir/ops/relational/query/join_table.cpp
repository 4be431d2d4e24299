#include "ir/ops/relational/query/join_table.h"

#include <utility>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/sequence/idioms.h"

namespace spotweld::ir::ops {

JoinTable::JoinTable(const Pipeline& rows, const std::optional<TableKey>& key, std::optional<KeyIndex> index,
                     const Symbols& wanted, bool seem_unique, Names& names)
    : rows_(rows), index_(std::move(index)), packed_(rows.pack(wanted)) {
  const Expr& row = packed_.row;
  const std::optional<TableKey> own = key ? std::optional(key->in(rows)) : std::nullopt;
  const auto keyed = [&](const Expr& builder, const Expr& where, const Expr& value) {
    return rows.run(builder,
                    [&](const Expr& b) { return own->if_valid(merge(b, tuple({where, value})), b); });
  };
  if (!key) {
    groups_ = rows.collect(row);
  } else if (index_ && is_flat(row.type())) {
    groups_ = keyed(partitioner(row.type(), index_->count()), index_->find(*own), row);
  } else {
    groups_ = keyed(groupmerger(key->value.type(), row.type()), own->value, row);
  }
  // Beside a quick form the groups have no name, so that they are made only where that cannot be taken.
  if (!seem_unique) {
    groups_ = names("groups", *groups_);
    return;
  }
  are_unique_ = rows.count() == (key ? index_->count() : integer(1));
  if (key && index_->may_use_ranks()) {
    const Expr none = repeated(integer(0), index_->count());
    row_of_key_ = names("rows", keyed(vecmerger(none, BinaryOp::max), index_->find(*own), rows.index()));
  }
}

void JoinTable::add_probe(Pipeline& probe, const std::optional<TableKey>& key, const StepsFor& steps) const {
  const Expr position = variable("position", ScalarKind::i64);
  const auto form = [&](const Expr& found, const Expr& matches, bool is_quick) {
    PipelineSteps all = steps({position, matches}, is_quick);
    all.insert(all.begin(), PipelineStep::name(position, found));
    return all;
  };
  const Expr number = index_ ? index_->find(*key) : integer(0);
  const PipelineSteps general = groups_->type().is_dictionary()
                                    ? form(key->if_valid(find(*groups_, key->value), integer(-1)),
                                           lookup(entries(*groups_), position)[1], false)
                                    : form(number, key ? lookup(*groups_, position) : *groups_, false);
  if (!are_unique_) return probe.add_steps(general);
  const Expr match = rows_.at(packed_.row, row_of_key_ ? lookup(*row_of_key_, position) : position);
  probe.add_steps(general, form(number, match, true), *are_unique_);
}

Expr JoinTable::holds_of(const std::optional<Expr>& residual, const Expr& entry) const {
  return residual ? Substitution({{packed_.entry, entry}})(*residual) : literal(true);
}

Expr JoinTable::count_matches(const Probe& found, const std::optional<Expr>& residual) const {
  const Expr count =
      residual ? count_if(found.matches, [&](const Expr& entry) { return holds_of(residual, entry); })
               : length(found.matches);
  return if_else(found.position >= 0, count, integer(0));
}

void JoinTable::expand(Pipeline& probe, const std::optional<TableKey>& key, double share,
                       bool has_short_groups) const {
  add_probe(probe, key, [&](const Probe& found, bool is_quick) {
    PipelineStep match = (is_quick ? PipelineStep::name : PipelineStep::each)(packed_.entry, found.matches);
    match.is_short = key && has_short_groups;
    return PipelineSteps{PipelineStep::keep(found.position >= 0, share), match};
  });
}

// Only a pipeline's first steps may double what follows. Elsewhere, a row with no match takes one more round
// of the loop over its group.
Expr JoinTable::expand_outer(Pipeline& probe, const std::optional<TableKey>& key,
                             const std::optional<Expr>& residual, bool takes_one) const {
  const Expr is_matched = variable("is_matched", ScalarKind::boolean);
  const bool is_first = !probe.has_steps();
  const auto name_entry = [&](const Expr& entry) {
    return PipelineStep::name(packed_.entry, if_else(is_matched, entry, zero_of(entry.type())));
  };
  add_probe(probe, key, [&](const Probe& found, bool is_quick) -> PipelineSteps {
    if (is_quick) {
      return {
          PipelineStep::name(is_matched, logical_and(found.position >= 0, holds_of(residual, found.matches))),
          name_entry(found.matches)};
    }
    if (is_first && !residual && !takes_one) {
      PipelineStep each = PipelineStep::each(packed_.entry, found.matches);
      each.guard = is_matched;
      return {PipelineStep::name(is_matched, found.position >= 0), each};
    }
    const Failure several{ErrorCode::invalid_value, "join",
                          "a row has {0} matches, where one value is wanted"};
    const Expr size = count_matches(found, std::nullopt);
    const Expr counted = residual ? count_matches(found, residual) : size;
    const Expr count = takes_one ? check(counted <= 1, counted, several, {counted}) : counted;
    const Expr round = variable("round", ScalarKind::i64);
    PipelineSteps steps = {PipelineStep::each(round, range(size + cast(ScalarKind::i64, count == 0))),
                           PipelineStep::name(is_matched, round < size),
                           name_entry(lookup(found.matches, round))};
    if (residual) steps.push_back(PipelineStep::keep(if_else(is_matched, *residual, literal(true)), 1));
    return steps;
  });
  return is_matched;
}

Expr JoinTable::test(Pipeline& probe, const std::optional<TableKey>& key, const Expr& residual,
                     const Expr& only_if) const {
  const Expr has_match = variable("has_match", ScalarKind::boolean);
  const auto any_holds = [&](const Expr& group) {
    const auto try_next = [&](const Expr& i) {
      const Expr goes_on =
          logical_and(i < length(group), holds_of(residual, lookup(group, i)) == literal(false));
      return tuple({i + cast(ScalarKind::i64, goes_on), goes_on});
    };
    return iterate(integer(0), try_next) < length(group);
  };
  add_probe(probe, key, [&](const Probe& found, bool is_quick) {
    const Expr holds = is_quick ? holds_of(residual, found.matches) : any_holds(found.matches);
    return PipelineSteps{PipelineStep::name(has_match, logical_and(only_if & (found.position >= 0), holds))};
  });
  return has_match;
}

}  // namespace spotweld::ir::ops

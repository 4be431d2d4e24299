#include "compiler/kernel/lowering/sink.h"

#include "compiler/kernel/lowering/prefetch.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::BuilderKind;
using ir::BuilderType;
using LocalVisitor = std::function<void(Local&)>;

class AppendSink : public ClonableSink<AppendSink> {
 public:
  explicit AppendSink(Buffer buffer) : buffer_(std::move(buffer)) {}

  void merge(Code& code, const Item& value) override { buffer_.append(code, value); }
  void reserve(Code& code, Operand count) override { buffer_.reserve(code, count); }
  Item result(Code& code) override { return buffer_.view(code); }
  void for_each_local(const LocalVisitor& visit) override { buffer_.for_each_local(visit); }
  [[nodiscard]] const Buffer* buffer() const override { return &buffer_; }

 private:
  Buffer buffer_;
};

/// A running total of flat values.
class Total {
 public:
  Total(Code& code, BuilderType type, const Operands& initial)
      : type_(std::move(type)), is_in_lanes_(code.in_lanes()) {
    for (const Operand& scalar : initial) locals_.push_back(code.declare(scalar));
  }

  [[nodiscard]] const BuilderType& type() const { return type_; }
  [[nodiscard]] const std::vector<Local>& locals() const { return locals_; }

  Operands read(Code& code) const {
    Operands scalars;
    for (const Local& local : locals_) scalars.push_back(code.read(local));
    return scalars;
  }

  void assign(Code& code, const Operands& scalars) const {
    for (std::size_t i = 0; i < scalars.size(); ++i) code.assign(locals_[i], scalars[i]);
  }

  /// Lanes that share the total take turns. Calls `then` with each new one.
  void add(Code& code, const Operands& scalars, const std::function<void(const Operands&)>& then = {}) const {
    const auto add_one = [&] {
      const Operands total = combined(code, type_, read(code), scalars);
      assign(code, total);
      if (then) then(total);
    };
    is_in_lanes_ ? add_one() : code.each_lane(add_one);
  }

  void for_each_local(const LocalVisitor& visit) {
    for (Local& local : locals_) visit(local);
  }

 private:
  BuilderType type_;
  bool is_in_lanes_;  ///< Whether each lane has a total of its own.
  std::vector<Local> locals_;
};

class ReduceSink : public ClonableSink<ReduceSink> {
 public:
  ReduceSink(Code& code, const BuilderType& type) : total_(code, type, identities(code, type)) {}

  void merge(Code& code, const Item& value) override {
    const ir::Combiner& combiner = total_.type().combiner;
    if (lane_totals_) return add_in_lanes(code, scalars(value));
    if (combiner.custom != nullptr) return total_.add(code, scalars(value));
    auto total = total_.locals().begin();
    for (const Operand& scalar : scalars(value)) code.accumulate(*total++, combiner.op, scalar);
  }

  // `accumulate` does the same for an operator.
  void enter_lanes(Code& code, std::optional<Operand> /*length*/) override {
    const BuilderType& type = total_.type();
    if (type.combiner.custom != nullptr && !is_ordered())
      lane_totals_.emplace(code, type, identities(code, type));
  }

  void leave_lanes(Code& code) override {
    if (lane_totals_) total_.add(code, lane_totals_->read(code));
    lane_totals_.reset();
  }

  Item result(Code& code) override { return flat_item(total_.type().value, total_.read(code)); }
  void for_each_local(const LocalVisitor& visit) override { total_.for_each_local(visit); }
  [[nodiscard]] bool is_ordered() const override { return !total_.type().combiner.is_commutative(); }

 private:
  // A total that is seldom replaced, such as the greatest so far, need not wait for each group in turn.
  void add_in_lanes(Code& code, const Operands& values) const {
    const auto add = [&] { lane_totals_->add(code, values); };
    const std::optional<Operand> keeps =
        code.machine() == Machine::cpu ? keeps_left(code, total_.type(), lane_totals_->read(code), values)
                                       : std::nullopt;
    keeps ? code.branch(code.negation(code.all_lanes(*keeps)), add) : add();
  }

  Total total_;
  std::optional<Total> lane_totals_;
};

class ScanSink : public ClonableSink<ScanSink> {
 public:
  ScanSink(Code& code, const BuilderType& type, Buffer buffer, const Operands& carry)
      : buffer_(std::move(buffer)), carry_(code, type, carry) {}

  void merge(Code& code, const Item& value) override {
    const BuilderType& type = carry_.type();
    const Operands values = scalars(value);
    const auto in_turn = [&] {
      carry_.add(code, values, [&](const Operands& total) { append(code, total); });
    };
    if (!code.in_lanes()) return in_turn();
    if (type.combiner.custom == nullptr) return add_prefixes(code, scanned_by_operator(code, values));
    const Operand lanes = code.compute(Opcode::lane_count, ScalarKind::i64, {});
    const Operand active = code.compute(Opcode::active_lanes, ScalarKind::i64, {boolean(true)});
    code.branch(
        code.equal(active, lanes), [&] { add_prefixes(code, scanned_by_function(code, values, lanes)); },
        in_turn);
  }

  void reserve(Code& code, Operand count) override { buffer_.reserve(code, count); }
  Item result(Code& code) override { return buffer_.view(code); }

  void for_each_local(const LocalVisitor& visit) override {
    buffer_.for_each_local(visit);
    carry_.for_each_local(visit);
  }

 private:
  void append(Code& code, const Operands& total) const {
    buffer_.append(code, flat_item(carry_.type().total(), finished(code, carry_.type(), total)));
  }

  Operands scanned_by_operator(Code& code, Operands values) const {
    const auto op = static_cast<std::int32_t>(carry_.type().combiner.op);
    for (Operand& x : values) x = code.compute(Opcode::scan_lanes, x.kind, {x}, op);
    return values;
  }

  // A log-step scan across the lanes, which must all be active. Steps past the target's width fold away.
  Operands scanned_by_function(Code& code, Operands values, Operand lanes) const {
    const Operands blank = identities(code, carry_.type());
    for (std::int32_t distance = 1; distance < kMaxLanes; distance *= 2) {
      Operands earlier = blank;
      for (std::size_t i = 0; i < values.size(); ++i)
        earlier[i] = code.compute(Opcode::lane_before, values[i].kind, {values[i], blank[i]}, distance);
      const Operands both = combined(code, carry_.type(), earlier, values);
      const Operand is_needed = code.less(integer(distance), lanes);
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = code.select(is_needed, both[i], values[i]);
    }
    return values;
  }

  // Takes each lane's total of itself and the lanes before it.
  void add_prefixes(Code& code, Operands prefixes) const {
    const Operands carry = carry_.read(code);
    append(code, combined(code, carry_.type(), carry, prefixes));
    // The carry stays scalar. Taken from the appended lanes, each step would wait for its trip there and
    // back.
    for (Operand& prefix : prefixes) prefix = code.compute(Opcode::last_lane, prefix.kind, {prefix});
    carry_.assign(code, combined(code, carry_.type(), carry, prefixes));
  }

  Buffer buffer_;
  Total carry_;
};

class IndexedSink : public ClonableSink<IndexedSink> {
 public:
  IndexedSink(BuilderType type, Buffer buffer, Local count)
      : type_(std::move(type)), buffer_(std::move(buffer)), count_(count) {}

  void merge(Code& code, const Item& value) override {
    const Operand key = checked_key(code, BuilderKind::indexed, value, code.read(count_));
    code.each_lane([&] { buffer_.combine(code, key, type_, scalars(value.fields[1])); }, key);
  }

  void prefetch(Code& code, const std::function<Item()>& key) override {
    prefetch_scattered(code, Item::vector(code.read(count_), buffer_.view(code).storage),
                       [&] { return key().operand; });
  }

  Item result(Code& code) override { return buffer_.view(code); }

  void for_each_local(const LocalVisitor& visit) override {
    buffer_.for_each_local(visit);
    visit(count_);
  }

 private:
  BuilderType type_;
  Buffer buffer_;
  Local count_;
};

class CheckingSink : public Sink {
 public:
  CheckingSink(BuilderKind kind, std::optional<Operand> limit) : kind_(kind), limit_(limit) {}

  void merge(Code& code, const Item& value) override {
    if (limit_) checked_key(code, kind_, value, *limit_);
  }

 private:
  BuilderKind kind_;
  std::optional<Operand> limit_;
};

}  // namespace

SinkPointer make_sink(Code& code, const BuilderType& builder, const Item& argument) {
  if (builder.kind == BuilderKind::reduce) return std::make_shared<ReduceSink>(code, builder);
  if (builder.kind == BuilderKind::hashed) return hashed_sink(code, builder);
  if (builder.kind == BuilderKind::partition) return partition_sink(code, builder, argument.operand);
  const Buffer buffer(code, builder.total());
  if (builder.kind == BuilderKind::append) return append_sink(buffer);
  if (builder.kind == BuilderKind::scan) return scan_sink(code, builder, buffer, identities(code, builder));
  buffer.append_all(code, argument);
  return indexed_sink(code, builder, buffer, argument.length());
}

SinkPointer append_sink(Buffer buffer) { return std::make_shared<AppendSink>(std::move(buffer)); }

SinkPointer scan_sink(Code& code, const BuilderType& builder, Buffer buffer, const Operands& carry) {
  return std::make_shared<ScanSink>(code, builder, std::move(buffer), carry);
}

SinkPointer indexed_sink(Code& code, const BuilderType& builder, Buffer buffer, Operand count) {
  return std::make_shared<IndexedSink>(builder, std::move(buffer), code.declare(count));
}

SinkPointer checking_sink(const BuilderType& builder, std::optional<Operand> limit) {
  return std::make_shared<CheckingSink>(builder.kind, limit);
}

Operand checked_key(Code& code, BuilderKind kind, const Item& merged, Operand limit) {
  // An empty struct is stored nowhere, so nothing uses its key.
  const bool is_kept = kind == BuilderKind::indexed && scalars(merged.fields[1]).empty();
  return code.bounded(merged.fields[0].operand, limit, ir::failures::key(name_of(kind)), is_kept);
}

}  // namespace spotweld::compiler::kernel

#include "compiler/kernel/sink.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::BuilderKind;
using ir::BuilderType;
using LocalVisitor = std::function<void(Local&)>;

std::vector<Local> declare_all(Code& code, const Operands& values) {
  std::vector<Local> locals;
  for (const Operand& value : values) locals.push_back(code.declare(value));
  return locals;
}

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

class ReduceSink : public ClonableSink<ReduceSink> {
 public:
  ReduceSink(Code& code, const BuilderType& type)
      : type_(type), totals_(declare_all(code, identities(type))) {}

  void merge(Code& code, const Item& value) override {
    auto total = totals_.begin();
    for (const Operand& scalar : scalars(value)) code.accumulate(*total++, type_.op, scalar);
  }

  Item result(Code& code) override {
    auto total = totals_.begin();
    return shaped(type_.value, [&](const Type&) { return Item::scalar(code.read(*total++)); });
  }

  void for_each_local(const LocalVisitor& visit) override {
    for (Local& total : totals_) visit(total);
  }

  [[nodiscard]] bool is_ordered() const override { return false; }

 private:
  BuilderType type_;
  std::vector<Local> totals_;
};

class ScanSink : public ClonableSink<ScanSink> {
 public:
  ScanSink(Code& code, BuilderType type, Buffer buffer, const Operands& carry)
      : type_(std::move(type)), buffer_(std::move(buffer)), carries_(declare_all(code, carry)) {}

  void merge(Code& code, const Item& value) override {
    Operands prefixes = scalars(value);
    auto carry = carries_.begin();
    for (Operand& prefix : prefixes) {
      if (code.in_lanes())
        prefix = code.compute(Opcode::scan_lanes, prefix.kind, {prefix}, static_cast<std::int32_t>(type_.op));
      prefix = code.binary(type_.op, code.read(*carry), prefix);
      code.assign(*carry++,
                  code.in_lanes() ? code.compute(Opcode::last_lane, prefix.kind, {prefix}) : prefix);
    }
    buffer_.append(code, flat_item(type_.value, prefixes));
  }

  void reserve(Code& code, Operand count) override { buffer_.reserve(code, count); }
  Item result(Code& code) override { return buffer_.view(code); }

  void for_each_local(const LocalVisitor& visit) override {
    buffer_.for_each_local(visit);
    for (Local& carry : carries_) visit(carry);
  }

 private:
  BuilderType type_;
  Buffer buffer_;
  std::vector<Local> carries_;
};

class IndexedSink : public ClonableSink<IndexedSink> {
 public:
  IndexedSink(ir::BinaryOp op, Buffer buffer, Local count)
      : op_(op), buffer_(std::move(buffer)), count_(count) {}

  void merge(Code& code, const Item& value) override {
    const Operand key = checked_key(code, BuilderKind::indexed, value, code.read(count_));
    code.each_lane([&] { buffer_.combine(code, key, op_, scalars(value.fields[1])); });
  }

  Item result(Code& code) override { return buffer_.view(code); }

  void for_each_local(const LocalVisitor& visit) override {
    buffer_.for_each_local(visit);
    visit(count_);
  }

 private:
  ir::BinaryOp op_;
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
  const Buffer buffer(code, builder.value);
  if (builder.kind == BuilderKind::append) return append_sink(buffer);
  if (builder.kind == BuilderKind::scan) return scan_sink(code, builder, buffer, identities(builder));
  buffer.append_all(code, argument);
  return indexed_sink(code, builder, buffer, argument.length());
}

SinkPointer append_sink(Buffer buffer) { return std::make_shared<AppendSink>(std::move(buffer)); }

SinkPointer scan_sink(Code& code, const BuilderType& builder, Buffer buffer, const Operands& carry) {
  return std::make_shared<ScanSink>(code, builder, std::move(buffer), carry);
}

SinkPointer indexed_sink(Code& code, const BuilderType& builder, Buffer buffer, Operand count) {
  return std::make_shared<IndexedSink>(builder.op, std::move(buffer), code.declare(count));
}

SinkPointer checking_sink(const BuilderType& builder, std::optional<Operand> limit) {
  return std::make_shared<CheckingSink>(builder.kind, limit);
}

Operands identities(const BuilderType& builder) {
  Operands values;
  for (const Type& leaf : ir::leaves(builder.value))
    values.push_back(constant(identity(builder.op, leaf.scalar())));
  return values;
}

Operand checked_key(Code& code, BuilderKind kind, const Item& merged, Operand limit) {
  return code.bounded(merged.fields[0].operand, limit, ir::failures::key(name_of(kind)));
}

}  // namespace spotweld::compiler::kernel

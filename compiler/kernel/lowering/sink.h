#pragma once

// Builders as kernels hold them. A builder is linear, so `merge` can change its state in place.

#include "compiler/kernel/lowering/buffer.h"
#include "compiler/kernel/lowering/combine.h"
#include "ir/core/type.h"

namespace spotweld::compiler::kernel {

class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = default;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  /// In lanes, the values arrive in lane order, and `reserve` must have made room for them.
  virtual void merge(Code& code, const Item& value) = 0;
  virtual void reserve(Code& /*code*/, Operand /*count*/) {}
  /// Asks for the memory that a later merge will need. `key` writes the code for its key.
  virtual void prefetch(Code& /*code*/, const std::function<Item()>& /*key*/) {}
  /// A lane loop that merges into it calls these before its first group and after its last, in all lanes.
  /// Only an outermost loop tells its length.
  virtual void enter_lanes(Code& /*code*/, std::optional<Operand> /*length*/) {}
  virtual void leave_lanes(Code& /*code*/) {}
  /// What it has built so far. A sink that writes to memory of the runtime's gives `{}`.
  virtual Item result(Code& /*code*/) { return {}; }

  /// Visits the locals that are its whole state.
  virtual void for_each_local(const std::function<void(Local&)>& /*visit*/) {}
  /// A sink like this one, over the same locals. Only those that `make_sink` gives have one.
  [[nodiscard]] virtual std::shared_ptr<Sink> clone() const { return nullptr; }

  /// Whether the order of its values matters.
  [[nodiscard]] virtual bool is_ordered() const { return true; }
  /// Its buffer, if it does nothing but append.
  [[nodiscard]] virtual const Buffer* buffer() const { return nullptr; }
};

/// Gives a sink its `clone`.
template <class Derived>
class ClonableSink : public Sink {
 public:
  [[nodiscard]] std::shared_ptr<Sink> clone() const override {
    return std::make_shared<Derived>(static_cast<const Derived&>(*this));
  }

 private:
  friend Derived;
  ClonableSink() = default;
};

using SinkPointer = std::shared_ptr<Sink>;

/// A builder that lives and ends inside one task. `argument` is that of its `NewBuilder`, if it has one.
SinkPointer make_sink(Code& code, const ir::BuilderType& builder, const Item& argument);

SinkPointer append_sink(Buffer buffer);
/// Appends the running total, starting from `carry`.
SinkPointer scan_sink(Code& code, const ir::BuilderType& builder, Buffer buffer, const Operands& carry);
/// Combines values into the `count` elements that `buffer` has room for.
SinkPointer indexed_sink(Code& code, const ir::BuilderType& builder, Buffer buffer, Operand count);
/// With a `bypass_threshold`, its entries are only for merging with others, and may repeat keys: once its
/// table holds that many, it lets values pass the table by for as long as most of their keys are new.
SinkPointer hashed_sink(Code& code, const ir::BuilderType& builder,
                        std::optional<Operand> bypass_threshold = std::nullopt);

/// Keys below `limit`, of which each 2 to the `shift` in turn make a bucket.
struct Buckets {
  Item numbers;  ///< A vec[i64], with a count or a cursor for each bucket.
  Operand shift;
  Operand limit;
};

/// The first run of a partition: counts the keys in each bucket.
SinkPointer tally_sink(const Buckets& buckets);
/// The second, if a bucket is one key: stores each value in `destination` at its cursor, and advances that.
SinkPointer scatter_sink(const Item& cursors, Buffer destination);
/// The second otherwise: likewise stores {the key within its bucket as a u16, value}.
SinkPointer bucket_sink(const Buckets& buckets, const Item& destination);
/// A stable counting sort of flat {integer key, value} `pairs` into a vector for each of the `groups`.
Item grouped(Code& code, const Type& value, const Item& pairs, Operand groups);
/// A whole partition in one task.
SinkPointer partition_sink(Code& code, const ir::BuilderType& builder, Operand groups);

/// Appends {position, value} pairs, once their positions are checked against `limit`.
SinkPointer staging_sink(Code& code, const ir::BuilderType& builder, Operand limit);

/// Keeps nothing, and only checks keys against `limit`, if there is one.
SinkPointer checking_sink(const ir::BuilderType& builder, std::optional<Operand> limit);

/// The key of a merged {position, value}, checked against `limit`.
Operand checked_key(Code& code, ir::BuilderKind kind, const Item& merged, Operand limit);

}  // namespace spotweld::compiler::kernel

#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>

#include "ir/core/expr.h"
#include "runtime/cpu/arena.h"
#include "runtime/io/arrow/writing.h"

namespace spotweld::arrow {

/// All that an array which was handed out points at. It lasts until the array, each child that was moved out
/// of it, and its `Handle` have all let go. Once the array is released, it can be written again.
class Export {
 public:
  struct LetGo {
    void operator()(Export* held) const { held->let_go(); }
  };
  using Handle = std::unique_ptr<Export, LetGo>;
  /// Computes a graph on the host, for the few layouts that are not a copy of ours.
  using Evaluate = ir::Value (*)(const ir::Expr&);

  /// `memory` must outlive each `write`. With a `source`, that keeps alive all that will be written.
  /// Otherwise whatever is not in the arena is copied there.
  static Handle make(const runtime::Memory& memory, Evaluate evaluate,
                     std::shared_ptr<const void> source = nullptr);

  [[nodiscard]] bool is_in_use() const { return holders_.load(std::memory_order_acquire) > 1; }
  [[nodiscard]] runtime::cpu::Arena& arena() { return arena_; }

  /// If it throws, `array` is untouched.
  void write(const Writing& writing, const ir::Chunk& chunk, ArrowArray* array);

 private:
  struct Node {
    ArrowArray array{};
    std::array<const void*, 4> buffers{};
    std::int64_t byte_count = 0;    ///< The size of the one buffer of string views.
    std::optional<ir::Chunk> made;  ///< What was computed for the child, in place of a chunk of the result.
    std::vector<Node> children;
    std::vector<ArrowArray*> pointers;
  };

  Export(const runtime::Memory& memory, Evaluate evaluate, std::shared_ptr<const void> source);
  void let_go();
  static void release(ArrowArray* array);

  /// Gives the number of arrays.
  std::int64_t write(const Writing& writing, const ir::Chunk& stored, std::int64_t start, std::int64_t length,
                     Node& node);
  std::int64_t write_dictionary(const Writing& writing, const ir::Chunk& stored, Node& node);
  std::int64_t write_sequences(const Writing& writing, const ir::Chunk& vectors, std::int64_t start,
                               Node& node);
  [[nodiscard]] bool can_share(const ir::Column& column) const;
  const void* scalars(const ir::Column& column, std::int64_t start, std::int64_t length, std::int64_t width);
  const void* words(const ir::Chunk& chunk, std::int64_t start, std::int64_t length, std::int64_t width);
  const void* sizes(const Writing& writing, const ir::Chunk& vectors, std::int64_t start,
                    std::int64_t length);
  const void* offsets(const Writing& writing, const ir::Chunk& vectors, std::int64_t start,
                      std::int64_t length);
  const void* views(const ir::Chunk& strings, std::int64_t start, std::int64_t length,
                    const std::byte* bytes);

  std::atomic<std::int64_t> holders_ = 1;
  Evaluate evaluate_;
  std::shared_ptr<const void> source_;
  runtime::cpu::Arena arena_;
  Node root_;
};

}  // namespace spotweld::arrow

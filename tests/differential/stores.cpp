#include "tests/differential/stores.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "ir/data/source.h"
#include "runtime/memory/spilling.h"
#include "tests/differential/chance.h"

namespace spotweld::testing {
namespace {

using namespace ir;

// Its other order has the second half of each whole block first.
class ColumnSource : public Source {
 public:
  ColumnSource(Chunk scalars, std::int64_t block, bool is_reordered = false)
      : scalars_(std::move(scalars)), block_(block), is_reordered_(is_reordered) {}

  [[nodiscard]] ScalarKind kind() const override { return scalars_.column.kind; }
  [[nodiscard]] std::int64_t length() const override { return scalars_.length; }
  [[nodiscard]] std::int64_t block_end(std::int64_t position) const override {
    const std::int64_t block = is_reordered_ ? block_ / 2 : block_;
    return std::min((position / block + 1) * block, length());
  }
  void read(std::int64_t first, std::int64_t count, std::byte* to, const RunTasks& /*run*/) const override {
    if (first < 0 || first + count > length())
      throw Error(ErrorCode::internal, "source", "a read is outside it");
    for (std::int64_t i = 0; i < count; ++i) {
      const Scalar scalar = scalars_.column.at(is_reordered_ ? moved(first + i) : first + i);
      std::memcpy(to + i * size_of(kind()), &scalar.bits, size_of(kind()));
    }
  }

  [[nodiscard]] std::shared_ptr<const Source> reordered() const override {
    return is_reordered_ || block_ % 2 != 0 ? nullptr
                                            : std::make_shared<const ColumnSource>(scalars_, block_, true);
  }
  void add_moves(std::int64_t first, std::int64_t count, std::vector<Move>& moves) const override {
    for (const std::int64_t end = first + count; first < end; first += moves.back().count)
      moves.push_back({first, moved(first), std::min(block_ / 2 - first % (block_ / 2), end - first)});
  }
  [[nodiscard]] std::vector<std::int64_t> tiling() const override { return {length(), block_}; }

 private:
  [[nodiscard]] std::int64_t moved(std::int64_t position) const {
    const std::int64_t start = position - position % block_;
    return start + block_ > length() ? position : start + (position + block_ / 2) % block_;
  }

  Chunk scalars_;
  std::int64_t block_;
  bool is_reordered_;
};

void store_in_place(Chunk& chunk, Chance& chance) {
  for (Chunk& child : chunk.children) store_in_place(child, chance);
  if (chunk.form == Form::scalars && chunk.length > 0)
    chunk = vector_of(std::make_shared<const ColumnSource>(chunk, 1 + chance.below(9))).chunks()[0];
}

}  // namespace

std::vector<ir::Value> stored_arguments(const Sample& sample, const runtime::Memory& memory,
                                        std::uint64_t seed) {
  Chance chance(seed);
  const auto store = [&](const Vector& vector, const Type& /*element*/) {
    if (chance.one_in(2)) return runtime::spilled(vector, memory);
    std::vector<Chunk> chunks = vector.chunks();
    for (Chunk& chunk : chunks) store_in_place(chunk, chance);
    return Vector(std::move(chunks));
  };
  std::vector<ir::Value> arguments;
  for (const Expr& parameter : sample.program.parameters)
    arguments.push_back(map_vectors(sample.arguments[arguments.size()], parameter.type(), store));
  return arguments;
}

}  // namespace spotweld::testing

#include "tests/support/sources.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <gtest/gtest.h>

#include "bindings/cpp/access.h"
#include "ir/core/build.h"
#include "ir/data/leaves.h"

namespace spotweld::testing {
namespace {

class RecordingSource : public ir::Source {
 public:
  RecordingSource(std::vector<std::int64_t> values, StoredOptions options, Reading& reading,
                  std::int64_t mirrored_block = 0)
      : values_(std::move(values)), options_(options), reading_(reading), mirrored_block_(mirrored_block) {}

  [[nodiscard]] ScalarKind kind() const override { return ScalarKind::i64; }
  [[nodiscard]] std::int64_t length() const override { return std::ssize(values_); }
  [[nodiscard]] std::int64_t block_end(std::int64_t position) const override {
    EXPECT_TRUE(position >= 0 && position < length()) << position;
    return std::min((position / options_.block + 1) * options_.block, length());
  }

  void read(std::int64_t first, std::int64_t count, std::byte* to,
            const ir::RunTasks& /*run*/) const override {
    ASSERT_TRUE(first >= 0 && count > 0 && first + count <= length()) << first << " and " << count;
    if (options_.damaged >= first && options_.damaged < first + count)
      throw Error(ErrorCode::io, "source", "a block is damaged");
    std::memcpy(to, values_.data() + first, count * sizeof(std::int64_t));
    (mirrored_block_ > 0 ? reading_.reordered : reading_.scalars) += count;
    reading_.blocks += (first + count - 1) / options_.block - first / options_.block + 1;
    for (std::int64_t seen = 0; seen < count && !reading_.longest.compare_exchange_weak(seen, count);) {
    }
  }

  [[nodiscard]] std::shared_ptr<const Source> reordered() const override {
    if (options_.reordered_block == 0) return nullptr;
    std::vector<std::int64_t> others(values_.size());
    for (std::int64_t i = 0; i < length(); ++i) others[mirrored(i)] = values_[i];
    return std::make_shared<const RecordingSource>(std::move(others), StoredOptions{options_.reordered_block},
                                                   reading_, options_.block);
  }
  void add_moves(std::int64_t first, std::int64_t count, std::vector<ir::Move>& moves) const override {
    for (std::int64_t from = first; from < first + count; ++from) moves.push_back({from, mirrored(from), 1});
  }
  [[nodiscard]] std::vector<std::int64_t> tiling() const override {
    return {options_.block, options_.reordered_block};
  }

 private:
  [[nodiscard]] std::int64_t mirrored(std::int64_t position) const {
    const std::int64_t block = mirrored_block_ > 0 ? mirrored_block_ : options_.block;
    const std::int64_t start = position - position % block;
    return start + std::min(start + block, length()) - 1 - position;
  }

  std::vector<std::int64_t> values_;
  StoredOptions options_;
  Reading& reading_;
  std::int64_t mirrored_block_;  ///< 0 unless this is the other order, which reverses each such block.
};

class DeferredSource : public ir::DeferredInput {
 public:
  DeferredSource(std::shared_ptr<const ir::Source> source, Reading& reading)
      : source_(std::move(source)), reading_(reading) {}

  [[nodiscard]] ir::Value resolve(const ir::Evaluator& /*evaluator*/) const override {
    ++reading_.resolutions;
    return vector_of(source_);
  }

 private:
  std::shared_ptr<const ir::Source> source_;
  Reading& reading_;
};

}  // namespace

Array<std::int64_t> stored(std::vector<std::int64_t> values, StoredOptions options, Reading& reading) {
  const std::shared_ptr<const ir::DeferredInput> deferred = std::make_shared<const DeferredSource>(
      std::make_shared<const RecordingSource>(std::move(values), options, reading), reading);
  return Array<std::int64_t>(detail::wrap(ir::input(deferred, Type::vector(ScalarKind::i64))));
}

}  // namespace spotweld::testing

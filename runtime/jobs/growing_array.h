#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "runtime/jobs/zarr_creation.h"
#include "runtime/jobs/zarr_writing.h"

namespace spotweld::jobs {

/// A zarr array of one axis, in a `NewFolder`, that only grows. It gathers small additions, since each append
/// rewrites a chunk.
class GrowingArray {
 public:
  /// `empty` has no elements, and those that it is to have are scalars.
  GrowingArray(const std::filesystem::path& path, NewArray empty, runtime::Engine& engine);

  [[nodiscard]] std::int64_t length() const { return stored_ + std::ssize(gathered_) / size_of(kind()); }

  /// Takes a vector of numbers of any kind that fit its own.
  void add(const ir::Expr& numbers);
  void truncate(std::int64_t length);
  /// Stores all its numbers, as `wanted`, which they must fit. It must be the last call.
  void finish_as(ScalarKind wanted);

 private:
  [[nodiscard]] ScalarKind kind() const { return layout_.element.scalar(); }
  void create() const;
  void flush();
  void store(zarr::Bytes bytes);

  std::shared_ptr<const zarr::FolderStore> folder_;
  NewArray layout_;
  runtime::Engine& engine_;
  std::int64_t enough_;  ///< How many numbers are worth an append.
  std::int64_t stored_ = 0;
  std::vector<std::byte> gathered_;
};

}  // namespace spotweld::jobs

#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "runtime/io/zarr/metadata/metadata.h"
#include "runtime/io/zarr/writing/scratch.h"

namespace spotweld::io::zarr {

/// The new files of one change to an array, which no reader sees until they are published. The destructor
/// removes those that were not. As a store, it holds just the staged chunks.
class Staging final : public Store {
 public:
  /// The scratch key of each staged file, by its place in the grid of files. It is empty if the file is to be
  /// removed.
  using Files = std::map<Extents, std::string>;

  /// Both must outlive it. The caller keeps the array from being overwritten.
  Staging(const FolderStore& store, const Metadata& metadata) : store_(store), metadata_(metadata) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() override;

  [[nodiscard]] std::string name(std::string_view key) const override { return store_.name(key); }
  [[nodiscard]] std::unique_ptr<StoredFile> open(std::string_view key) const override;
  [[nodiscard]] const Files& files() const { return files_; }

  /// With no contents, the file is to be removed. Any thread may call it.
  void stage(const Extents& place, Bytes contents);
  void stage_metadata(const Node& node);
  /// Syncs what has been staged since the last call.
  void sync();

  /// Makes the folders that the chunks go in, so that publishing has nothing left to fail on.
  void prepare_folders();
  void publish_chunks();
  /// Syncs the names that `publish_chunks` changed.
  void sync_folders() const;
  /// Publishes the metadata, and syncs its name.
  void publish_metadata();

 private:
  [[nodiscard]] std::string write(std::string_view key, Bytes contents);

  const FolderStore& store_;
  const Metadata& metadata_;
  std::shared_ptr<Scratch> scratch_ = Scratch::of(store_);
  mutable std::mutex mutex_;
  Files files_;
  std::string metadata_key_;
  std::string staged_metadata_;
  std::set<std::string> unsynced_;
  std::set<std::string> folders_;
};

}  // namespace spotweld::io::zarr

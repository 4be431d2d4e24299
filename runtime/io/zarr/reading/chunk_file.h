#pragma once

// The file of one chunk, or a shard, in which each chunk has a *slot*. A lone chunk is in slot 0.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/io/zarr/reading/workspace.h"
#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {

struct ChunkAddress {
  Extents file;  ///< Its place in the grid of files.
  std::int64_t slot = 0;
};

/// The address of the chunk at `place` in the grid of chunks.
ChunkAddress address_of(const Metadata& metadata, const Extents& place);

/// An open file with its index. Any thread may use it. The array must outlive it.
class ChunkFile {
 public:
  enum class Contents : std::uint8_t { stored, ignored };
  struct Extent {
    std::uint64_t offset;
    std::uint64_t size;
  };

  /// If its contents are ignored, it is not opened, and has no chunks.
  ChunkFile(const Array& array, const Extents& place, Contents contents = Contents::stored);
  /// One of a shard's chunks, read into memory, as a lone chunk. It needs the shard's `naming_faults`.
  ChunkFile(const ChunkFile& shard, std::int64_t slot);

  [[nodiscard]] const Array& array() const { return array_; }
  [[nodiscard]] std::size_t memory() const {
    return (file_ ? file_->memory() : 0) + expanded_.size() + index_.size() * sizeof(Extent);
  }

  /// Calls `work`, and gives any `Fault` this file's name. The functions below need that.
  template <class Work>
  auto naming_faults(const Work& work) const {
    return zarr::naming_faults(*array_.store, key_, work);
  }

  /// Where a chunk is, unless it is absent.
  [[nodiscard]] std::optional<Extent> find(std::int64_t slot) const;
  void read(std::uint64_t offset, std::span<std::byte> to) const;
  /// A chunk's stored bytes.
  Bytes load(Extent extent, Buffer& to) const;
  /// All the items of a chunk of fixed size, unless it is absent.
  [[nodiscard]] bool decode(std::int64_t slot, Workspace& workspace, std::span<std::byte> to) const;

 private:
  void read_index();

  const Array& array_;
  std::string key_;
  std::unique_ptr<StoredFile> file_;  ///< Null if it is absent, or has been expanded.
  std::vector<std::byte> expanded_;   ///< A shard that is encoded as a whole, or one of its chunks.
  std::uint64_t size_ = 0;
  std::vector<Extent> index_;
};

struct StoredChunk {
  std::shared_ptr<const ChunkFile> file;
  std::int64_t slot = 0;
};

/// Replaces some of a file's chunks, and keeps the rest.
class ChunkFileEdit {
 public:
  explicit ChunkFileEdit(const ChunkFile& old);

  /// Takes a chunk's stored bytes, or none to make it absent. They must last until `finish`, if the file is
  /// no shard.
  void set(std::int64_t slot, Bytes stored);
  /// The new file, which is empty if it has no chunks, or nothing if no chunk was set. It lasts as long as
  /// the edit, and until the coder is next used.
  [[nodiscard]] std::optional<Bytes> finish(Coder& coder);

 private:
  /// Adds room for a chunk to the shard.
  std::span<std::byte> place(std::int64_t slot, std::size_t size);
  Bytes finish_shard(Coder& coder);

  const ChunkFile& old_;
  std::vector<bool> is_set_;
  Bytes lone_chunk_;
  std::vector<std::byte> shard_;
  std::vector<ChunkFile::Extent> index_;
};

/// The most bytes that a decoded chunk may have.
std::size_t chunk_limit(const Metadata& metadata);

}  // namespace spotweld::io::zarr

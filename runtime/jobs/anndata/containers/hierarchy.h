#pragma once

// What AnnData's encodings need of a container: groups, arrays and attributes. HDF5 and zarr each provide it.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "runtime/engine/engine.h"
#include "runtime/io/files/compression.h"
#include "runtime/jobs/zarr_creation.h"

namespace spotweld::jobs::anndata {

using Json = nlohmann::json;
using Extents = std::vector<std::int64_t>;

/// A group or an array that is being read.
class StoredNode {
 public:
  virtual ~StoredNode() = default;

  /// For errors.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual bool is_group() const = 0;
  [[nodiscard]] virtual Json attributes() const = 0;

  /// Of a group: their names, sorted.
  [[nodiscard]] virtual std::vector<std::string> members() const = 0;
  /// Null if it has none such. `member` may be a path.
  [[nodiscard]] virtual std::unique_ptr<StoredNode> find(const std::string& member) const = 0;

  /// Of an array.
  [[nodiscard]] virtual Extents shape() const = 0;
  /// Empty unless its items are records.
  [[nodiscard]] virtual std::vector<std::string> fields() const = 0;
  /// The items as they are now, or one field of them, as a lazy vector in C order.
  [[nodiscard]] virtual ir::Expr read(const std::optional<std::string>& field) const = 0;
};

std::unique_ptr<StoredNode> open_hdf5(const std::filesystem::path& path);
/// Throws unless `path` is a group.
std::unique_ptr<StoredNode> open_zarr(const std::filesystem::path& path);

/// Evaluated scalars, halves or strings, packed on the host.
struct Items {
  std::string name;  ///< Empty unless they are a field of records.
  Type type;
  ir::Chunk values;
};

/// An array of numbers that grows along its first axis.
class ArrayWriter {
 public:
  virtual ~ArrayWriter() = default;
  /// Only the last call may end within a chunk.
  virtual void append(io::Bytes rows) = 0;
};

/// A container that appears whole at `commit`, or not at all. A group comes before its members, and the
/// root's path is empty.
class HierarchyWriter {
 public:
  virtual ~HierarchyWriter() = default;

  virtual void add_group(const std::string& path, const Json& attributes) = 0;
  /// A chunk has all of each axis but the first. The array must be gone before `commit`.
  virtual std::unique_ptr<ArrayWriter> add_numbers(const std::string& path, const Type& type,
                                                   const Extents& chunk_shape, const Json& attributes) = 0;
  /// An array that is in memory. With no fields, it has no value.
  virtual void add_items(const std::string& path, const Extents& shape, const std::vector<Items>& fields,
                         const Json& attributes) = 0;
  /// `graphs` are what it was made from.
  virtual void commit(const ir::Exprs& graphs) = 0;
};

struct Destination {
  std::filesystem::path path;
  ChunkEncoding encoding;
  bool overwrites = false;
};

// These borrow `engine`.
std::unique_ptr<HierarchyWriter> create_hdf5(const Destination& destination, runtime::Engine& engine);
std::unique_ptr<HierarchyWriter> create_zarr(const Destination& destination, runtime::Engine& engine);

}  // namespace spotweld::jobs::anndata

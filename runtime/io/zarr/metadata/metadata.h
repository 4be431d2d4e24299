#pragma once

// What an array's metadata says, in terms that both versions of the format share.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <spotweld/type.h>

#include "runtime/io/numpy/numpy_times.h"
#include "runtime/io/zarr/store/box.h"
#include "runtime/io/zarr/store/node.h"

namespace spotweld::io::zarr {

/// An item, or one field of a structured item.
struct Field {
  /// `bytes` and `utf32` are text that is padded with zeros. `utf8` has no fixed width.
  enum class Form : std::uint8_t { number, bytes, utf32, utf8 };

  Form form = Form::number;
  ScalarKind kind = ScalarKind::u8;  ///< What stores a number.
  std::int64_t width = 1;
  bool is_swapped = false;  ///< Whether the byte order is the opposite of this machine's.
  std::int64_t offset = 0;
  std::string name;            ///< Empty unless the item is structured.
  Type type = ScalarKind::u8;  ///< Of a number: a scalar, an f16, a timestamp or a duration.
  std::optional<TimeDtype> time;

  static Field number(const Type& type);
  /// Throws a `Fault` unless `dtype` has a type.
  static Field time_of(const TimeDtype& dtype);
};

/// A codec from bytes to bytes.
struct Stage {
  enum class Kind : std::uint8_t { zstd, gzip, zlib, blosc, crc32c, lz4, shuffle, delta };
  static constexpr std::size_t kKinds = 8;

  Kind kind = Kind::zstd;
  int level = 0;
  // Of Blosc, as it numbers them.
  std::string blosc_compressor = "lz4";
  int shuffle = 1;
  int type_size = 1;  ///< Also of `shuffle`.
  int block_size = 0;
  // Of `delta`: the numbers, and how their differences are stored.
  Field totals;
  Field steps;
};
/// In the order of encoding.
using Stages = std::vector<Stage>;

struct Sharding {
  std::vector<std::size_t> order;  ///< The index's axes, from the slowest to the fastest.
  bool index_is_first = false;
  bool index_is_swapped = false;
  Stages index_stages;  ///< Only checksums.
  Stages stages;        ///< Of the whole shard.
};

struct Metadata {
  Extents shape;
  Extents chunks;                  ///< What is encoded as one: in a shard, the inner chunks.
  Extents files;                   ///< What one file holds: a shard, or else a chunk.
  std::vector<std::size_t> order;  ///< A chunk's axes, from the slowest to the fastest.
  std::vector<Field> fields;
  std::optional<std::string> fill;  ///< One item as it is stored. Without one, items are zeros, NaT or empty.
  Stages stages;
  std::optional<Sharding> sharding;
  bool keys_have_prefix = false;
  char separator = '.';
  std::string lossy_filter;  ///< The name of one that would change what is written, if any.

  [[nodiscard]] bool is_structured() const { return !fields.front().name.empty(); }
  /// Strings of no fixed width count as 1.
  [[nodiscard]] std::int64_t item_size() const { return fields.back().offset + fields.back().width; }
  [[nodiscard]] std::int64_t chunk_size() const { return volume_of(chunks) * item_size(); }
  [[nodiscard]] std::string fill_item() const;
  /// How many chunks a file has along each axis.
  [[nodiscard]] Extents chunks_per_file() const;

  /// The key of the file at `place` in the grid of files, and the way back, if `key` is one.
  [[nodiscard]] std::string key_of(const Extents& place) const;
  [[nodiscard]] std::optional<Extents> place_of(std::string_view key) const;
};

/// An array as it was when its metadata was read.
struct Array {
  std::shared_ptr<const Store> store;
  Node node;
  Metadata metadata;

  [[nodiscard]] std::string name() const { return store->name(""); }
};

Array load_array(std::shared_ptr<const Store> store);
/// The metadata's file with the array's present shape in it, and not a byte else changed.
Node node_with_shape(const Array& array);

/// The metadata file for a new array of strings, or of numbers in this machine's byte order, which has usual
/// keys and shards. It is checked as if it had been read. `name` is for errors.
Node new_array(const std::string& name, int format, const Metadata& metadata);

}  // namespace spotweld::io::zarr

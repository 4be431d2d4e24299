#pragma once

// Changing an array of plain numbers, among other writers. Each of these reads the metadata under a lock of
// the shape, which assignments share, and appending and resizing hold alone. So a chunk at the boundary that
// a write takes to be total stays so until that write ends. Overwriting waits for all of them.
//
// Each stages its new files and syncs them, and only then takes the commit lock and renames them. So whatever
// fails before that, such as the values' evaluation or a full disk, leaves the array as it was.

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "ir/core/scalar.h"
#include "runtime/io/zarr/writing/snapshot.h"
#include "runtime/io/zarr/writing/writer.h"

namespace spotweld::io::zarr {

/// Numbers that come a part at a time.
struct Feed {
  using Take = std::function<void(Bytes)>;

  Type type;  ///< As in `Field`.
  std::int64_t length;
  /// Hands them over, packed and in order, best in parts of the length that it is given.
  std::function<void(std::int64_t, const Take&)> run;
  /// The lazy reads that they come from.
  Reads reads;

  /// Borrows packed numbers.
  static Feed of(ScalarKind kind, Bytes numbers);
};

void assign(const std::shared_ptr<const FolderStore>& store, const std::vector<Subscript>& subscripts,
            const Feed& values, const Workers& workers);
void assign(const std::shared_ptr<const FolderStore>& store, const std::vector<Subscript>& subscripts,
            const Type& type, ir::Scalar value, const Reads& reads, const Workers& workers);

/// Gives the index along `axis`, which counts from the end if it is negative, at which the values start.
/// `block` is their shape, in which one extent may be -1. Without it, their other extents are the array's.
std::int64_t append(const std::shared_ptr<const FolderStore>& store, std::int64_t axis, const Feed& values,
                    const Workers& workers, const std::optional<Extents>& block = std::nullopt);

void resize(const std::shared_ptr<const FolderStore>& store, const Extents& shape, const Workers& workers);

/// That of its items. Throws unless they are plain numbers, halves, or times in a unit that the IR has.
Type writable_type(const Array& array);

}  // namespace spotweld::io::zarr

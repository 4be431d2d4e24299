#pragma once

// Changing an array of plain numbers, among other writers. Each of these reads the metadata under a lock of
// the shape, which assignments share, and appending and resizing hold alone. So a chunk at the boundary that
// a write takes to be total stays so until that write ends. Overwriting waits for all of them.

#include <functional>
#include <memory>
#include <vector>

#include "ir/scalar.h"
#include "runtime/formats/zarr/writer.h"

namespace spotweld::formats::zarr {

/// Numbers that come a part at a time.
struct Feed {
  using Take = std::function<void(Bytes)>;

  ScalarKind kind;
  std::int64_t length;
  /// Hands them over, packed and in order, best in parts of the length that it is given.
  std::function<void(std::int64_t, const Take&)> run;

  /// Borrows packed numbers.
  static Feed of(ScalarKind kind, Bytes numbers);
};

void assign(const std::shared_ptr<const Store>& store, const std::vector<Subscript>& subscripts,
            const Feed& values, const Workers& workers);
void assign(const std::shared_ptr<const Store>& store, const std::vector<Subscript>& subscripts,
            ir::Scalar value, const Workers& workers);

/// Gives the index along `axis`, which counts from the end if it is negative, at which the values start.
std::int64_t append(const std::shared_ptr<const Store>& store, std::int64_t axis, const Feed& values,
                    const Workers& workers);

void resize(const std::shared_ptr<const Store>& store, const Extents& shape, const Workers& workers);

/// Throws unless the array holds plain numbers.
ScalarKind writable_kind(const Array& array);

}  // namespace spotweld::formats::zarr

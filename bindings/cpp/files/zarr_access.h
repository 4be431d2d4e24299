#pragma once

// Between the public handles of zarr and runtime/io/zarr.

#include <filesystem>
#include <memory>
#include <vector>

#include <spotweld/zarr.h>

#include "runtime/io/zarr/writing/changes.h"

namespace spotweld::detail {

namespace zarr = io::zarr;

std::shared_ptr<const zarr::FolderStore> store_at(const std::filesystem::path& path);
std::vector<zarr::Subscript> subscripts_of(const Selection& selection);
/// Throws unless `mode` lets the array or the group at `path` change.
void check_writable(const std::filesystem::path& path, ZarrMode mode);
/// The metadata of an array that is to be made at `path`. Throws if the options are bad.
zarr::Node new_array(const std::filesystem::path& path, const ZarrOptions& options);

zarr::Workers workers_of(const Context& context);
/// A vector of scalars, which is `numbers` itself if those lie packed in the host's memory.
Value packed(const Value& numbers, const Context& context);
/// The bytes of such a vector.
zarr::Bytes bytes_in(const Value& numbers);

/// The lazy reads of arrays that `lazy` is made from.
zarr::Reads reads_in(const AnyLazy& lazy);
/// `lazy` in a form that can be evaluated more than once. That is its result, if it may read a stream.
AnyLazy repeatable(const AnyLazy& lazy, const Context& context);
/// A flat array as items for the array at `path`, to be evaluated a part at a time.
zarr::Feed feed_of(const std::filesystem::path& path, const AnyLazy& given, const Context& context);

}  // namespace spotweld::detail

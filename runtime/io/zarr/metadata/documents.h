#pragma once

// An array's metadata as JSON. Failures are `Fault`s.

#include "runtime/io/zarr/metadata/metadata.h"
#include "runtime/io/zarr/store/json.h"

namespace spotweld::io::zarr {

Metadata parse_v2(const Json& document);
Metadata parse_v3(const Json& document);
/// See `new_array`.
Json render_v2(const Metadata& metadata);
Json render_v3(const Metadata& metadata);

/// The extents that `name` gives for each of `rank` axes.
Extents tile_member(const Json& object, const char* name, std::size_t rank);
/// Adds a named field to a structured item.
void add_field(std::vector<Field>& fields, const Json& name, Field field);

/// A compressor or a checksum, by its name in `format`, and the way back. `item_size` is Blosc's default.
Stage parse_stage(int format, const std::string& name, const Json& settings, std::int64_t item_size);
std::string name_of(Stage::Kind kind);
Json settings_of(int format, const Stage& stage);

/// The fill value of an array whose fields are known, and the way back.
std::optional<std::string> parse_fill(const Json& value, const Metadata& metadata);
Json render_fill(const Metadata& metadata);

}  // namespace spotweld::io::zarr

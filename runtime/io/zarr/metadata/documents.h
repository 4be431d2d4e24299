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

/// A list of extents, or one alone.
Extents shape_member(const Json& object, const char* name, std::int64_t least);
/// A chunk's extents in an array of `shape`. In an empty array, 0 stands for 1.
Extents tile_member(const Json& object, const char* name, const Extents& shape);

/// Adds a named field to a structured item.
void add_field(std::vector<Field>& fields, const Json& name, Field field);

/// One of NumPy's dtypes.
Field parse_v2_field(const Json& dtype);

/// Adds a compressor, a filter or a checksum to `stages`, by its name in either format. `what` is its role,
/// for errors. The fields of `metadata` must be known.
void add_stage(const char* what, const std::string& given, const Json& settings, Metadata& metadata,
               Stages& stages);
/// The way back, for those that new arrays have.
std::string name_of(Stage::Kind kind);
Json settings_of(int format, const Stage& stage);

/// The fill value of an array whose fields are known, and the way back.
std::optional<std::string> parse_fill(const Json& value, const Metadata& metadata);
Json render_fill(const Metadata& metadata);

}  // namespace spotweld::io::zarr

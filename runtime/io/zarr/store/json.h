#pragma once

// JSON as Python writes it, in which NaN, Infinity and -Infinity may stand bare. Failures are `Fault`s.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "runtime/io/zarr/store/box.h"

namespace spotweld::io::zarr {

using Json = nlohmann::json;

/// `text` must hold an object. Those three words become strings.
Json parse_object(std::string_view text);
/// The part of such a text that is the value of its member `name`. With it, an edit leaves the rest as it is.
std::optional<std::string_view> member_text(std::string_view text, std::string_view name);
/// The same for all its members, by name. It checks the text.
std::map<std::string, std::string> member_texts(std::string_view text);
/// The way back. Sorted, a group's members stay together, which zarr-python relies on.
std::string object_text(const std::map<std::string, std::string>& members);
/// The text `object` with the text `value` as its member `name`.
std::string with_member(std::string_view object, const char* name, const std::string& value);

/// Throws "`name` is `value`, but must be `wanted`".
[[noreturn]] void reject(std::string_view name, const Json& value, std::string_view wanted);

/// Null if it is absent, or `object` is none.
const Json& member(const Json& object, const char* name);
// In these, a member that is absent or null gives the fallback, if there is one.
std::string text_member(const Json& object, const char* name,
                        const std::optional<std::string>& fallback = {});
int integer_member(const Json& object, const char* name, std::optional<int> fallback = {});
/// Whether a string is `second`. It must be that or `first`.
bool is_second_choice(const Json& object, const char* name, const std::string& first,
                      const std::string& second, const std::optional<std::string>& fallback = {});
/// A list of integers from `least` up to `kLargestExtent`.
Extents extents_member(const Json& object, const char* name, std::int64_t least);

}  // namespace spotweld::io::zarr

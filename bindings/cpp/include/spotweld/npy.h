#pragma once

// .npy files as values, with their times and halves. They fail as the readers and writers of formats.h do.

#include <filesystem>
#include <string_view>

#include <spotweld/context.h>

namespace spotweld {

/// Reads numbers, `f16`s, timestamps or durations, with one level of vectors for each dimension. If there is
/// a NaT, the elements are nullable, and it is a null.
SPOTWELD_API AnyLazy load_npy(const std::filesystem::path& path);

/// Evaluates and writes one such element, or vectors of them whose rows are equally long. A date becomes a
/// datetime64[D], and a null time NaT. Any other type or null is an error, and leaves the file as it was.
SPOTWELD_API void save_npy(const std::filesystem::path& path, const AnyLazy& values,
                           const Context& context = default_context());

namespace detail {

/// What a vec[i64] on the host means as a `dtype` such as "<M8[ns]". It is read in place if the IR has the
/// unit. `name` is for errors.
SPOTWELD_API Value from_numpy_times(const std::string& name, const Value& counts, std::string_view dtype);

}  // namespace detail
}  // namespace spotweld

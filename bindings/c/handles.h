#pragma once

// What the handles of the C interface hold.

#include <atomic>
#include <optional>

#include <spotweld/context.h>

#include "bindings/c/errors.h"

// NOLINTBEGIN(readability-identifier-naming): the C header names them.
struct spotweld_context {
  spotweld::Context context;
};

struct spotweld_control {
  std::shared_ptr<std::atomic<bool>> cancelled;
  spotweld::Control control;
};

struct spotweld_node {
  spotweld::AnyLazy value;                                   ///< Or a function's body.
  std::optional<std::vector<spotweld::AnyLazy>> parameters;  ///< Of a function.
};

struct spotweld_program {
  spotweld::Context context;
  spotweld::Program program;
};
// NOLINTEND(readability-identifier-naming)

namespace spotweld::c {

/// Throws for null, and for a function.
const AnyLazy& value_of(const spotweld_node* node);
std::vector<AnyLazy> values_of(spotweld_node* const* nodes, std::size_t count);

/// A copy, which keeps the flag alive while a call uses it.
inline spotweld_control held(const spotweld_control* control) {
  return control == nullptr ? spotweld_control() : *control;
}

inline void copy_buffers(const spotweld_buffer* given, std::size_t count,
                         std::vector<OutputBuffer>& buffers) {
  buffers.clear();
  for (const spotweld_buffer& buffer : needed(given, count, "buffers"))
    buffers.push_back({buffer.data, buffer.capacity, buffer.validity});
}

}  // namespace spotweld::c

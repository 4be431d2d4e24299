#pragma once

// No exception crosses the C interface.

#include <span>
#include <string_view>

#include <spotweld/c_api.h>
#include <spotweld/error.h>

namespace spotweld::c {

/// Makes the exception in flight this thread's last failure.
spotweld_status note_failure() noexcept;

template <class Work>
spotweld_status attempt(const Work& work) noexcept {
  try {
    work();
    return SPOTWELD_OK;
  } catch (...) {
    return note_failure();
  }
}

[[noreturn]] void refuse_null(const char* name);

/// `pointer`, which a caller has passed as `name`, unless it is null.
template <class T>
T* needed(T* pointer, const char* name) {
  if (pointer == nullptr) refuse_null(name);
  return pointer;
}

template <class T>
std::span<T> needed(T* first, std::size_t count, const char* name) {
  return {count == 0 ? first : needed(first, name), count};
}

/// Sets `*output` to the new handle that `make` gives, which it calls only if there is a place for one.
template <class Handle, class Make>
spotweld_status give(Handle** output, const Make& make) noexcept {
  return attempt([&] {
    needed(output, "the output");
    *output = new Handle{make()};  // NOLINT(bugprone-unhandled-exception-at-new): `attempt` handles it.
  });
}

/// For `spotweld_text_free` to free.
char* new_text(std::string_view text);

template <class Make>
spotweld_status give_text(char** output, const Make& make) noexcept {
  return attempt([&] {
    needed(output, "the output");
    *output = new_text(make());
  });
}

}  // namespace spotweld::c

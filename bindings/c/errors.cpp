#include "bindings/c/errors.h"

#include <array>
#include <cstddef>
#include <exception>
#include <new>
#include <optional>

#include <pthread.h>

namespace spotweld::c {
namespace {

// Noting a failure allocates nothing, so it works when memory has run out.
struct Failure {
  std::exception_ptr exception;  ///< Keeps the message alive.
  const char* message = "";
  std::int64_t position = -1;
};

// A thread_local with a destructor is gone before the handlers of `exit` run. A key's runs only when a thread
// ends.
void clear_when_thread_ends(Failure* failure) {
  static const std::optional<pthread_key_t> key = []() -> std::optional<pthread_key_t> {
    pthread_key_t made{};
    if (pthread_key_create(&made, [](void* held) { *static_cast<Failure*>(held) = {}; }) != 0) return {};
    return made;
  }();
  if (key) pthread_setspecific(*key, failure);
}

Failure& last_failure() {
  alignas(Failure) thread_local std::array<std::byte, sizeof(Failure)> room;
  thread_local auto* const failure = new (room.data()) Failure;
  return *failure;
}

static_assert(static_cast<int>(ErrorCode::out_of_memory) + 1 == SPOTWELD_OUT_OF_MEMORY &&
              static_cast<int>(ErrorCode::deadline_exceeded) + 1 == SPOTWELD_DEADLINE_EXCEEDED);

}  // namespace

spotweld_status note_failure() noexcept {
  Failure& failure = last_failure();
  clear_when_thread_ends(&failure);
  failure = {std::current_exception(), "allocate: the system has no memory to give"};
  try {
    throw;
  } catch (const Error& error) {
    failure.message = error.what();
    failure.position = error.position().value_or(-1);
    return static_cast<spotweld_status>(static_cast<int>(error.code()) + 1);
  } catch (const std::bad_alloc&) {
    return SPOTWELD_OUT_OF_MEMORY;
  } catch (const std::length_error&) {
    return SPOTWELD_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    failure.message = error.what();
  } catch (...) {
    failure.message = "a function of the host's threw an exception";
  }
  return SPOTWELD_INTERNAL;
}

void refuse_null(const char* name) {
  throw Error(ErrorCode::invalid_value, "C interface", std::string(name) + " is a null pointer");
}

char* new_text(std::string_view text) {
  char* copy = new char[text.size() + 1]();
  text.copy(copy, text.size());
  return copy;
}

}  // namespace spotweld::c

const char* spotweld_error_message() { return spotweld::c::last_failure().message; }
int64_t spotweld_error_position() { return spotweld::c::last_failure().position; }
const char* spotweld_version() { return SPOTWELD_VERSION; }
void spotweld_text_free(char* text) { delete[] text; }

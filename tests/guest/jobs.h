#pragma once

// Work that goes through the C interface, and gives the first status that is not SPOTWELD_OK.

#include <array>
#include <cstdint>
#include <vector>

#include <spotweld/c_api.h>

namespace spotweld::testing {

/// Frees a handle of the C interface.
template <class Handle, void (*kFree)(Handle*)>
struct Held {
  Held() = default;
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() { kFree(handle); }
  Handle* handle = nullptr;
};

using HeldContext = Held<spotweld_context, spotweld_context_free>;
using HeldSettings = Held<spotweld_settings, spotweld_settings_free>;
using HeldWorker = Held<spotweld_worker, spotweld_worker_free>;
using HeldState = Held<spotweld_state, spotweld_state_free>;
using HeldBatchProgram = Held<spotweld_batch_program, spotweld_batch_program_free>;

/// A record batch of the columns `key`, which is the row's number modulo 100, `value`, which is the row's
/// number but null in every eighth row, and `word`, which is "a".
class Table {
 public:
  explicit Table(std::int64_t rows);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  [[nodiscard]] const ArrowSchema* schema() const { return schemas_.data(); }
  [[nodiscard]] const ArrowArray* array() const { return arrays_.data(); }
  /// Of the values that are not null.
  [[nodiscard]] std::int64_t total() const;

 private:
  std::vector<std::int64_t> keys_;
  std::vector<std::int64_t> values_;
  std::vector<std::uint8_t> validity_;
  std::vector<char> letters_;
  std::array<std::array<const void*, 3>, 4> buffers_{};
  std::array<ArrowSchema, 4> schemas_{};
  std::array<ArrowArray, 4> arrays_{};
  std::array<ArrowSchema*, 3> child_schemas_{};
  std::array<ArrowArray*, 3> child_arrays_{};
};

spotweld_status bind(const spotweld_context* context, const char* text, const Table& table,
                     HeldBatchProgram& bound);

// Each of these sets `total` to the table's, in a roundabout way.

/// Groups, sorts and scans the whole table. `salt` makes the program distinct.
spotweld_status run_whole(const spotweld_context* context, const Table& table, int salt, std::int64_t& total);
/// Adds the table to two states, merges them, and also runs on it as one batch.
spotweld_status run_batches(const spotweld_context* context, const Table& table, int salt,
                            std::int64_t& total);

}  // namespace spotweld::testing

#include "runtime/io/arrow/stream.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <exception>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "ir/analysis/constants.h"
#include "ir/core/logical_type.h"
#include "ir/data/leaves.h"
#include "ir/interpreter/watch.h"
#include "runtime/io/arrow/footprint.h"
#include "runtime/io/arrow/imported.h"
#include "runtime/memory/spilling.h"
#include "runtime/sources/spilling_input.h"

namespace spotweld::arrow {
namespace {

// A stream holds one part in so many of the memory limit before it spills, and from then on far less.
constexpr std::int64_t kShareBeforeSpilling = 4;
constexpr std::int64_t kShareOnceSpilling = 32;
constexpr std::int64_t kMostHeldOnceSpilling = std::int64_t{32} << 20;

/// A stream whose schema has been read.
class OpenStream {
 public:
  explicit OpenStream(ArrowArrayStream* given) : stream_(take_over(given, "stream")) {
    Owned<ArrowSchema> schema;
    expect_success(stream_.get_schema(&stream_, &schema), "its schema");
    field_ = read_schema(schema);
  }

  [[nodiscard]] const Field& field() const { return field_; }

  /// False at the end.
  bool next(ArrowArray& array) {
    const int status = stream_.get_next(&stream_, &array);
    expect_success(status, fmt::format("array {}", count_++));
    return array.release != nullptr;
  }

 private:
  void expect_success(int status, const std::string& what) {
    if (status == 0) return;
    const char* cause = stream_.get_last_error(&stream_);
    throw Error(status == ENOMEM ? ErrorCode::out_of_memory : ErrorCode::io, "from_arrow",
                fmt::format("the stream did not give {}: {}", what,
                            cause != nullptr ? cause : std::generic_category().message(status)));
  }

  Owned<ArrowArrayStream> stream_;
  Field field_;
  std::int64_t count_ = 0;
};

ir::Expr import_rest(OpenStream& stream, const std::optional<Type>& element) {
  // So that a type is refused before the stream is spent.
  reader_of(stream.field(), element ? *element : natural_type(stream.field()));
  std::deque<Owned<ArrowArray>> arrays;
  while (stream.next(arrays.emplace_back())) {
  }
  arrays.pop_back();
  return import_arrays(stream.field(), std::move(arrays), element);
}

bool has_ordered_dictionary(const Field& field) {
  return field.is_ordered() || std::ranges::any_of(field.children, has_ordered_dictionary);
}

// What later evaluations read too must not be handed out, since a caller may write to a result.
void mark_as_shared(ir::Chunk& chunk) {
  chunk.column.is_result = false;
  for (ir::Chunk& child : chunk.children) mark_as_shared(child);
}

bool is_about_data(const Error& error) {
  const ErrorCode code = error.code();
  return code == ErrorCode::invalid_value || code == ErrorCode::out_of_range || code == ErrorCode::overflow;
}

// A column of the arrays from `first_row` on. Its decoder counts from there, and an error from the stream's
// start.
ir::Vector computed_column(const ir::Expr& column, std::int64_t first_row,
                           const std::function<ir::Value(const ir::Expr&)>& decode) try {
  const ir::Value* held = ir::held_value(column);
  return (held != nullptr ? *held : decode(column)).vector();
} catch (const Error& error) {
  if (!is_about_data(error) || !error.position()) throw;
  const auto place = [](std::int64_t row) { return fmt::format("(at element {})", row); };
  const std::int64_t row = first_row + *error.position();
  const std::string counted = place(*error.position());
  std::string message = error.what() + error.operation().size() + std::strlen(": ");
  if (const std::size_t at = message.find(counted); at != std::string::npos)
    message.replace(at, counted.size(), place(row));
  throw Error(error.code(), error.operation(), message, row);
}

/// All that a stream has given: its earlier arrays, decoded and spilled, and then the latest, as they came.
/// Any thread may use it.
class StreamContents {
 public:
  StreamContents(std::unique_ptr<OpenStream> stream, std::shared_ptr<const Reader> reader)
      : stream_(std::move(stream)),
        reader_(std::move(reader)),
        latest_(std::make_shared<ImportedArrays>(reader_)),
        columns_(latest_->columns()),
        earlier_(columns_.size()),
        failures_(columns_.size()) {}

  /// Before any evaluation, these tell the columns' types.
  [[nodiscard]] const ir::Exprs& latest_columns() const { return columns_; }

  /// Reads the rest of the stream first. If that is cancelled or lacks room, a later call goes on with it.
  ir::Vector column(std::size_t number, const runtime::Memory& memory, const ir::Evaluator& evaluator) {
    if (reading_thread_ == std::this_thread::get_id())
      throw Error(ErrorCode::invalid_program, "from_arrow",
                  "the stream's source evaluates the stream itself");
    {
      const std::scoped_lock lock(mutex_);
      if (failure_) std::rethrow_exception(failure_);
      if (stream_ != nullptr) read_rest(memory, evaluator);
    }
    if (failures_[number]) std::rethrow_exception(failures_[number]);
    std::vector<ir::Vector> parts = earlier_[number];
    parts.push_back(computed_column(columns_[number], latest_->first_row(), evaluator.view));
    return ir::chain(parts);
  }

 private:
  void read_rest(const runtime::Memory& memory, const ir::Evaluator& evaluator) {
    do {
      if (latest_bytes_ > most_held(memory)) spill_latest(memory, evaluator);
      ir::poll();
    } while (read_next());
    columns_ = latest_->columns();
    stream_ = nullptr;
  }

  // An array that fails is lost, and so no later evaluation may succeed.
  bool read_next() {
    reading_thread_ = std::this_thread::get_id();
    Owned<ArrowArray> array;
    bool has_array = false;
    try {
      has_array = stream_->next(array);
      if (has_array) {
        latest_bytes_ += footprint(stream_->field(), array);
        latest_->add(array);
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
    reading_thread_ = std::thread::id();
    if (!failure_) return has_array;
    latest_ = nullptr;
    earlier_.clear();
    stream_ = nullptr;
    std::rethrow_exception(failure_);
  }

  [[nodiscard]] std::int64_t most_held(const runtime::Memory& memory) const {
    if (!has_spilled_) return memory.available() / kShareBeforeSpilling;
    return std::min(memory.limit() / kShareOnceSpilling, kMostHeldOnceSpilling);
  }

  // The columns go to disk together, since any one that stayed would keep whole arrays alive.
  void spill_latest(const runtime::Memory& memory, const ir::Evaluator& evaluator) {
    const ir::Exprs columns = latest_->columns();
    std::vector<std::size_t> numbers;
    std::vector<ir::Vector> vectors;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (const std::optional<ir::Vector> vector = valid_column(i, columns[i], evaluator)) {
        numbers.push_back(i);
        vectors.push_back(*vector);
      }
    }
    if (!vectors.empty()) {
      const ir::Vector table = on_disk(ir::zip(vectors), memory);
      for (std::size_t i = 0; i < numbers.size(); ++i) earlier_[numbers[i]].push_back(field_of(table, i));
    }
    latest_ = std::make_shared<ImportedArrays>(reader_, latest_->end_row());
    latest_bytes_ = 0;
    has_spilled_ = true;
  }

  // A value that does not decode is an error only for those who use its column.
  std::optional<ir::Vector> valid_column(std::size_t number, const ir::Expr& column,
                                         const ir::Evaluator& evaluator) {
    if (failures_[number]) return std::nullopt;
    // A view alone would have a chunk for each task, and the list of chunks stays in memory.
    const auto joined = [&](const ir::Expr& decoded) {
      return evaluator.view(ir::input(evaluator.evaluate(decoded), decoded.type()));
    };
    try {
      return computed_column(column, latest_->first_row(), joined);
    } catch (const Error& error) {
      if (!is_about_data(error)) throw;
      failures_[number] = std::current_exception();
      return std::nullopt;
    }
  }

  // With no room on disk, the arrays stay in memory for as long as the limit allows.
  ir::Vector on_disk(const ir::Vector& table, const runtime::Memory& memory) {
    const ir::Vector moved = runtime::spilled(table, memory);
    if (moved.identity() == table.identity()) {
      if (unspilled_bytes_ + latest_bytes_ > memory.available())
        memory.refuse(unspilled_bytes_ + latest_bytes_);
      unspilled_bytes_ += latest_bytes_;
    }
    std::vector<ir::Chunk> chunks = moved.chunks();
    for (ir::Chunk& chunk : chunks) mark_as_shared(chunk);
    return ir::Vector(std::move(chunks));
  }

  std::atomic<std::thread::id> reading_thread_;
  std::mutex mutex_;  ///< Guards all below, none of which changes once the stream has ended.
  std::unique_ptr<OpenStream> stream_;  ///< Null once it has ended.
  std::shared_ptr<const Reader> reader_;
  std::shared_ptr<ImportedArrays> latest_;
  ir::Exprs columns_;                             ///< Of `latest_`, once the stream has ended.
  std::vector<std::vector<ir::Vector>> earlier_;  ///< For each column.
  std::vector<std::exception_ptr> failures_;      ///< Likewise.
  std::exception_ptr failure_;                    ///< Of the stream.
  std::int64_t latest_bytes_ = 0;
  std::int64_t unspilled_bytes_ = 0;
  bool has_spilled_ = false;
};

class StreamColumn final : public runtime::SpillingInput {
 public:
  StreamColumn(std::shared_ptr<StreamContents> contents, std::size_t number)
      : contents_(std::move(contents)), number_(number) {}

  [[nodiscard]] const StreamContents* contents() const { return contents_.get(); }

  [[nodiscard]] ir::Value resolve_within(const runtime::Memory& memory,
                                         const ir::Evaluator& evaluator) const override {
    return contents_->column(number_, memory, evaluator);
  }

 private:
  std::shared_ptr<StreamContents> contents_;
  std::size_t number_;
};

const StreamContents* contents_of(const ir::Expr& column) {
  const auto* input = column.as<ir::Input>();
  const auto* own = dynamic_cast<const StreamColumn*>(input == nullptr ? nullptr : input->value->deferred());
  return own == nullptr ? nullptr : own->contents();
}

}  // namespace

ir::Expr import_stream(ArrowArrayStream* stream, const std::optional<Type>& element) {
  OpenStream open(stream);
  return import_rest(open, element);
}

ir::Expr defer_stream(ArrowArrayStream* stream, const std::optional<Type>& element) {
  auto open = std::make_unique<OpenStream>(stream);
  // Its categories are part of the type, and only the arrays tell them.
  if (!element && has_ordered_dictionary(open->field())) return import_rest(*open, element);
  const std::shared_ptr<const Reader> reader =
      reader_of(open->field(), element ? *element : natural_type(open->field()));
  const auto contents = std::make_shared<StreamContents>(std::move(open), reader);
  ir::Exprs columns;
  for (const ir::Expr& empty : contents->latest_columns()) {
    const std::shared_ptr<const ir::DeferredInput> column =
        std::make_shared<const StreamColumn>(contents, columns.size());
    columns.push_back(ir::input(column, empty.type()));
  }
  return from_columns(reader->columns()[0], columns);
}

bool are_of_one_stream(std::span<const ir::Expr> columns) {
  const StreamContents* first = contents_of(columns.front());
  return first != nullptr &&
         std::ranges::all_of(columns, [&](const ir::Expr& column) { return contents_of(column) == first; });
}

}  // namespace spotweld::arrow

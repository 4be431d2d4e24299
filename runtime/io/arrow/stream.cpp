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
#include "runtime/pipeline/streaming.h"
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

/// What has been decoded of a stream, and kept for every evaluation.
struct KeptColumns {
  std::vector<std::vector<ir::Vector>> parts;  ///< For each column.
  std::int64_t unspilled_bytes = 0;
};

/// Its batches are as many arrays as memory should hold, and their outputs have a field for each column. The
/// arrays after the last batch stay as they came.
class ArraySource final : public runtime::StreamSource {
 public:
  ArraySource(std::unique_ptr<OpenStream> stream, std::shared_ptr<const Reader> reader)
      : stream_(std::move(stream)),
        reader_(std::move(reader)),
        latest_(std::make_shared<ImportedArrays>(reader_)),
        failures_(latest_->columns().size()) {}

  [[nodiscard]] const ImportedArrays& latest() const { return *latest_; }
  [[nodiscard]] std::int64_t latest_bytes() const { return latest_bytes_; }
  [[nodiscard]] bool has_failed() const { return failure_ != nullptr; }
  [[nodiscard]] bool is_read_by_this_thread() const { return reading_thread_ == std::this_thread::get_id(); }
  /// Null unless a value of that column did not decode, which is an error only for those who use it.
  [[nodiscard]] const std::exception_ptr& failure_of(std::size_t column) const { return failures_[column]; }

  bool fetch(const runtime::Memory& memory) override {
    if (failure_) std::rethrow_exception(failure_);
    while (stream_ != nullptr) {
      if (latest_bytes_ > most_held(memory)) return true;
      ir::poll();
      read_next();
    }
    return false;
  }

  /// A column that has failed gives an empty struct.
  ir::Value evaluate(const ir::Evaluator& evaluator) override {
    ir::Value::Fields decoded;
    for (const ir::Expr& column : latest_->columns())
      decoded.push_back(valid_column(decoded.size(), column, evaluator));
    return decoded;
  }

  void release() override {
    latest_ = std::make_shared<ImportedArrays>(reader_, latest_->end_row());
    latest_bytes_ = 0;
    has_spilled_ = true;
  }

 private:
  // An array that fails is lost, and so no later evaluation may succeed.
  void read_next() {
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
      latest_ = nullptr;
    }
    reading_thread_ = std::thread::id();
    if (failure_ || !has_array) stream_ = nullptr;
    if (failure_) std::rethrow_exception(failure_);
  }

  [[nodiscard]] std::int64_t most_held(const runtime::Memory& memory) const {
    if (!has_spilled_) return memory.available() / kShareBeforeSpilling;
    return std::min(memory.limit() / kShareOnceSpilling, kMostHeldOnceSpilling);
  }

  ir::Value valid_column(std::size_t number, const ir::Expr& column, const ir::Evaluator& evaluator) {
    if (failures_[number]) return ir::Value::Fields();
    // A view alone would have a chunk for each task, and the list of chunks stays in memory.
    const auto joined = [&](const ir::Expr& decoded) {
      return evaluator.view(ir::input(evaluator.evaluate(decoded), decoded.type()));
    };
    try {
      return computed_column(column, latest_->first_row(), joined);
    } catch (const Error& error) {
      if (!is_about_data(error)) throw;
      failures_[number] = std::current_exception();
      return ir::Value::Fields();
    }
  }

  std::atomic<std::thread::id> reading_thread_;
  std::unique_ptr<OpenStream> stream_;  ///< Null once it has ended.
  std::shared_ptr<const Reader> reader_;
  std::shared_ptr<ImportedArrays> latest_;
  std::vector<std::exception_ptr> failures_;  ///< For each column.
  std::exception_ptr failure_;                ///< Of the stream.
  std::int64_t latest_bytes_ = 0;
  bool has_spilled_ = false;
};

/// Spills the outputs of an `ArraySource`, and adds them to `kept`. It borrows all three.
class ColumnSink final : public runtime::Sink {
 public:
  ColumnSink(const ArraySource& source, KeptColumns& kept, const runtime::Memory& memory)
      : source_(source), kept_(kept), memory_(memory) {}

  // The columns go to disk together, since any one that stayed would keep whole arrays alive.
  void consume(runtime::Rows /*rows*/, ir::Value output) override {
    std::vector<std::size_t> numbers;
    std::vector<ir::Vector> vectors;
    for (std::size_t i = 0; i < output.fields().size(); ++i) {
      if (!output.fields()[i].is_vector()) continue;
      numbers.push_back(i);
      vectors.push_back(output.fields()[i].vector());
    }
    if (vectors.empty()) return;
    const ir::Vector table = on_disk(ir::zip(vectors));
    for (std::size_t i = 0; i < numbers.size(); ++i) kept_.parts[numbers[i]].push_back(field_of(table, i));
  }

  ir::Value finish() override { return ir::Value::Fields(); }

 private:
  // With no room on disk, the arrays stay in memory for as long as the limit allows.
  ir::Vector on_disk(const ir::Vector& table) {
    const ir::Vector moved = runtime::spilled(table, memory_);
    if (moved.identity() == table.identity()) {
      const std::int64_t bytes = kept_.unspilled_bytes + source_.latest_bytes();
      if (bytes > memory_.available()) memory_.refuse(bytes);
      kept_.unspilled_bytes = bytes;
    }
    // What later evaluations read too must not be handed out, since a caller may write to a result.
    std::vector<ir::Chunk> chunks = moved.chunks();
    for (ir::Chunk& chunk : chunks) runtime::mark_as_shared(chunk);
    return ir::Vector(std::move(chunks));
  }

  const ArraySource& source_;
  KeptColumns& kept_;
  const runtime::Memory& memory_;
};

/// All that a stream has given: its earlier arrays, decoded and spilled, and then the latest, as they came.
/// Any thread may use it.
class StreamContents {
 public:
  StreamContents(std::unique_ptr<OpenStream> stream, std::shared_ptr<const Reader> reader)
      : source_(std::move(stream), std::move(reader)), columns_(source_.latest().columns()) {
    kept_.parts.resize(columns_.size());
  }

  /// Before any evaluation, these tell the columns' types.
  [[nodiscard]] const ir::Exprs& latest_columns() const { return columns_; }

  /// Reads the rest of the stream first. If that is cancelled or lacks room, a later call goes on with it.
  ir::Vector column(std::size_t number, const runtime::Memory& memory, const ir::Evaluator& evaluator) {
    if (source_.is_read_by_this_thread())
      throw Error(ErrorCode::invalid_program, "from_arrow",
                  "the stream's source evaluates the stream itself");
    read_rest(memory, evaluator);
    if (source_.failure_of(number)) std::rethrow_exception(source_.failure_of(number));
    std::vector<ir::Vector> parts = kept_.parts[number];
    parts.push_back(computed_column(columns_[number], source_.latest().first_row(), evaluator.view));
    return ir::chain(parts);
  }

 private:
  void read_rest(const runtime::Memory& memory, const ir::Evaluator& evaluator) {
    const std::scoped_lock lock(mutex_);
    if (has_ended_) return;
    try {
      ColumnSink sink(source_, kept_, memory);
      runtime::run_stream(source_, sink, memory, evaluator);
    } catch (...) {
      if (source_.has_failed()) kept_ = {};
      throw;
    }
    columns_ = source_.latest().columns();
    has_ended_ = true;
  }

  std::mutex mutex_;  ///< Guards all below, none of which changes once the stream has ended.
  ArraySource source_;
  KeptColumns kept_;
  ir::Exprs columns_;  ///< Of the latest arrays, once the stream has ended.
  bool has_ended_ = false;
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
  [[nodiscard]] std::optional<ir::Exprs> operands() const override { return ir::Exprs(); }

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

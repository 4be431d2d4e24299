#include "tests/fuzz/targets.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <spotweld/arrow.h>
#include <spotweld/corpus.h>
#include <spotweld/dataset.h>
#include <spotweld/exchange.h>
#include <spotweld/formats.h>
#include <spotweld/matrix_reader.h>
#include <spotweld/npy.h>
#include <spotweld/substrait.h>
#include <spotweld/zarr.h>

#include "ir/core/print.h"
#include "ir/graph/bind.h"
#include "ir/text/parse.h"
#include "runtime/cache/code_folder.h"
#include "tests/fuzz/arrow_input.h"
#include "tests/support/files.h"

namespace spotweld::testing {
namespace {

namespace fs = std::filesystem;

void require(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("it is not so that " + promise);
}

fs::path file_of(std::string_view bytes, const fs::path& name = "input") {
  static const TemporaryFolder folder;
  return folder.write(name, bytes);
}

// Sanitizers see the interpreter's accesses, and not those of generated code.
const Context& interpreter() {
  static const Context context({.device = Device::interpreter, .threads = 1});
  return context;
}

std::string serialized(const AnyLazy& value, const Context& context = interpreter()) {
  const Vec<std::int8_t> bytes = context.evaluate(serialize(value));
  return {bytes.begin(), bytes.end()};
}

std::string contents_of(const DenseArray& array) {
  std::size_t size = size_of(array.kind);
  for (const std::int64_t extent : array.shape) size *= extent;
  return size == 0 ? "" : std::string(static_cast<const char*>(array.data.get()), size);
}

bool are_below(const DenseArray& positions, std::int64_t end) {
  const auto all_below = [&]<class T>(const T* first) {
    return std::all_of(first, first + positions.shape[0], [&](T at) { return at >= 0 && at < end; });
  };
  return positions.kind == ScalarKind::i32
             ? all_below(static_cast<const std::int32_t*>(positions.data.get()))
             : all_below(static_cast<const std::int64_t*>(positions.data.get()));
}

void read_as_program(std::string_view bytes) {
  const std::string printed = ir::to_text(ir::lift_inputs(ir::parse(bytes)).program);
  try {
    ir::parse(printed);
  } catch (const Error& error) {
    require(std::string_view(error.what()).find("nests more than") != std::string_view::npos,
            fmt::format("a printed program parses:\n{}\n{}", printed, error.what()));
  }
  static const Context cpu({.threads = 1, .cache = {.memory_limit = 1 << 20, .on_disk = false}});
  require(!cpu.compile(bytes).explain(Stage::plan).empty(), "a program has a plan");
}

void read_as_matrix(std::string_view bytes) {
  const CooMatrix matrix = read_matrix(file_of(bytes), interpreter());
  require(matrix.rows.shape == matrix.values.shape && matrix.columns.shape == matrix.values.shape &&
              contents_of(matrix.values).empty() == (matrix.values.shape[0] == 0),
          "each entry has a row, a column and a value");
  require(are_below(matrix.rows, matrix.row_count) && are_below(matrix.columns, matrix.column_count),
          "the entries lie inside the shape");
}

void read_as_npy(std::string_view bytes) {
  const fs::path file = file_of(bytes);
  (void)load_npy(file);
  const DenseArray mapped = map_npy(file);
  const DenseArray read = read_npy(file);
  require(mapped.shape == read.shape && contents_of(mapped) == contents_of(read),
          "mapping and reading agree");
}

void read_as_ids(std::string_view bytes) {
  require(std::ranges::is_sorted(read_ids(file_of(bytes)), {}, &ListedId::line), "ids keep their order");
}

void read_as_corpus(std::string_view bytes) {
  std::int64_t count = 0;
  const auto consume = [&](const TextBatch& texts) {
    count += interpreter().evaluate(AnyLazy(texts)).size();
  };
  const Corpus corpus = read_corpus({file_of(bytes, "input.jsonl")}, {}, consume, interpreter());
  require(corpus.size() == count, "each document is handed over");
}

/// The bytes are the metadata, a zero, and the first chunk or shard.
void read_as_zarr(std::string_view bytes) {
  constexpr std::size_t kSlicedAxes = 2;
  const TemporaryFolder folder;
  const std::string_view metadata = bytes.substr(0, bytes.find('\0'));
  folder.write(metadata.find("\"node_type\"") == std::string_view::npos ? ".zarray" : "zarr.json", metadata);
  const ZarrArray array = open_zarr(folder.path());

  const std::vector<std::int64_t> shape = array.shape();
  const std::vector<int> origin(shape.size());
  for (const std::string& key :
       {fmt::format("c/{}", fmt::join(origin, "/")), fmt::format("{}", fmt::join(origin, "."))})
    folder.write(shape.empty() ? "0" : key, bytes.substr(std::min(metadata.size() + 1, bytes.size())));
  Selection corner;
  while (corner.size() < shape.size()) corner.emplace_back(Slice{0, corner.size() < kSlicedAxes ? 4 : 1});
  const std::vector<std::string> fields =
      array.type().is_structure() ? array.type().field_names() : std::vector<std::string>();
  serialized((fields.empty() ? array : array.field(fields.back())).read(corner));
}

void read_as_dataset(std::string_view bytes) {
  const Dataset dataset = open_dataset(file_of(bytes));
  serialized(dataset.tokens());
  for (const auto& [name, count] : dataset.metadata().num_ranges) serialized(dataset.section(name).ranges());
  require(dataset.get_split_by_share(0, 1).end_index == dataset.metadata().num_documents,
          "the whole share has every document");
}

void read_as_serialized(std::string_view bytes) {
  constexpr std::string_view kAgain =
      "|b: vec[i8]| serialize(deserialize[{bool, f32, vec[{str?, vec[i16]}], dict[vec[i8], u64?]}](b))";
  static const std::array programs = {interpreter().compile(kAgain),
                                      Context({.threads = 1, .cache = {.on_disk = false}}).compile(kAgain)};
  const std::vector<std::int8_t> given(bytes.begin(), bytes.end());
  std::vector<Error> errors;
  for (const Program& program : programs) {
    try {
      require(std::ranges::equal(program(given)[0].as<Vec<std::int8_t>>(), given), "a value has one form");
    } catch (const Error& error) {
      errors.push_back(error);
    }
  }
  if (errors.empty()) return;
  require(errors.size() == programs.size(), "generated code refuses what the interpreter does");
  throw Error(errors.back());
}

void read_as_cache_entry(std::string_view bytes) {
  const runtime::Digest key{};
  const fs::path file = file_of(bytes, std::string(2 * key.size(), '0') + ".code");
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  const runtime::CodeFolder cache(file.parent_path(), std::int64_t{1} << 30);
  const std::optional<std::string> code = cache.read(key);
  if (!code) throw Error(ErrorCode::invalid_value, file, "it is no entry");
  cache.write(key, *code);
  require(file_contents(file) == bytes, "an entry that is used is one that we wrote");
}

void read_as_arrow(std::string_view bytes) {
  ArrowInput input(bytes);
  const AnyLazy values = from_arrow(input.schema(), input.array());
  ArrowSchema schema{};
  ArrowArray array{};
  to_arrow(interpreter().evaluate(values), &schema, &array);
  const AnyLazy again = from_arrow(schema, &array, values.type().element());
  schema.release(&schema);
  require(serialized(again) == serialized(values), "an array comes back from Arrow as it went");
}

// A Plan over the table "t", or else an ExtendedExpression. It is planned and not run, since a few bytes can
// ask for any amount of work.
void read_as_substrait(std::string_view bytes) {
  static const AnyLazy table =
      parameter("t", parse_type("vec[{k: i32?, x: f64, d: decimal[10, 2], s: str, day: date}]"));
  static const Context cpu({.threads = 1, .cache = {.memory_limit = 1 << 20, .on_disk = false}});
  const Program program = [&] {
    try {
      return cpu.compile({table}, {from_substrait(bytes, {{"t", table}})});
    } catch (const Error& error) {
      if (error.code() == ErrorCode::internal) throw;
      return compile_substrait(bytes, cpu);
    }
  }();
  require(program.output_types()[0].element().is_structure(), "the result is a table");
}

constexpr auto kTargets = std::to_array<FuzzTarget>({
    {"program", read_as_program},
    {"matrix", read_as_matrix},
    {"npy", read_as_npy},
    {"ids", read_as_ids},
    {"corpus", read_as_corpus},
    {"zarr", read_as_zarr},
    {"dataset", read_as_dataset},
    {"serialized", read_as_serialized},
    {"cache", read_as_cache_entry},
    {"arrow", read_as_arrow},
    {"substrait", read_as_substrait},
});

}  // namespace

bool FuzzTarget::accepts(std::string_view bytes) const try {
  read(bytes);
  return true;
} catch (const Error& error) {
  if (error.code() == ErrorCode::internal) throw;
  return false;
}

std::span<const FuzzTarget> fuzz_targets() { return kTargets; }

}  // namespace spotweld::testing

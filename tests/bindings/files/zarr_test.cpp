#include <chrono>
#include <cmath>
#include <filesystem>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <spotweld/zarr.h>

#include "tests/support/contexts.h"
#include "tests/support/files.h"

namespace spotweld::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using enum ErrorCode;
using Numbers = std::vector<std::int64_t>;

const Context& interpreting() {
  static const Context context({.device = Device::interpreter});
  return context;
}

Numbers counting(std::int64_t count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// An array of int64 whose elements count up from 0.
ZarrArray counting_array(const fs::path& path, ZarrOptions options) {
  options.kind = ScalarKind::i64;
  const ZarrArray made = create_zarr(path, options);
  const auto count =
      std::reduce(options.shape.begin(), options.shape.end(), std::int64_t{1}, std::multiplies());
  made.write({}, array(counting(count)), interpreting());
  return made;
}

Numbers contents(const ZarrArray& stored, const Selection& selection = {}) {
  const auto numbers = interpreting().evaluate(stored.read<std::int64_t>(selection));
  return {numbers.begin(), numbers.end()};
}

SPOTWELD_ON_EVERY_BACKEND(ZarrLazy);

TEST_P(ZarrLazy, IsReducedFilteredAndZipped) {
  const TemporaryFolder folder;
  const auto tiled =
      counting_array(folder.path() / "a", {.shape = {30, 50}, .chunks = {7, 9}}).read<std::int64_t>();
  const auto sharded =
      counting_array(folder.path() / "b", {.shape = {30, 50}, .chunks = {4, 5}, .shards = {8, 20}})
          .read<std::int64_t>();
  const auto [total, differences, kept] =
      run(sum(tiled), sum(abs(tiled - sharded)), filter(tiled, [](auto x) { return x % 499 == 0; }));
  EXPECT_EQ(total, 1499 * 1500 / 2);
  EXPECT_EQ(differences, 0);
  EXPECT_THAT(kept, ElementsAre(0, 499, 998, 1497));
}

TEST_P(ZarrLazy, IsTransformedIntoAnotherAndIntoItself) {
  const TemporaryFolder folder;
  const ZarrArray from = counting_array(folder.path() / "from", {.shape = {4, 5}, .chunks = {3, 2}});
  const ZarrArray to =
      create_zarr(folder.path() / "to", {.shape = {0, 2}, .chunks = {3, 3}, .kind = ScalarKind::i64});
  EXPECT_EQ(to.append(from.read<std::int64_t>({Slice{}, Slice{1, {}, 2}}) * 2, 0, context()), 0);
  EXPECT_THAT(contents(to), ElementsAre(2, 6, 12, 16, 22, 26, 32, 36));
  to.write({Slice{1}}, to.read({Slice{{}, -1}}), context());
  EXPECT_THAT(contents(to), ElementsAre(2, 6, 2, 6, 12, 16, 22, 26));
  to.write({-1}, sum(from.read<std::int64_t>({0})), context());
  EXPECT_THAT(contents(to, {Slice{2}}), ElementsAre(12, 16, 10, 10));
}

TEST_P(ZarrLazy, MeansTheArrayAsItWasWhenItWasBuilt) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "array";
  const ZarrArray stored = counting_array(path, {.shape = {5}, .chunks = {2}});
  const auto last_two = sum(stored.read<std::int64_t>({Slice{-2}}));
  EXPECT_EQ(run(last_two), 7);
  stored.append(array<std::int64_t>({100}), 0, context());
  EXPECT_EQ(run(last_two), 7);
  stored.write({3}, 50, context());
  EXPECT_EQ(run(last_two), 7);
  EXPECT_THAT(contents(stored), ElementsAre(0, 1, 2, 50, 4, 100));
  stored.resize({0});
  EXPECT_EQ(run(last_two), 7);
  create_zarr(path, {.shape = {5}, .chunks = {2}, .overwrite = true});
  EXPECT_EQ(run(last_two), 7);
  EXPECT_EQ(stored.type(), ScalarKind::f64);
}

TEST_P(ZarrLazy, ReportsADamagedChunk) {
  const TemporaryFolder folder;
  const ZarrArray stored = counting_array(folder.path(), {.shape = {10}, .chunks = {4}});
  folder.write("c/1", "this is not what it was");
  expect_error(sum(stored.read()), invalid_value, "c/1: the zstd data is corrupt");
  EXPECT_EQ(run(sum(stored.read<std::int64_t>({Slice{0, 10, 8}}))), 8);
}

class Zarr : public ::testing::Test {
 protected:
  TemporaryFolder folder_;
  fs::path path_ = folder_.path() / "array";
};

TEST_F(Zarr, ReadsTheStoreOfAnOlderAnnData) {
  const auto data = shared_data();
  if (!data) GTEST_SKIP() << "there is no test data; set SPOTWELD_TEST_DATA";
  const ZarrGroup store = open_zarr_group(*data / "zarr_v2");
  EXPECT_THAT(store.members(), ElementsAre("X", "obs", "var"));
  const auto counts = store.array("X").read<float>();
  EXPECT_EQ(evaluate(sum(cast<double>(counts))), 1'597'698);
  EXPECT_EQ(evaluate(sum(cast<std::int64_t>(counts != 0))), 691'914);
  EXPECT_EQ(store.array("var").type().field_names(), (std::vector<std::string>{"index", "gene_ids"}));
  const auto genes = evaluate(store.array("var").field("gene_ids").read<std::string>({Slice{0, 2}}));
  EXPECT_THAT(genes, Each(::testing::StartsWith("ENS")));
  EXPECT_THAT([&] { (void)store.array("obs").read(); },
              fails_with(type_mismatch, "pick one of 'index' with field"));
  EXPECT_THAT([&] { (void)store.array("obs").field("age"); },
              fails_with(missing_key, "it has no field 'age'"));
}

TEST_F(Zarr, DescribesItself) {
  create_zarr(path_, {.shape = {4, 5, 6},
                      .chunks = {1, 2, 3},
                      .kind = ScalarKind::u16,
                      .shards = {2, 2, 6},
                      .attributes = R"({"unit": "µm", "gap": NaN})"});
  const ZarrArray stored = open_zarr(path_ / "");
  EXPECT_EQ(stored.path(), path_);
  EXPECT_EQ(stored.format(), 3);
  EXPECT_EQ(stored.type(), ScalarKind::u16);
  EXPECT_THAT(stored.shape(), ElementsAre(4, 5, 6));
  EXPECT_THAT(stored.shape({-1, Slice{-100, 100, 2}}), ElementsAre(3, 6));
  EXPECT_THAT(stored.shape({Slice{3, 1}, 0, 0}), ElementsAre(0));
  EXPECT_THAT(stored.chunks(), ElementsAre(1, 2, 3));
  EXPECT_THAT(stored.shards(), ElementsAre(2, 2, 6));
  EXPECT_EQ(stored.attributes(), R"({"unit": "µm", "gap": NaN})");
}

TEST_F(Zarr, MayHaveNoAxesOrEmptyOnes) {
  const ZarrArray single = create_zarr(path_, {.kind = ScalarKind::i64, .fill_value = Value(7)});
  EXPECT_THAT(contents(single), ElementsAre(7));
  single.write({}, 8);
  EXPECT_THAT(contents(single), ElementsAre(8));
  EXPECT_THAT([&] { single.append(array<std::int64_t>({1})); },
              fails_with(out_of_range, "there is no axis 0"));

  const ZarrArray empty = counting_array(folder_.path() / "empty", {.shape = {3, 0}, .chunks = {2, 2}});
  empty.write({}, 1);
  EXPECT_THAT(contents(empty), IsEmpty());
  EXPECT_THAT([&] { empty.append(array<std::int64_t>({1})); }, fails_with(invalid_value, "axis 0 takes 0"));
  empty.append(array<std::int64_t>({1, 2, 3}), -1);
  EXPECT_THAT(empty.shape(), ElementsAre(3, 1));
}

TEST_F(Zarr, MayBeVastAndAlmostEmpty) {
  constexpr std::int64_t kVast = std::int64_t{1} << 60;
  const ZarrArray vast =
      create_zarr(path_, {.shape = {kVast, kVast}, .chunks = {10, 10}, .kind = ScalarKind::i64});
  vast.write({-1, Slice{0, {}, kVast / 2}}, array<std::int64_t>({1, 2}));
  EXPECT_THAT(contents(vast, {Slice{-2}, Slice{0, {}, kVast / 2}}), ElementsAre(0, 0, 1, 2));
  EXPECT_THAT(contents(vast, {-1, Slice{0, {}, std::numeric_limits<std::int64_t>::max()}}), ElementsAre(1));
  EXPECT_THAT([&] { (void)vast.read(); }, fails_with(overflow, "has too many elements"));
  vast.resize({kVast, 5});
  vast.resize({kVast, kVast});
  EXPECT_THAT(contents(vast, {-1, Slice{0, {}, kVast / 2}}), ElementsAre(1, 0));
}

TEST_F(Zarr, StoresValuesOfAnyLayout) {
  const ZarrArray stored = create_zarr(path_, {.shape = {3}, .chunks = {2}, .kind = ScalarKind::i64});
  const Numbers numbers = counting(6);
  stored.write({}, view(&numbers[5], 3, -2));
  EXPECT_THAT(contents(stored), ElementsAre(5, 3, 1));
  const std::vector<Numbers> chunks = {{7}, {8, 9}};
  stored.write({}, view_chunks(chunks));
  EXPECT_THAT(contents(stored), ElementsAre(7, 8, 9));
}

TEST_F(Zarr, ShiftsItselfByMoreThanOnePart) {
  constexpr std::int64_t kLength = 1'000'000;
  const Context context({.threads = 2});
  const ZarrArray stored = create_zarr(
      path_,
      {.shape = {kLength}, .chunks = {20'000}, .kind = ScalarKind::i64, .compressor = ZarrCompressor::none});
  stored.write({}, iota(kLength), context);
  fs::create_directory_symlink(path_, folder_.path() / "link");
  stored.write({Slice{1}}, open_zarr(folder_.path() / "link").read({Slice{{}, -1}}), context);
  EXPECT_EQ(context.evaluate(sum(abs(stored.read<std::int64_t>({Slice{1}}) - iota(kLength - 1)))), 0);
}

TEST_F(Zarr, MayBeLargerThanTheMemoryLimit) {
  constexpr std::int64_t kLength = 4'000'000;
  const Context limited({.threads = 2, .memory_limit = 6 * kLength});
  const ZarrArray from =
      create_zarr(path_, {.shape = {2000, 2000}, .chunks = {100, 300}, .kind = ScalarKind::i64, .level = 1});
  const ZarrArray to = create_zarr(folder_.path() / "to", {.shape = {2000, 2000},
                                                           .chunks = {70, 500},
                                                           .kind = ScalarKind::i64,
                                                           .compressor = ZarrCompressor::blosc});
  from.write({}, iota(kLength) % 1000, limited);
  to.write({}, from.read<std::int64_t>() * 2, limited);
  EXPECT_EQ(limited.evaluate(sum(to.read<std::int64_t>())), 999 * kLength);
  to.write({}, to.read<std::int64_t>() * 2, limited);
  EXPECT_EQ(limited.evaluate(sum(to.read<std::int64_t>())), 2 * 999 * kLength);
  EXPECT_THAT([&] { (void)limited.evaluate(to.read()); }, fails_with(out_of_memory, "limit"));
}

TEST_F(Zarr, RefusesBadWritesBeforeItChangesAnything) {
  const ZarrArray stored = counting_array(path_, {.shape = {2, 3}, .chunks = {1, 2}});
  const auto five = array(counting(5));
  EXPECT_THAT([&] { stored.write({}, five); },
              fails_with(invalid_value, "5 values, but the selection takes 6"));
  EXPECT_THAT([&] { stored.append(five); }, fails_with(invalid_value, "each index of axis 0 takes 3"));
  EXPECT_THAT([&] { stored.write({0, 0}, array<float>({1})); },
              fails_with(type_mismatch, "the values are f32, but the array holds i64"));
  EXPECT_THAT([&] { stored.write({}, lazy("text")); }, fails_with(type_mismatch, "a flat array of numbers"));
  EXPECT_THAT([&] { stored.write({}, 1.5); }, fails_with(invalid_value, "1.5 does not fit i64"));
  EXPECT_THAT([&] { stored.write({0, -4}, 1); },
              fails_with(out_of_range, "index -4 is outside axis 1, of extent 3"));
  EXPECT_THAT([&] { (void)stored.read({2}); }, fails_with(out_of_range, "index 2 is outside axis 0"));
  EXPECT_THAT([&] { (void)stored.read({0, 0, 0}); }, fails_with(out_of_range, "3 axes, but the array has 2"));
  EXPECT_THAT([&] { (void)stored.read({Slice{0, 2, -1}}); }, fails_with(invalid_value, "must be positive"));
  EXPECT_THAT([&] { stored.resize({2}); }, fails_with(invalid_value, "must have 2 extents"));
  EXPECT_THAT([&] { stored.resize({2, -1}); }, fails_with(invalid_value, "the new shape is (2, -1)"));
  const ZarrArray read_only = open_zarr(path_);
  EXPECT_THAT([&] { read_only.write({}, 1); }, fails_with(ErrorCode::io, "opened for reading"));
  EXPECT_THAT([&] { read_only.append(five); }, fails_with(ErrorCode::io, "opened for reading"));
  EXPECT_THAT([&] { read_only.resize({1, 1}); }, fails_with(ErrorCode::io, "opened for reading"));
  EXPECT_THAT(contents(stored), ElementsAreArray(counting(6)));
}

TEST_F(Zarr, HoldsTimesAndHalvesByValue) {
  using namespace std::chrono_literals;
  using Span = std::optional<std::chrono::seconds>;
  const ZarrArray spans =
      create_zarr(path_, {.shape = {3}, .chunks = {2}, .kind = Type::duration(TimeUnit::second)});
  spans.write({0}, lazy(2min));
  spans.write({1}, lazy(3000ms));
  EXPECT_THAT([&] { spans.write({}, lazy(1500ms)); }, fails_with(overflow, "no equal in duration[s]"));
  EXPECT_THAT([&] { spans.write({}, 5); }, fails_with(type_mismatch, "the values are i32"));
  EXPECT_EQ(spans.type(), Type::nullable(Type::duration(TimeUnit::second)));
  EXPECT_THAT(evaluate(spans.read<Span>()), ElementsAre(Span(120s), Span(3s), Span()));

  const ZarrArray halves =
      create_zarr(folder_.path() / "halves", {.shape = {2}, .chunks = {2}, .kind = Type::f16()});
  halves.write({0}, 1.5);
  EXPECT_THAT([&] { halves.write({}, 1e5); }, fails_with(invalid_value, "100000 does not fit f16"));
  EXPECT_THAT([&] { halves.write({}, array<std::uint16_t>({1, 2})); },
              fails_with(type_mismatch, "the values are u16, but the array holds f16"));
  EXPECT_EQ(evaluate(halves.read())[0].format(), "1.5");
}

TEST_F(Zarr, RefusesBadOptionsAndLeavesNothing) {
  const std::vector<std::pair<ZarrOptions, std::string>> cases = {
      {{.shape = {4}}, "as long as the shape"},
      {{.shape = {-1}, .chunks = {1}}, "shape is '[-1]'"},
      {{.shape = {4}, .chunks = {0}}, "integers from 1"},
      {{.shape = {4}, .chunks = {std::int64_t{1} << 40}}, "more than 2^40 bytes"},
      {{.kind = ScalarKind::u8, .fill_value = Value(-1)}, "-1 does not fit u8"},
      {{.format = 4}, "must be 2 or 3"},
      {{.level = 23}, "the level is 23"},
      {{.shape = {4}, .chunks = {2}, .format = 2, .shards = {4}}, "shards need format 3"},
      {{.shape = {4}, .chunks = {2}, .shards = {3}}, "do not divide shards"},
      {{.attributes = "[]"}, "in the attributes, the JSON is '[]'"}};
  for (const auto& refusal : cases)
    EXPECT_THAT([&] { create_zarr(path_, refusal.first); }, fails_with(invalid_value, refusal.second));
  EXPECT_THAT([&] { create_zarr(path_, {.compressor = ZarrCompressor::zlib}); },
              fails_with(unsupported, "'zlib'"));
  EXPECT_TRUE(fs::is_empty(folder_.path()));
}

TEST_F(Zarr, OverwritesOnlyZarrAndOnlyIfAsked) {
  counting_array(path_, {.shape = {3}, .chunks = {2}});
  EXPECT_THAT([&] { create_zarr(path_, {}); }, fails_with(ErrorCode::io, "set overwrite"));
  EXPECT_THAT([&] { create_zarr(folder_.path(), {.overwrite = true}); },
              fails_with(ErrorCode::io, "is no zarr array or group"));
  EXPECT_THAT(
      contents(create_zarr(path_, {.shape = {3}, .chunks = {2}, .kind = ScalarKind::i64, .overwrite = true})),
      Each(0));
}

TEST_F(Zarr, OverwritesAnArrayWhoseMetadataIsDamaged) {
  folder_.write("array/zarr.json", "");
  EXPECT_THAT([&] { create_zarr(path_, {}); }, fails_with(ErrorCode::io, "set overwrite"));
  EXPECT_THAT(contents(counting_array(path_, {.shape = {2}, .chunks = {2}, .overwrite = true})),
              ElementsAre(0, 1));
}

TEST_F(Zarr, TakesTheFormatOfTheGroupItIsMadeIn) {
  create_zarr_group(path_, {.format = 2});
  EXPECT_EQ(create_zarr_group(path_ / "inner" / "").format(), 2);
  EXPECT_EQ(create_zarr(path_ / "inner/deep", {}).format(), 2);
  EXPECT_EQ(create_zarr(path_ / "other", {.format = 3}).format(), 3);
  EXPECT_EQ(create_zarr(path_ / "missing/deep", {}).format(), 2);
  EXPECT_EQ(open_zarr_group(path_ / "missing").format(), 2);
  EXPECT_EQ(create_zarr(folder_.path() / "plain/deep", {}).format(), 3);
  EXPECT_THAT([&] { create_zarr(path_ / "other/a/b", {}); }, fails_with(ErrorCode::io, "other is an array"));
}

TEST_F(Zarr, RemovesConsolidatedMetadataThatItCannotMend) {
  create_zarr_group(path_, {.format = 2}).create_group("inner");
  for (const char* copies : {"{", "{}", R"({"metadata": {}})"}) {
    const fs::path file = folder_.write("array/.zmetadata", copies);
    create_zarr(path_ / "inner/deep", {.overwrite = true});
    EXPECT_FALSE(fs::exists(file)) << copies;
  }
}

TEST_F(Zarr, GroupsHoldArraysAndGroups) {
  const ZarrGroup root = create_zarr_group(path_, {.format = 2, .attributes = R"({"a": 1})"});
  root.create_group("inner");
  EXPECT_EQ(root.create_array("inner/deep", {}).format(), 2);
  root.create_array("flat", {});
  folder_.write("array/stray/notes.txt", "");
  EXPECT_THAT(root.members(), ElementsAre("flat", "inner"));
  EXPECT_EQ(root.attributes(), R"({"a": 1})");
  EXPECT_TRUE(root.has_group("inner") && root.has_array("inner/deep"));
  EXPECT_FALSE(root.has_array("inner") || root.has_group("flat") || root.has_array("stray/notes.txt"));

  EXPECT_THAT([&] { root.create_array("new", {.format = 3}); },
              fails_with(invalid_value, "its group's is 2"));
  EXPECT_THAT([&] { root.create_array("absent/new", {}); },
              fails_with(ErrorCode::io, "absent: there is no zarr array"));
  EXPECT_THAT([&] { (void)root.array("../array/flat"); },
              fails_with(invalid_value, "not a name that a member"));
  EXPECT_THAT([&] { (void)root.array("inner"); }, fails_with(invalid_value, "this is a group"));
  EXPECT_THAT([&] { (void)root.group("flat"); }, fails_with(invalid_value, "this is an array"));
  EXPECT_THAT([&] { open_zarr_group(path_).create_group("new"); },
              fails_with(ErrorCode::io, "opened for reading"));
  EXPECT_THAT([&] { open_zarr_group(path_).array("flat").write({}, 1); },
              fails_with(ErrorCode::io, "opened for reading"));
}

TEST_F(Zarr, AResizeChangesNothingOfTheMetadataButTheShape) {
  const std::string before =
      R"({"mine": {"shape": [9], "big": 123456789012345678901234567890, "gap": -Infinity},
    "note": "\"shape\": [9]", "shape" : )";
  const std::string after = R"( , "chunks": [2], "dtype": "<f4", "compressor": null, "fill_value": NaN,
    "filters": null, "order": "C", "zarr_format": 2})";
  const fs::path file = folder_.write("array/.zarray", before + "[ 1 ]" + after);
  const ZarrArray stored = open_zarr(path_, ZarrMode::read_write);
  stored.resize({3});
  EXPECT_EQ(file_contents(file), before + "[3]" + after);
  EXPECT_TRUE(std::isnan(interpreting().evaluate(stored.read<float>())[2]));
}

TEST_F(Zarr, NamesWhatIsWrongWithMetadata) {
  struct Case {
    int format;
    std::string from;
    std::string to;
    ErrorCode code;
    std::string message;
  };
  const std::vector<Case> cases = {
      {2, "{", "{{", invalid_value, ".zarray: this is not JSON: parse error at line 1"},
      {2, "null", std::string(300, '[') + std::string(300, ']'), invalid_value, "nested more than 256 deep"},
      {2, "<i8", "<f16", unsupported, "the data type '<f16' is not supported"},
      {2, "<i8", "<M8[ns", unsupported, "the data type '<M8[ns'"},
      {2, "<i8", "<M8[0s]", unsupported, "the data type 'datetime64[0s]'"},
      {2, "<i8", "<m8[B]", unsupported, "the data type 'timedelta64[B]'"},
      {2, "<i8", "|O", unsupported, "the data type '|O'"},
      {2, "zstd", "lzma", unsupported, "the compressor 'lzma'"},
      {2, "null", R"([{"id": "quantize"}])", unsupported, "the filter 'quantize'"},
      {2, R"("C")", R"("K")", invalid_value, R"(order is '"K"', but must be "C" or "F")"},
      {2, R"(format": 2)", R"(format": 1)", invalid_value, "zarr_format is '1', but must be 2"},
      {3, R"(value": 0)", R"(value": 0.5)", invalid_value, "zarr.json: fill_value is '0.5'"},
      {3, R"(value": 0)", R"(value": 9223372036854775808)", invalid_value, "a value of type i64"},
      {3, "int64", "complex64", unsupported, "the data type 'complex64'"},
      {3, "zstd", "numcodecs.bz2", unsupported, "the codec 'numcodecs.bz2'"},
      {3, "zstd", "bytes", invalid_value, "comes after one that gives bytes"},
      {3, "bytes", "gzip", invalid_value, "must come after 'bytes'"},
      {3, "regular", "rectilinear", unsupported, "the chunk grid 'rectilinear'"},
      {3, "default", "hashed", unsupported, "the chunk key encoding 'hashed'"},
      {3, "{", R"({"novel": {},)", unsupported, "the extension 'novel'"},
      {3, "{", R"({"storage_transformers": [{"name": "odd"}],)", unsupported,
       "the storage transformer 'odd'"}};
  for (const Case& one : cases) {
    create_zarr(
        path_,
        {.shape = {4}, .chunks = {2}, .kind = ScalarKind::i64, .format = one.format, .overwrite = true});
    const fs::path file = path_ / (one.format == 2 ? ".zarray" : "zarr.json");
    std::string text = file_contents(file);
    ASSERT_THAT(text, HasSubstr(one.from));
    folder_.write(file, text.replace(text.find(one.from), one.from.size(), one.to));
    EXPECT_THAT([&] { open_zarr(path_); }, fails_with(one.code, one.message));
    fs::remove_all(path_);
  }
  EXPECT_THAT([&] { open_zarr(path_); }, fails_with(ErrorCode::io, "there is no zarr array or group here"));
}

TEST_F(Zarr, NamesChunksThatAreCutShortOrOfAnotherSize) {
  using enum ZarrCompressor;
  for (const ZarrCompressor compressor : {none, zstd, gzip, zlib, blosc}) {
    const auto chunk_of = [&](std::int64_t length) {
      counting_array(
          path_,
          {.shape = {40}, .chunks = {length}, .format = 2, .compressor = compressor, .overwrite = true});
      return file_contents(path_ / "0");
    };
    const std::string shorter = chunk_of(49);
    const std::string longer = chunk_of(51);
    const std::string whole = chunk_of(50);
    const ZarrArray stored = open_zarr(path_, ZarrMode::read_write);
    for (const std::string& damaged : {shorter, longer, whole.substr(0, whole.size() - 1), std::string()}) {
      folder_.write("array/0", damaged);
      EXPECT_THAT([&] { contents(stored); }, fails_with(invalid_value, "array/0: "));
      EXPECT_THAT([&] { stored.write({1}, 1); }, fails_with(invalid_value, "array/0: "));
    }
    stored.write({}, 1);
    EXPECT_THAT(contents(stored), Each(1));
  }
}

TEST_F(Zarr, VerifiesAChecksumThatLiesBeyondTheEdge) {
  const ZarrArray stored =
      counting_array(path_, {.shape = {2}, .chunks = {50'000}, .compressor = ZarrCompressor::gzip});
  std::string chunk = file_contents(path_ / "c/0");
  chunk[chunk.size() - 8] ^= 1;
  folder_.write("array/c/0", chunk);
  EXPECT_THAT([&] { contents(stored); }, fails_with(invalid_value, "incorrect data check"));

  // This metadata does not ask for zstd's checksum.
  std::string metadata = file_contents(path_ / "zarr.json");
  folder_.write("array/zarr.json", metadata.replace(metadata.find("gzip"), 4, "zstd"));
  stored.write({}, 1);
  chunk = file_contents(path_ / "c/0");
  chunk.back() ^= 1;
  folder_.write("array/c/0", chunk);
  EXPECT_THAT([&] { contents(stored); }, fails_with(invalid_value, "doesn't match checksum"));
}

TEST_F(Zarr, NoFlippedBitGivesWrongNumbers) {
  using enum ZarrCompressor;
  for (const auto& [format, compressor] : std::vector<std::pair<int, ZarrCompressor>>{
           {3, zstd}, {3, gzip}, {3, blosc}, {3, none}, {2, zstd}, {2, gzip}, {2, zlib}}) {
    const ZarrArray stored = counting_array(
        path_,
        {.shape = {20}, .chunks = {24}, .format = format, .compressor = compressor, .overwrite = true});
    const fs::path file = path_ / (format == 2 ? "0" : "c/0");
    const std::string whole = file_contents(file);
    std::size_t refused = 0;
    for (std::size_t byte = 0; byte < whole.size(); ++byte) {
      std::string damaged = whole;
      damaged[byte] = static_cast<char>(damaged[byte] ^ 1 << byte % 8);
      folder_.write(file, damaged);
      try {
        // A few bits of a header, such as gzip's time, mean nothing.
        EXPECT_THAT(contents(stored, {Slice{0, 3}}), ElementsAre(0, 1, 2)) << format << ' ' << byte;
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), HasSubstr(file.string()));
        ++refused;
      }
    }
    EXPECT_GE(refused, whole.size() - 10);
  }
}

TEST_F(Zarr, AWriteWhoseValuesFailLateChangesNothing) {
  constexpr std::int64_t kLength = 2'000'000;
  const Context context({.threads = 2});
  const ZarrArray stored =
      create_zarr(path_, {.shape = {kLength}, .chunks = {50'000}, .kind = ScalarKind::i64});
  stored.write({}, 1, context);
  folder_.write("array/c/39", "damaged");
  EXPECT_THAT([&] { stored.write({}, stored.read<std::int64_t>() * 2, context); },
              fails_with(invalid_value, "c/39"));
  EXPECT_THAT(contents(stored, {Slice{0, 39 * 50'000, 50'000}}), Each(1));
  EXPECT_FALSE(fs::exists(path_ / ".spotweld.scratch"));
}

TEST_F(Zarr, ChecksTheShapeOfABlockThatIsAppended) {
  const ZarrArray stored = counting_array(path_, {.shape = {4, 2}, .chunks = {3, 3}});
  const auto four = array(counting(4));
  EXPECT_THAT([&] { stored.append_block(four, {-1, 2}, 1); },
              fails_with(invalid_value, "the shape (2, 2) does not fit (4, 2) along axis 1"));
  EXPECT_THAT([&] { stored.append_block(four, {4}); }, fails_with(invalid_value, "does not fit"));
  EXPECT_THAT([&] { stored.append_block(four, {-1, -1}); }, fails_with(invalid_value, "does not fit"));
  EXPECT_THAT([&] { stored.append_block(four, {3, 2}); },
              fails_with(invalid_value, "4 values, but their shape"));
  EXPECT_EQ(stored.append_block(four, {-1, 2}), 4);
  stored.resize({6, 0});
  EXPECT_EQ(stored.append_block(array(Numbers()), {3, 0}), 6);
  EXPECT_THAT(stored.shape(), ElementsAre(9, 0));
}

TEST_F(Zarr, RefusesOtherURLsAndTheNamesOfOtherFormats) {
  for (const char* url : {"ftp://127.0.0.1/a", "ftp:/127.0.0.1/a", "zip::ftp://127.0.0.1/a"}) {
    EXPECT_THAT([&] { create_zarr(url, {}); }, fails_with(unsupported, "it is a URL"));
    EXPECT_THAT([&] { create_zarr_group(url, {.format = 2}); }, fails_with(unsupported, "it is a URL"));
    EXPECT_THAT([&] { open_zarr(url); }, fails_with(unsupported, "it is a URL"));
  }
  for (const char* name : {"a.h5ad", "a.zarr.ZIP", "a.h5/X", "a.npy/"})
    EXPECT_THAT([&] { create_zarr(folder_.path() / name, {}); },
                fails_with(unsupported, "would be a zarr folder"));
  EXPECT_TRUE(fs::is_empty(folder_.path()));
  EXPECT_EQ(create_zarr_group(path_).create_array("sample.csv", {}).format(), 3);
}

TEST_F(Zarr, ListsAnEncodedColumnOnceItIsWholeAndKeepsItFromAnEmptyGroup) {
  const ZarrGroup store = create_zarr_group(path_, {.attributes = R"({"encoding-type": "anndata"})"});
  const ZarrGroup obs = store.create_group(
      "obs", {.attributes = R"({"encoding-type": "dataframe", "_index": "name", "column-order": []})"});
  const ZarrOptions numbers{.shape = {2}, .chunks = {2}, .kind = ScalarKind::i8};
  ZarrGroupOptions categorical{.attributes = R"({"encoding-type": "categorical"})"};
  (void)obs.create_array("name", numbers);
  const ZarrGroup kind = obs.create_group("kind", categorical);
  (void)kind.create_array("codes", numbers);
  EXPECT_THAT(obs.attributes(), HasSubstr(R"("column-order": [])"));
  (void)kind.create_array("categories", numbers);
  EXPECT_THAT(obs.attributes(), HasSubstr(R"("column-order": ["kind"])"));

  categorical.overwrite = true;
  EXPECT_THAT([&] { (void)obs.create_group("kind", categorical); },
              fails_with(invalid_value, "an empty group"));
  EXPECT_THAT([&] { (void)obs.create_group("other", {.attributes = R"({"encoding-type": "array"})"}); },
              fails_with(invalid_value, "must be that of a group"));
  EXPECT_THAT(kind.members(), ElementsAre("categories", "codes"));
}

TEST_F(Zarr, NamesADamagedShard) {
  const ZarrArray stored = counting_array(path_, {.shape = {8}, .chunks = {2}, .shards = {8}});
  const std::string shard = file_contents(path_ / "c/0");
  folder_.write("array/c/0", shard.substr(0, 60));
  EXPECT_THAT([&] { contents(stored); },
              fails_with(invalid_value, "c/0: the shard has 60 bytes, but its index"));
  folder_.write("array/c/0", shard + "?");
  EXPECT_THAT([&] { contents(stored); }, fails_with(invalid_value, "the crc32c checksum does not match"));
  folder_.write("array/c/0", shard.substr(shard.size() - 68));
  EXPECT_THAT([&] { contents(stored, {7}); }, fails_with(invalid_value, "the index gives chunk 3"));
}

TEST_F(Zarr, NamesDamagedStrings) {
  using namespace std::string_literals;
  folder_.write("array/.zarray", R"({"shape": [3], "chunks": [2], "dtype": "|O", "compressor": null,
    "fill_value": "none", "filters": [{"id": "vlen-utf8"}], "order": "C", "zarr_format": 2})");
  const ZarrArray stored = open_zarr(path_, ZarrMode::read_write);
  const auto read = [&](const std::string& chunk) {
    folder_.write("array/0", chunk);
    return interpreting().evaluate(stored.read<std::string>());
  };
  EXPECT_THAT(read("\2\0\0\0\0\0\0\0\2\0\0\0hi"s), ElementsAre("", "hi", "none"));
  EXPECT_THAT([&] { read("\3\0\0\0"s); }, fails_with(invalid_value, "0: the chunk holds 3 strings"));
  EXPECT_THAT([&] { read("\2\0\0\0\0\0\0\0\3\0\0\0hi"s); }, fails_with(invalid_value, "ends in the middle"));
  EXPECT_THAT([&] { read("\2\0\0\0\0\0\0\0\1\0\0\0\xff"s); }, fails_with(invalid_value, "is not UTF-8"));
  EXPECT_THAT([&] { stored.resize({1}); }, fails_with(unsupported, "can only be read"));
}

}  // namespace
}  // namespace spotweld::testing

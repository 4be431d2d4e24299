#include <array>
#include <cmath>
#include <filesystem>
#include <map>
#include <string>

#include <nlohmann/json.hpp>

#include <spotweld/dataset.h>

#include "runtime/io/datasets/fast_llm.h"
#include "tests/support/documents.h"
#include "tests/support/files.h"

namespace spotweld::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::IsEmpty;

constexpr const char* kMasks = "loss_masking_spans";

const Context& interpreter() {
  static const Context context({.device = Device::interpreter});
  return context;
}

/// Documents of 0, 4, 0, 4, 2 and 0 tokens, in two appends.
fs::path write_sample(const TemporaryFolder& folder, const Context& context = interpreter()) {
  const fs::path path = folder.path() / "sample";
  DatasetWriter writer(path, ScalarKind::i16, {"rejected_spans", kMasks}, context);
  writer.append(nested<std::int16_t>({{}, {1, 2, 3, 4}}),
                {{kMasks, spans({{}, {{1, 3}}})}, {"rejected_spans", spans({{}, {}})}});
  writer.append(
      nested<std::int16_t>({{}, {5, 6, 7, 8}, {9, 10}, {}}),
      {{kMasks, spans({{}, {{0, 1}, {2, 4}}, {}, {}})}, {"rejected_spans", spans({{}, {}, {}, {}})}});
  writer.commit();
  return path;
}

template <class T>
Spans spans_in(const T& ranges) {
  return {ranges.begin(), ranges.end()};
}

SPOTWELD_ON_EVERY_BACKEND(Datasets);

TEST_P(Datasets, WhatIsWrittenIsReadInPlace) {
  const TemporaryFolder folder;
  const Dataset dataset = open_dataset(write_sample(folder, context()));
  EXPECT_EQ(dataset.token_kind(), ScalarKind::i16);
  EXPECT_THAT(run(dataset.sizes()), ElementsAre(0, 4, 0, 4, 2, 0));
  EXPECT_THAT(run(Array<std::int16_t>(dataset.get_document(3, 1, 3))), ElementsAre(6, 7));
  EXPECT_EQ(spans_of(run(dataset.section().ranges())),
            (std::vector<Spans>{{}, {{1, 3}}, {}, {{0, 1}, {2, 4}}, {}, {}}));
  EXPECT_EQ(spans_in(run(dataset.section().get_document(3, 1, 3))), (Spans{{1, 2}}));
  for (const char* name : {"chosen_spans", "rejected_spans"}) {
    EXPECT_EQ(spans_of(run(dataset.section(name).ranges())), std::vector<Spans>(6));
    EXPECT_EQ(spans_of(run(crop_ranges(dataset.section(name).ranges(), 0, 9))), std::vector<Spans>(6));
    EXPECT_THAT(run(dataset.section(name).get_document(5, 0, 9)), IsEmpty());
  }
  const auto [tokens, mask, boundaries] =
      run(Lazy<Packed<std::int16_t>>(pack(dataset, array<int>({4, 3, 1}), 5)));
  EXPECT_THAT(tokens, ElementsAre(9, 10, 5, 6, 7, 8, 1, 2, 3, 4));
  EXPECT_THAT(mask, ElementsAre(true, true, false, true, false, false, true, false, false, true));
  EXPECT_THAT(rows_of(boundaries), ElementsAre(Numbers{0, 2, 5}, Numbers{0, 1, 5}));
}

TEST_P(Datasets, FastLlmsOwnFilesAreReproduced) {
  const auto data = shared_data();
  if (!data) GTEST_SKIP() << "there is no test data; set SPOTWELD_TEST_DATA";
  const TemporaryFolder folder;
  for (const std::string name : {"current", "early", "preference"}) {
    SCOPED_TRACE(name);
    const fs::path path = *data / "fast_llm" / (name + ".fast_llm_dataset");
    const auto facts = nlohmann::json::parse(file_contents(*data / "fast_llm" / (name + ".json")));
    const Dataset dataset = open_dataset(path);
    EXPECT_THAT(dataset.metadata(), FieldsAre(facts["documents"].get<int>(), facts["tokens"].get<int>(),
                                              ::testing::SizeIs(facts["spans"].size())));
    EXPECT_THAT(run(dataset.sizes()), ::testing::ElementsAreArray(facts["sizes"].get<Numbers>()));
    std::vector<std::string> sections;
    std::map<std::string, AnyLazy> ranges;
    for (const auto& each : facts["spans"].items()) {
      sections.push_back(each.key());
      ranges.emplace(each.key(), dataset.section(each.key()).ranges());
      EXPECT_EQ(spans_of(run(open_ranges(path, each.key()).ranges())),
                each.value().get<std::vector<Spans>>());
    }
    for (const auto& crop : facts["crops"]) {
      const RangeSection section = dataset.section(crop["section"].get<std::string>());
      EXPECT_EQ(
          spans_in(context().evaluate(section.get_document(crop["document"], crop["begin"], crop["end"]))),
          crop["ranges"].get<Spans>());
    }
    const RangeSection section = dataset.section(facts["packed"]["section"].get<std::string>());
    const auto order = array(facts["packed"]["documents"].get<Numbers>());
    const auto packed = pack_ranges(gather(AnyLazy(section.ranges()), order), gather(dataset.sizes(), order));
    EXPECT_THAT(spans_of(run(get<0>(packed))), ElementsAre(facts["packed"]["ranges"].get<Spans>()));
    for (const auto& split : facts["splits"]) {
      const std::int64_t begin = split["begin_index"];
      const std::int64_t end = split["end_index"];
      EXPECT_THAT(section.get_split(begin, end), FieldsAre(end - begin, split["num_ranges"].get<int>()));
      EXPECT_EQ(dataset.get_split(begin, end).num_tokens, split["num_tokens"].get<int>());
      if (name == "early") continue;  // Its version rounded shares down.
      EXPECT_THAT(dataset.get_split_by_share(split["begin_ratio"], split["end_ratio"]),
                  FieldsAre(begin, end, ::testing::_));
    }

    DatasetWriter writer(folder.path() / name, dataset.token_kind(), sections, context());
    writer.append(dataset.tokens(), ranges);
    writer.commit();
    const std::string original = file_contents(path);
    // The earlier version's trailer has other keys.
    const std::size_t compared = name == "early" ? original.rfind("lm end") + 6 : std::string::npos;
    EXPECT_TRUE(file_contents(folder.path() / name).substr(0, compared) == original.substr(0, compared));
  }
}

TEST(DatasetSplits, SharesSnapToTheNearestBoundaryAndBlendBack) {
  const TemporaryFolder folder;
  const Dataset dataset = open_dataset(write_sample(folder));
  EXPECT_THAT(dataset.metadata(),
              FieldsAre(6, 10, std::map<std::string, std::int64_t>{{kMasks, 3}, {"rejected_spans", 0}}));
  for (const auto& [share, index] :
       {std::pair(0.0, 0), {0.2, 0}, {0.21, 2}, {0.6, 2}, {0.61, 4}, {0.95, 5}, {1.0, 6}}) {
    const DatasetSplit first = dataset.get_split_by_share(0, share);
    const DatasetSplit rest = dataset.get_split_by_share(share, 1);
    EXPECT_EQ(first.end_index, index) << share;
    EXPECT_EQ(blend_metadata({first.metadata, rest.metadata}), dataset.metadata());
  }
  const RangeSection section = dataset.section();
  EXPECT_THAT(blend_metadata({section.get_split(1, 3), section.metadata()}), FieldsAre(8, 4));
  EXPECT_THAT(dataset.section("chosen_spans").get_split(1, 3), FieldsAre(2, 0));
}

TEST(DatasetReader, RefusesWhatLiesOutside) {
  const TemporaryFolder folder;
  const Dataset dataset = open_dataset(write_sample(folder));
  const auto outside = [](const std::string& part) { return fails_with(ErrorCode::out_of_range, part); };
  EXPECT_THAT([&] { (void)dataset.section().get_document(6, 0, 1); }, outside("no document 6: there are 6"));
  EXPECT_THAT([&] { (void)dataset.get_document(-1, 0, 1); }, outside("no document -1"));
  EXPECT_THAT([&] { (void)dataset.get_document(4, 0, 3); }, outside("document 4, which has 2 tokens"));
  EXPECT_THAT([&] { (void)dataset.get_split(3, 2); }, outside("the split [3, 2)"));
  EXPECT_THAT([&] { (void)dataset.section().get_split(0, 7); }, outside("the split [0, 7)"));
  EXPECT_THAT([&] { (void)dataset.get_split_by_share(0, NAN); }, outside("do not rise from 0 to 1"));
  EXPECT_THAT([&] { (void)dataset.section("spans"); },
              fails_with(ErrorCode::invalid_value, "'spans' is no section"));
  EXPECT_THAT([&] { open_dataset(folder.path() / "absent"); }, fails_with(ErrorCode::io, "cannot open"));
  EXPECT_THAT([&] { open_dataset(folder.path()); }, fails_with(ErrorCode::io, "directory"));
}

TEST(DatasetReader, ValuesOutliveTheDatasetAndTheFile) {
  const TemporaryFolder folder;
  const fs::path path = write_sample(folder);
  const Array<Vec<std::int16_t>> mapped(open_dataset(path).tokens());
  const Array<Vec<std::int16_t>> unpacked(
      open_dataset(folder.write("gzip", gzipped(file_contents(path)))).tokens());
  DatasetWriter(path, ScalarKind::u8).commit();
  EXPECT_THAT(open_dataset(path).get_split_by_share(0.5, 1), FieldsAre(0, 0, FieldsAre(0, 0, IsEmpty())));
  const std::vector<Numbers> expected = {{}, {1, 2, 3, 4}, {}, {5, 6, 7, 8}, {9, 10}, {}};
  EXPECT_EQ(rows_of(interpreter().evaluate(mapped)), expected);
  EXPECT_EQ(rows_of(interpreter().evaluate(unpacked)), expected);
}

TEST(DatasetReader, NamesTheDamage) {
  const TemporaryFolder folder;
  const std::string good = file_contents(write_sample(folder));
  const std::vector<std::array<std::string, 3>> faults = {
      {"fast_llm", "slow_llm", "not a Fast-LLM dataset"},
      {good.substr(25, 8), std::string(8, '\0'), "did not finish"},
      {good.substr(25, 8), std::string(8, '\xff'), "takes 4 from byte 18446744073709551615"},
      {"token end", "token and", "section tokens: expected 'token end' at byte 128"},
      {"{\"type\"", "{'type'", "not JSON at byte " + std::to_string(good.find("{\"type\"") + 1)},
      {"\"num_tokens\": 10", "\"num_tokens\": 11",
       "section tokens: its counts need 78 bytes, but it holds 76"},
      {"\"num_tokens\": 10", "\"num_tokens\": -1", "\"num_tokens\" is -1"},
      {"\"num_ranges\"", "\"num_spans_\"", "section loss_masking_spans: there is no \"num_ranges\""},
      {"6, \"num_ranges\"", "5, \"num_ranges\"", "it has 5 documents, but there are tokens for 6"},
      {"\"begin\": 41", "\"begin\": 31", "bytes [31, 137) are no section within"},
      {"int16", "int17", "the data type 'int17'"},
      {"\x08\0\0\0\0\0\0\0"s, "\x0b\0\0\0\0\0\0\0"s, "cumulative count 4 at byte 104 is 11"}};
  for (const auto& [before, after, message] : faults) {
    const fs::path path =
        folder.write("bad", std::string(good).replace(good.find(before), before.size(), after));
    EXPECT_THAT([&] { open_dataset(path); }, fails_with(ErrorCode::invalid_value, message));
  }
}

TEST(DatasetReader, NoCutOrChangedByteLeadsOutsideTheFile) {
  const TemporaryFolder folder;
  const std::string good = file_contents(write_sample(folder));
  for (std::size_t i = 0; i < good.size(); ++i) {
    EXPECT_THAT([&] { open_dataset(folder.write("cut", good.substr(0, i))); },
                fails_with(ErrorCode::invalid_value, i < 25 ? "not a Fast-LLM dataset" : "cut short"));
    for (const char flipped : {'\x01', '\x80'}) {
      std::string bad = good;
      bad[i] ^= flipped;
      try {
        const Dataset dataset = open_dataset(folder.write("changed", bad));
        const auto [tokens, ranges] = interpreter().evaluate(dataset.tokens(), dataset.section().ranges());
        EXPECT_EQ(tokens.elements().size(), 10) << i;
        EXPECT_EQ(ranges.offsets.size(), 7) << i;
      } catch (const Error& error) {
        EXPECT_EQ(error.operation(), folder.path() / "changed") << error.what();
      }
    }
  }
}

TEST(DatasetWriting, RefusedDocumentsLeaveTheWriterAsItWas) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "out";
  const auto invalid = [](const std::string& part) { return fails_with(ErrorCode::invalid_value, part); };
  EXPECT_THAT([&] { DatasetWriter(path, ScalarKind::u16); }, fails_with(ErrorCode::type_mismatch, "not u16"));
  EXPECT_THAT([&] { DatasetWriter(path, ScalarKind::i32, {"spans"}); }, invalid("'spans' is no section"));
  const auto tokens = nested<int>({{1, 2}});
  DatasetWriter(path, ScalarKind::i32, {}, interpreter()).append(tokens);
  EXPECT_TRUE(fs::is_empty(folder.path()));

  DatasetWriter writer(path, ScalarKind::i32, {kMasks}, interpreter());
  const auto ranges = spans({{{0, 1}}});
  const auto appending = [&](const AnyLazy& documents, const std::map<std::string, AnyLazy>& sections) {
    return [&writer, documents, sections] { writer.append(documents, sections); };
  };
  EXPECT_THAT(appending(tokens, {}), invalid("these documents have none"));
  EXPECT_THAT(appending(tokens, {{kMasks, ranges}, {"chosen_spans", ranges}}),
              invalid("no section 'chosen_spans'"));
  EXPECT_THAT(appending(tokens, {{kMasks, spans({{}, {}})}}), invalid("tokens for 1 documents"));
  EXPECT_THAT(appending(nested<std::int64_t>({{1}}), {{kMasks, ranges}}),
              fails_with(ErrorCode::type_mismatch, "these tokens are i64"));
  EXPECT_THAT(appending(tokens, {{kMasks, spans({{{0, 1LL << 31}}})}}),
              fails_with(ErrorCode::out_of_range, "document 0 has a range with 2147483648"));
  writer.append(tokens, {{kMasks, ranges}});
  writer.commit();
  EXPECT_THAT(open_ranges(path).metadata(), FieldsAre(1, 1));
  EXPECT_THAT([&] { writer.commit(); }, invalid("has committed"));
}

TEST(DatasetWriting, RefusesMoreRangesThanInt32Counts) {
  const TemporaryFolder folder;
  const auto document_of = [](const ir::Chunk& elements) {
    return ir::Chunk{
        ir::Form::vectors, 1, ir::own_column(ScalarKind::i64, Numbers{0, elements.length}), {elements}};
  };
  const auto with_ranges = [&](std::int64_t count) {
    ir::Chunk zeros = ir::Chunk::empty(ScalarKind::i32);
    zeros.length = count;
    zeros.column.stride = 0;
    return io::fast_llm::Documents{document_of(ir::Chunk::empty(ScalarKind::i32)),
                                   {{kMasks, document_of({ir::Form::structs, count, {}, {zeros, zeros}})}}};
  };
  io::fast_llm::Writer writer(folder.path() / "out", ScalarKind::i32, {kMasks});
  writer.append(with_ranges(2));
  EXPECT_THAT([&] { writer.append(with_ranges(INT32_MAX - 2)); },
              fails_with(ErrorCode::out_of_range, "would have 2147483647 ranges"));
}

}  // namespace
}  // namespace spotweld::testing

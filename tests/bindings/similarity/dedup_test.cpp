#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/contexts.h"
#include "tests/support/files.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Pair = Duplicates::Pair;
using Words = std::vector<std::uint32_t>;

SPOTWELD_ON_EVERY_BACKEND(FindDuplicates);

SetSignatures stored(Words words, std::int64_t samples) {
  const auto owner = std::make_shared<const Words>(std::move(words));
  return SetSignatures({ScalarKind::u32, {std::ssize(*owner) / samples, samples}, {owner, owner->data()}});
}

TEST_P(FindDuplicates, FollowsNoChain) {
  constexpr std::uint32_t kNone = SetSignatures::kNoHash;
  const Duplicates found =
      find_duplicates(stored({1, 2, 3, 4, kNone, kNone, kNone, kNone, 1,     2,     7, 8, 9, 9,
                              9, 9, 1, 2, 3,     8,     kNone, kNone, kNone, kNone, 9, 9, 9, 9},
                             4),
                      0.75, context());
  // Row 2 matches only row 4, which is a copy of row 0.
  EXPECT_THAT(found.groups, ElementsAre(0, 1, 2, 3, 0, 5, 3));
  EXPECT_THAT(found.members, ElementsAre(Pair(0, 4, 0.75), Pair(3, 6, 1)));
  EXPECT_EQ(found.links, found.members);
  EXPECT_THAT(find_duplicates(stored({}, 4), 0.75, context()).groups, IsEmpty());
}

TEST_P(FindDuplicates, AmongTextsIsExact) {
  const auto texts = array<std::string>({"order 4686", "order 254192", "a b c d e f g h i j k l m n",
                                         "ORDER  4686", "a b c d e f g h i j k", "A, b c d e f g h i j k l"});
  EXPECT_THAT(context().evaluate(near_duplicates(texts)), ElementsAre(0, 1, 2, 0, 4, 2));
  EXPECT_THAT([&] { near_duplicates(texts, 0.8, {{.version = 1}}); },
              fails_with(ErrorCode::invalid_value, "version 2 only"));
}

void expect_lsh_groups_with_spanning_links(const std::vector<std::int64_t>& words) {
  const SetSignatures signatures = stored({words.begin(), words.end()}, 16);
  const Duplicates found = find_duplicates(signatures, 0.8);
  EXPECT_EQ(found.groups, evaluate(lsh_clusters(lazy(signatures), 0.8)));
  EXPECT_GT(found.members.size(), 20);
  EXPECT_EQ(found.links.size(), found.members.size());
  std::vector<std::int64_t> groups(signatures.rows());
  std::iota(groups.begin(), groups.end(), 0);
  for (const auto& [lower, higher, similarity] : found.links) {
    EXPECT_GE(similarity, 0.8);
    const auto [kept, joined] = std::minmax({groups[lower], groups[higher]});
    std::ranges::replace(groups, joined, kept);
  }
  EXPECT_THAT(found.groups, ::testing::ElementsAreArray(groups));
}

TEST(Dedup, HasTheGroupsOfLshClustersAndLinksThatSpanThem) {
  expect_lsh_groups_with_spanning_links(random_integers(1500 * 16, 0, 3, 1));

  // With half of each signature in common, every row is in some buckets.
  std::vector<std::int64_t> words = random_integers(1500 * 16, 0, 6, 1);
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = i % 16 < 8 ? 0 : words[i];
  expect_lsh_groups_with_spanning_links(words);
}

TEST(Dedup, GivesAMillionCopiesALinkEach) {
  const Duplicates found = find_duplicates(stored(Words(8'000'000, 7), 8));
  ASSERT_EQ(found.links.size(), 999'999);
  EXPECT_EQ(found.members[999'998], Pair(0, 999'999, 1));
}

TEST(Corpus, IsReadInBatchesAndWrittenAgain) {
  const TemporaryFolder folder;
  const auto whole = folder.write("in/a.txt", "whole");
  const auto lines =
      folder.write("in/b.jsonl", "{\"id\": 1, \"text\": \"x\\ny\"}\n\n{\"text\": null, \"id\": \"z\"}");
  std::vector<std::string> texts;
  int batches = 0;
  const auto collect = [&](const TextBatch& batch) {
    ++batches;
    for (const auto& text : evaluate(batch)) texts.emplace_back(text.begin(), text.end());
  };
  const Corpus corpus = read_corpus({whole, lines}, {.id = "id"}, collect, Context({.memory_limit = 64}));
  EXPECT_THAT(texts, ElementsAre("whole", "x\ny", ""));
  EXPECT_EQ(batches, 3);
  EXPECT_EQ(corpus.place(0), DocumentPlace{folder.path() / "in/a.txt"});
  EXPECT_EQ(corpus.place(2), (DocumentPlace{lines, 3, "z"}));
  EXPECT_THAT([&] { (void)corpus.place(3); }, fails_with(ErrorCode::out_of_range, "no document 3"));

  write_corpus(corpus, [](std::int64_t document) { return document == 2; }, folder.path() / "out");
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "out/a.txt"));
  EXPECT_EQ(file_contents(folder.path() / "out/b.jsonl"), "\n{\"text\": null, \"id\": \"z\"}");
}

TEST(Corpus, IsNotWrittenIfAFileHasChanged) {
  for (const char* name : {"kept.txt", "dropped.txt", "lines.jsonl"}) {
    const TemporaryFolder folder;
    const Corpus corpus =
        read_corpus({folder.write("in/dropped.txt", "one"), folder.write("in/kept.txt", "one"),
                     folder.write("in/lines.jsonl", "{\"text\": \"one\"}\n{\"text\": \"two\"}\n")},
                    {}, [](const TextBatch& /*batch*/) {});
    const auto path = folder.path() / "in" / name;
    std::string contents = file_contents(path);
    contents[contents.find("one")] = 'O';
    folder.write(path, contents);
    EXPECT_THAT(
        [&] {
          write_corpus(
              corpus, [](std::int64_t document) { return document % 2 == 1; }, folder.path() / "out");
        },
        fails_with(ErrorCode::invalid_value, std::string(name) + ": it has changed"));
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  }
}

// The corpus is too large to be held under the limit, so its files are read again.
TEST(Dedup, DoesNotVerifyAFileThatHasChanged) {
  for (const char* name : {"a.txt", "b.jsonl"}) {
    const TemporaryFolder folder;
    const std::vector<std::filesystem::path> paths = {
        folder.write("a.txt", "one"),
        folder.write("b.jsonl", R"({"text": "one"})" + std::string(1 << 20, '\n'))};
    const auto change = [&](const DedupProgress& progress) {
      if (progress.step == DedupStep::group) folder.write(name, R"({"text": "two"})");
    };
    EXPECT_THAT([&] { dedup(paths, {.progress = change}, Context({.threads = 1, .memory_limit = 4 << 20})); },
                fails_with(ErrorCode::invalid_value, std::string(name) + ": it has changed"));
  }
}

TEST(Dedup, RefusesBadOptionsBeforeItReads) {
  const TemporaryFolder folder;
  const auto broken = folder.write("broken.jsonl", "{");
  const auto with = [&](const DedupOptions& options) { return [=] { dedup({broken}, options); }; };
  EXPECT_THAT(with({.threshold = 80}), fails_with(ErrorCode::invalid_value, "the threshold is 80"));
  EXPECT_THAT(with({.samples = 0}), fails_with(ErrorCode::invalid_value, "samples is 0"));
  EXPECT_THAT(with({.output = folder.path()}), fails_with(ErrorCode::invalid_value, "not an empty folder"));
}

}  // namespace
}  // namespace spotweld::testing

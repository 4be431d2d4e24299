#include <optional>
#include <string>
#include <vector>

#include "ir/ops/registry.h"
#include "ir/text/parse.h"
#include "tests/support/operations.h"

namespace spotweld::testing {
namespace {

/// `how` is IR text.
Operation merging(const std::string& how) {
  return Operation([way = ir::parse(how).body](ir::Exprs parts) {
    parts.insert(parts.begin(), way);
    return ir::ops::call_on_values("merge_partials", parts);
  });
}

std::vector<Datum> partials(const std::vector<std::string>& texts) {
  std::vector<Datum> parts;
  for (const std::string& text : texts) parts.push_back(parsed(text));
  return parts;
}

TEST(MergePartials, CombinesNumbersAndVectorsByPositionAndSkipsNulls) {
  const Operation sum = merging(R"("sum")");
  sum.shows(partials({"1", "null[i32]", "5"}), "6");
  sum.shows(partials({"[1, 2]", "[null, 10]", "[100, 100]"}), "[101, 112]");
  sum.shows(partials({"[[1], [2, 3]]", "[[10], [20, 30]]"}), "[[11], [22, 33]]");
  sum.shows(partials({"[1, 2]"}), "[1, 2]");
  merging(R"("prod")").shows(partials({"{1.5, 2}", "{4.0, 3}"}), "{6, 6}");
  merging(R"("max")").shows(partials({"false", "true"}), "true");
}

TEST(MergePartials, CombinesDictionariesAndPairsByKeyAsFirstSeen) {
  const Operation least = merging(R"("min")");
  least.shows(partials({"dictionary([2, 1], [5, 6], +)", "dictionary([null, 1], [7, 3], +)"}),
              "[{2, 5}, {1, 3}, {null, 7}]");
  least.shows(partials({"[{2, 5}]", "[{1, null[i32]}, {2, null[i32]}]", "[{2, 4}]"}), "[{2, 4}, {1, null}]");
}

TEST(MergePartials, JoinsVectorsGroupsAndMatricesInOrder) {
  const Operation joined = merging(R"("concat")");
  joined.shows(partials({"[1]", "[null, 2]", "[3]"}), "[1, null, 2, 3]");
  joined.shows(partials({"group_values([1, 2], [5, 6])", "group_values([2, 1], [7, 8])"}),
               "[{1, [5, 8]}, {2, [6, 7]}]");
  const std::string sorted = "{[[{0, 5}]], 2L, true}";
  joined.shows(partials({sorted, "{[[{1, 6}, {0, 7}]], 2L, false}", sorted}),
               "{[[{0, 5}], [{1, 6}, {0, 7}], [{0, 5}]], 2, false}");
  joined.fails(partials({sorted, sorted, "{[[{0, 5}]], 3L, true}"}), ErrorCode::invalid_value,
               "the matrices have 2 and 3 columns");
}

TEST(MergePartials, TakesAWayForEachField) {
  merging(R"({"max", {"concat", "sum"}})")
      .shows(partials({"{1, {[1], {2, 3}}}", "{4, {[2], {20, 30}}}"}), "{4, {[1, 2], {22, 33}}}");
}

TEST(MergePartials, RefusesWhatCannotMerge) {
  const Operation sum = merging(R"("sum")");
  sum.refuses(partials({"1", "1", "1.0"}), "one partition gives i32, and another f64");
  sum.refuses(partials({"{1, 2}", "{1, 2, 3}"}), "one partition gives {i32, i32}, and another");
  sum.refuses(partials({"{a: 1, b: 2}", "{b: 1, a: 2}"}), "one partition gives");
  sum.refuses(partials({"[true]", "[false]"}), "for bools, use 'max' or 'min'");
  sum.refuses(partials({"{[[{0, 5}]], 2L, true}"}), "not matrices");
  merging(R"({"sum", "max"})").refuses(partials({"1", "2"}), "2 ways to merge do not fit i32");
  merging(R"("concat")").refuses(partials({"dictionary([1], [5], +)"}), "the dictionary's values are i32");
  merging("1").refuses(partials({"1"}), "'how' must be a string");
  EXPECT_THAT([] { ir::parse(R"(merge_partials("add", 1, 2))"); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("not 'add'")));
  EXPECT_THAT([] { ir::parse("|how: str| merge_partials(how, 1, 2)"); },
              fails_with(ErrorCode::invalid_program, "must be a constant"));
}

}  // namespace
}  // namespace spotweld::testing

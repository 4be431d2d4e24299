
#include <gmock/gmock.h>

#include <spotweld/error.h>
#include <spotweld/formats.h>
#include <spotweld/id_list.h>

#include "tests/support/files.h"

namespace spotweld {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using testing::TemporaryFolder;
using ::testing::ThrowsMessage;

std::vector<ListedId> listed(std::string_view text) {
  return read_ids(TemporaryFolder().write("ids.txt", text));
}

std::vector<std::string> ids(std::string_view text) {
  std::vector<std::string> result;
  for (const ListedId& each : listed(text)) result.push_back(each.id);
  return result;
}

void expect_ids_refused(std::string_view text, const std::string& message) {
  EXPECT_THAT([&] { listed(text); }, ThrowsMessage<Error>(HasSubstr("ids.txt: " + message)));
}

TEST(ReadIds, SkipsEmptyRowsButCountsTheirLines) {
  EXPECT_THAT(listed("\na\r\n \t\n,,\n\"\",\"\"\nb"), ElementsAre(FieldsAre("a", 2), FieldsAre("b", 6)));
  EXPECT_THAT(listed(""), ElementsAre());
}

TEST(ReadIds, TakesTheFirstColumn) {
  EXPECT_THAT(ids("a,1\nb c,2\n"), ElementsAre("a", "b c"));
  EXPECT_THAT(ids("1,2-diol\tx\n3,4-diol\n"), ElementsAre("1,2-diol", "3,4-diol"));
}

TEST(ReadIds, AStrayTabDoesNotChangeTheSeparator) {
  EXPECT_THAT(ids("a,1\nb,x\ty\n"), ElementsAre("a", "b"));
}

TEST(ReadIds, SkipsCommentsOnlyAboveTheFirstRow) {
  EXPECT_THAT(ids("# Exported, today\n#1\n# 2\n"), ElementsAre("#1", "# 2"));
}

TEST(ReadIds, TrimsVisibleAndInvisibleSpace) {
  EXPECT_THAT(ids(" a  \nb\u00A0 \n\uFEFFc\u200B\nd\t\n"), ElementsAre("a", "b", "c", "d"));
}

TEST(ReadIds, Unquotes) {
  EXPECT_THAT(ids("\"a,b\",1\n \"say \"\"c\"\"\" ,2\n5\"x\n"), ElementsAre("a,b", "say \"c\"", "5\"x"));
}

TEST(ReadIds, ALineBreakInAQuotedNoteStartsNoRow) {
  EXPECT_THAT(listed("a,1,\"two\nlines\",x\nb,2\n"), ElementsAre(FieldsAre("a", 1), FieldsAre("b", 3)));
}

TEST(ReadIds, ReadsMarksUtf16AndGzip) {
  EXPECT_THAT(ids("\uFEFFé\n"), ElementsAre("é"));
  EXPECT_THAT(ids(std::string_view("\xFF\xFE\xE9\0\r\0\n\0z\0", 10)), ElementsAre("é", "z"));
  EXPECT_THAT(ids(testing::gzipped("a\nb\n")), ElementsAre("a", "b"));
}

TEST(ReadIds, OnlyAHeaderMayHaveAnEmptyId) {
  EXPECT_THAT(ids(",count\na,1\n"), ElementsAre("", "a"));
  expect_ids_refused("a,1\n,2\n", "line 2: the id '' is empty");
}

TEST(ReadIds, TheFirstRowSetsTheSeparator) {
  EXPECT_THAT(ids("a;1,5\nb;2\n"), ElementsAre("a", "b"));
  EXPECT_THAT(ids("sep=,\na;b,1\nc\n"), ElementsAre("a;b", "c"));
  EXPECT_THAT(ids("\"a\";1\n\"b\";2\n"), ElementsAre("a", "b"));
  EXPECT_THAT(ids("\"a;1\"\n\"b;2\"\n"), ElementsAre("a;1", "b;2"));
  EXPECT_THAT(ids("P3\nP1;P2\n"), ElementsAre("P3", "P1;P2"));
  EXPECT_THAT(ids("7\n1,200\n33\n"), ElementsAre("7", "1,200", "33"));
  EXPECT_THAT(ids("1,200\n7,35\n"), ElementsAre("1", "7"));
}

TEST(ReadIds, RefusesASeparatorThatMayBePartOfAnId) {
  expect_ids_refused("P1;P2\nP3\n",
                     "line 2: the row has one field, but line 1 has 2\n  hint: if the ';' there");
  expect_ids_refused("12,345,678\n7\n", "line 2: the row has one field, but line 1 has 3");
}

TEST(ReadIds, TakesANamedColumn) {
  const auto read = [](std::string_view text) {
    return read_id_list(TemporaryFolder().write("ids.txt", text), "id");
  };
  const IdList list = read("\uFEFF;n;\"id\"\r\n0;1,5;a\r\n\r\n1;\"x\ny\";b\r\n");
  EXPECT_THAT(list.ids, ElementsAre(FieldsAre("a", 2), FieldsAre("b", 4)));
  EXPECT_THAT(list.first_row, ElementsAre("", "n", "id"));
  EXPECT_THAT(read("id\n").ids, ElementsAre());
  for (const auto& bad :
       {std::pair("a,b\n", "line 1: there is no field 'id'; the header has 'a', 'b'"),
        std::pair("\n", "ids.txt: there is no field 'id'; the file has no rows"),
        std::pair("id,id\n", "line 1: the header has 2 fields called 'id'"),
        std::pair("n\tid\n1\t2\ta\n", "line 2: the row has 3 field(s), but the header on line 1 has 2"),
        std::pair("n,id\n1,\n", "line 2: the id '' is empty")})
    EXPECT_THAT([&] { read(bad.first); }, ThrowsMessage<Error>(HasSubstr(bad.second)));
}

TEST(ReadIds, NamesTheLineOfABadId) {
  expect_ids_refused("a\n\"b\nc\n", "line 2: a quote opens here and never closes");
  expect_ids_refused("\"a\"b\n", "line 1: unexpected 'b' after a closing quote");
  expect_ids_refused("a\ncaf\xE9\n", "line 2: the id 'caf\\xe9' is not UTF-8");
  expect_ids_refused("\"a\nb\"\n", "line 1: the id 'a\\x0ab' holds a line break");
}

}  // namespace
}  // namespace spotweld

#include "ir/ops/relational/serialize.h"

#include "ir/ops/basic/simd.h"
#include "ir/ops/relational/dictionaries.h"
#include "tests/support/operations.h"

namespace spotweld::testing {
namespace {

using namespace ir;
using namespace ir::ops;
using std::nullopt;
using std::optional;
using std::string;
using std::vector;
using Serialized = vector<std::int8_t>;

// Pairs of hexadecimal digits, with any spaces. `#` and a digit is a length.
Serialized bytes(const string& text) {
  Serialized all;
  for (std::size_t i = 0; i < text.size(); i += text[i] == ' ' ? 1 : 2) {
    if (text[i] == '#') {
      all.insert(all.end(), {static_cast<std::int8_t>(text[i + 1] - '0'), 0, 0, 0, 0, 0, 0, 0});
    } else if (text[i] != ' ') {
      all.push_back(static_cast<std::int8_t>(std::stoi(text.substr(i, 2), nullptr, 16)));
    }
  }
  return all;
}

Operation reader(const Type& type) {
  return Operation([type](const Exprs& a) { return deserialize(type, a[0]); });
}

void expect_form(const Datum& value, const string& form) {
  Operation([](const Exprs& a) { return serialize(a[0]); }).gives({value}, bytes(form));
  reader(value.type).gives({bytes(form)}, value);
}

void expect_malformed(const Type& type, const string& form, const string& message) {
  reader(type).fails({bytes(form)}, ErrorCode::invalid_value, "deserialize: " + message);
}

using Row = std::tuple<optional<string>, vector<std::int16_t>>;
const vector<Row> kRows = {{"é", {1, -2}}, {nullopt, {}}};
const string kRowsForm = "#2 01 #2 C3A9 #2 0100 FEFF  00 #0";

Datum dictionary() {
  return parsed("result(merge(merge(dictmerger[vec[i8], i16, +], {[7c], 1si}), {[5c, 6c], 2si}))");
}

TEST(Serialize, WritesWeldsBytesAndReadsThemBack) {
  expect_form(std::tuple(true, std::int8_t{-1}, -2, 1.0F, -2.0, std::uint64_t{0x8000'0000'0000'0201}),
              "01 FF FEFFFFFF 0000803F 00000000000000C0 0102000000000080");
  expect_form(vector<std::tuple<std::uint8_t, int>>{{200, 1}, {2, 256}}, "#2 C8 01000000 02 00010000");
  expect_form(vector<Masked<std::int8_t>>{{5, true}, {6, false}}, "#2 01 05 00");
  expect_form(std::tuple(Masked<string>{"hidden", false}, optional<string>("a")), "00 01 #1 61");
  expect_form(vector<std::tuple<>>(3), "#3");
  expect_form(std::tuple(), "");
  expect_form(kRows, kRowsForm);
  expect_form(vector<Row>(), "#0");
  expect_form(dictionary(), "#2 #1 07 0100 #2 0506 0200");
}

TEST(Serialize, RoundTripsInsideALoopAndOverManyBlocks) {
  const auto round_trip = [](const Exprs& a) { return deserialize(a[0].type(), serialize(a[0])); };
  vector<vector<double>> rows;
  for (std::size_t size = 0; size < 35; ++size) rows.emplace_back(size, 1.0 / static_cast<double>(size));
  Operation(round_trip).gives({rows}, rows);
  on_rows(round_trip).gives({rows}, rows);
  const Datum tables = Datum::vector(dictionary().type, {dictionary(), dictionary()});
  Operation(round_trip).gives({tables}, tables);
}

TEST(Deserialize, GivesADictionaryThatCanBeProbed) {
  Operation([](const Exprs& a) {
    return value_of(deserialize(Type::dictionary(ScalarKind::i8, Type::string()), a[0]), a[1]);
  }).gives({bytes("#2 09 #1 61 03 #2 6263"), std::int8_t{3}}, string("bc"));
}

TEST(Deserialize, RefusesEveryTruncation) {
  const Operation read = reader(Datum(kRows).type);
  for (Serialized cut = bytes(kRowsForm); !cut.empty();) {
    cut.pop_back();
    read.fails({cut}, ErrorCode::invalid_value, "deserialize: ");
  }
}

TEST(Deserialize, NamesTheFaultyByte) {
  const Type rows = Datum(kRows).type;
  expect_malformed(ScalarKind::i32, "0102",
                   "the data ends at byte 2, but the value at byte 0 runs to byte 4");
  expect_malformed(rows, kRowsForm + "00", "the value ends at byte 40, but the data runs to byte 41");
  expect_malformed(rows, "#1 00 FFFFFFFFFFFFFFFF",
                   "the length at byte 9 is -1, but only 0 to 0 elements can follow");
  expect_malformed(rows, "#1 00 0000000000000040 0000",
                   "the length at byte 9 is 4611686018427387904, but only 0 to 1");
  expect_malformed(rows, "#1 02 #0", "byte 8 is 2, but a bool is 0 or 1");
  expect_malformed(rows, "#1 01 #2 61C3 #0", "invalid UTF-8 at byte 18");
  expect_malformed(Type::vector(ScalarKind::boolean), "#3 01 FF 02", "byte 9 is 255");
  expect_malformed(Type::vector(Type::structure({})), "0000000000010000",
                   "the length at byte 0 is 1099511627776");
  expect_malformed(dictionary().type, "#3 #1 07 0100 #0 0200 #1 07 0300", "the key at byte 29 is repeated");
}

TEST(Serialize, RefusesSimd) {
  Operation([](const Exprs& a) { return serialize(tuple({broadcast(a[0])})); }).refuses({1}, "{simd[i32]}");
  reader(Type::simd(ScalarKind::i8)).refuses({Serialized()}, "deserialize: a simd value");
  reader(ScalarKind::i8).refuses({vector{1}}, "deserialize: the input is vec[i32]");
}

}  // namespace
}  // namespace spotweld::testing

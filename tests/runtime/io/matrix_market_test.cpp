#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <spotweld/error.h>
#include <spotweld/matrix_reader.h>

#include "tests/support/files.h"

namespace spotweld {
namespace {

using ::testing::HasSubstr;
using testing::TemporaryFolder;
using ::testing::ThrowsMessage;

double element(const DenseArray& array, std::int64_t index) {
  return dispatch(array.kind, [&]<class T>(T) {
    return static_cast<double>(static_cast<const T*>(array.data.get())[index]);
  });
}

CooMatrix parse(std::string_view text) { return read_matrix(TemporaryFolder().write("m.mtx", text)); }

std::string show(const CooMatrix& matrix) {
  std::string text =
      fmt::format("{}x{} {}", matrix.row_count, matrix.column_count, name_of(matrix.values.kind));
  for (std::int64_t entry = 0; entry < matrix.values.shape.at(0); ++entry) {
    text += fmt::format(" {},{}={}", element(matrix.rows, entry), element(matrix.columns, entry),
                        element(matrix.values, entry));
  }
  return text;
}

const std::string kBanner = "%%MatrixMarket matrix ";

std::string entries(const std::string& text) { return show(parse(kBanner + text)); }

void expect_refused(const std::string& text, const std::string& message) {
  EXPECT_THAT([&] { parse(kBanner + text); }, ThrowsMessage<Error>(HasSubstr("m.mtx: " + message)));
}

TEST(MatrixMarket, KeepsOrderRepeatsAndZeros) {
  EXPECT_EQ(entries("coordinate real general\n2 3 3\n2 3 1.5\n1 1 0\n2 3 -2\n"),
            "2x3 f64 1,2=1.5 0,0=0 1,2=-2");
  EXPECT_EQ(entries("coordinate double general\n0 0 0\n"), "0x0 f64");
}

TEST(MatrixMarket, AppendsMirrorImagesAsScipyDoes) {
  EXPECT_EQ(entries("coordinate integer symmetric\n3 3 3\n2 1 5\n1 1 7\n1 3 0\n"),
            "3x3 i64 1,0=5 0,0=7 0,2=0 0,1=5 2,0=0");
  EXPECT_EQ(entries("coordinate real hermitian\n2 2 1\n2 1 5\n"), "2x2 f64 1,0=5 0,1=5");
  EXPECT_EQ(entries("coordinate pattern skew-symmetric\n2 2 1\n2 1\n"), "2x2 f64 1,0=1 0,1=-1");
}

TEST(MatrixMarket, ArraysRunDownColumnsAndDropZeros) {
  EXPECT_EQ(entries("array real general\n2 3\n1\n2\n0\n4\n5\n0\n"), "2x3 f64 0,0=1 1,0=2 1,1=4 0,2=5");
  EXPECT_EQ(entries("array integer symmetric\n2 2\n1\n2\n3\n"), "2x2 i64 0,0=1 1,0=2 1,1=3 0,1=2");
  EXPECT_EQ(entries("array integer skew-symmetric\n3 3\n1\n0\n3\n"), "3x3 i64 1,0=1 2,1=3 0,1=-1 1,2=-3");
}

TEST(MatrixMarket, WidensPositionsOnlyWhereTheShapeNeedsIt) {
  EXPECT_EQ(parse(kBanner + "coordinate pattern general\n1 2147483647 0\n").rows.kind, ScalarKind::i32);
  const CooMatrix wide =
      parse(kBanner + "coordinate pattern symmetric\n5000000000 5000000000 1\n5000000000 1\n");
  EXPECT_EQ(wide.rows.kind, ScalarKind::i64);
  EXPECT_EQ(show(wide), "5000000000x5000000000 f64 4999999999,0=1 0,4999999999=1");
}

TEST(MatrixMarket, ReadsFilesAsPeopleSaveThem) {
  const std::string banner = kBanner + "coordinate integer general";
  const std::string clean = banner + "\n2 2 2\n1 1 3\n2 1 -40\n";
  std::string utf16 = "\xFF\xFE";
  for (const char byte : clean) utf16 += {byte, '\0'};
  for (const std::string& text : {
           clean,
           utf16,
           testing::gzipped(clean),
           "\xEF\xBB\xBF" + clean,
           banner + "\r\n2 2 2\r\n1 1 3\r\n2 1 -40\r\n",
           banner + "\r2 2 2\r1 1 3\r2 1 -40",
           "\n% made by hand\n" + banner +
               "\n\n%\n 2\t2\t2 \n1  1  3 % first\n\n  % between\n2\t1\t-40\t\n% end\n\n",
           banner + "\n+2 2.0 2\n+1 1. 3.0\n2e0 01 -4.0D+01\n",
           std::string("%matrixmarket\tMATRIX Coordinate INTEGER General\n2 2 2\n1 1 +3\n2 1 -4e+01\n"),
       }) {
    EXPECT_EQ(show(parse(text)), "2x2 i64 0,0=3 1,0=-40") << text;
  }
}

TEST(MatrixMarket, ReadsEverySpellingOfAReal) {
  EXPECT_EQ(entries("array real general\n6 1\n+.5\n1.0D+01\n25d-1\n-Inf\nNaN\n1e999\n"),
            "6x1 f64 0,0=0.5 1,0=10 2,0=2.5 3,0=-inf 4,0=nan 5,0=inf");
}

TEST(MatrixMarket, KeepsLargeIntegersExact) {
  const CooMatrix matrix =
      parse(kBanner + "array integer general\n2 1\n9223372036854775807\n+9007199254740993.00\n");
  const auto* values = static_cast<const std::int64_t*>(matrix.values.data.get());
  EXPECT_EQ(values[0], 9223372036854775807);
  EXPECT_EQ(values[1], 9007199254740993);
}

TEST(MatrixMarket, RefusesABadHeader) {
  EXPECT_THAT([] { parse(""); }, ThrowsMessage<Error>(HasSubstr("the file is empty")));
  EXPECT_THAT([] { parse("2 2 0\n"); }, ThrowsMessage<Error>(HasSubstr("line 1: expected a banner")));
  expect_refused("coordinate complex general\n", "line 1: complex matrices are not supported");
  expect_refused("sparse real general\n",
                 "line 1: the banner has 'sparse' where it needs coordinate or array");
  expect_refused("coordinate real\n", "line 1: the banner has nothing where it needs general");
  expect_refused("array pattern general\n", "line 1: a pattern needs the coordinate form");
  expect_refused("coordinate real general\n%\n", "line 2: the file ends before the line of sizes");
  expect_refused("coordinate real general\n2 2\n",
                 "line 2: expected the numbers of rows, columns and entries");
  expect_refused("array real general\n2 -2\n", "line 2: expected the numbers of rows and columns");
  expect_refused("coordinate real symmetric\n2 3 0\n", "line 2: a matrix with symmetry must be square");
  expect_refused("array real general\n5000000000 5000000000\n",
                 "line 2: an array of 5000000000 x 5000000000 is too large");
}

TEST(MatrixMarket, NamesTheLineAndTheCauseOfABadEntry) {
  const std::string start = "coordinate integer general\n2 3 1\n\n";
  expect_refused(start + "3 1 1\n", "line 4: row 3 is outside 1..2");
  expect_refused(start + "1 0 1\n", "line 4: column 0 is outside 1..3\n  hint: Matrix Market counts from 1");
  expect_refused(start + "1.5 1 1\n", "line 4: the row '1.5' is not an integer");
  expect_refused(start + "1 1\n", "line 4: the entry has no value");
  expect_refused(start + "1 1 1 2\n", "line 4: unexpected '2' after the entry");
  expect_refused(start + "1 1 1\n2 2 2\n", "line 5: more entries than the 1 that the header declares");
  for (const std::string value :
       {"2.5", "+-1", "nan", "inf", "1x", "9223372036854775808", "9.007199254740993e15"}) {
    const std::string entry = "1 1 " + value;
    expect_refused(start + entry, "line 4: the value '" + value + "' is not a 64-bit integer");
  }
  expect_refused("array real general\n1 1\n1,5\n", "line 3: the value '1,5' is not a number");
  expect_refused("array integer skew-symmetric\n2 2\n-9223372036854775808\n", "line 3: the value");
}

TEST(MatrixMarket, DoesNotAllocateForWhatTheHeaderClaims) {
  expect_refused("coordinate real general\n2 2 1000000000000000000\n1 1 1\n",
                 "line 3: the file ends after 1 of 1000000000000000000 entries");
  expect_refused("array real general\n1000000000 1000000000\n1\n", "line 3: the file ends after 1 of");
}

TEST(MatrixMarket, ChecksGzipBeyondTheLastEntry) {
  std::string packed = testing::gzipped(kBanner + "array real general\n1 1\n1\n");
  packed.pop_back();
  EXPECT_THAT([&] { parse(packed); }, ThrowsMessage<Error>(HasSubstr("truncated")));
}

TEST(MatrixMarket, AgreesWithScipyOnPublicMatrices) {
  const auto data = testing::shared_data();
  if (!data) GTEST_SKIP() << "the public data files are absent; set SPOTWELD_TEST_DATA";
  struct Figures {
    const char* file;
    std::int64_t rows, columns, stored;
    double sum;
  };
  for (const auto& [file, rows, columns, stored, sum] : {
           Figures{"10x_v3/matrix.mtx.gz", 507, 1107, 23866, 41549},
           Figures{"10x_v2/matrix.mtx", 343, 12, 12, 12},
           Figures{"mtx/LFAT5.mtx", 14, 14, 46, 12581499.9074},
           Figures{"mtx/cover.mtx", 7, 7, 12, 51},
           Figures{"mtx/cryg2500.mtx", 2500, 2500, 12349, -13508.4217484},
           Figures{"mtx/karate.mtx", 34, 34, 156, 156},
           Figures{"mtx/lp_afiro.mtx", 27, 51, 102, 44.37},
           Figures{"mtx/skew_int32.mtx", 6, 6, 20, 0},
           Figures{"mtx/west0067.mtx", 67, 67, 294, 34.3087486},
       }) {
    SCOPED_TRACE(file);
    const CooMatrix matrix = read_matrix(*data / file);
    EXPECT_EQ(matrix.row_count, rows);
    EXPECT_EQ(matrix.column_count, columns);
    ASSERT_EQ(matrix.values.shape.at(0), stored);
    double total = 0;
    for (std::int64_t entry = 0; entry < stored; ++entry) total += element(matrix.values, entry);
    EXPECT_NEAR(total, sum, std::abs(sum) * 1e-10);
  }
}

}  // namespace
}  // namespace spotweld


#include "runtime/io/matrices/tenx_folder.h"

#include <gmock/gmock.h>

#include <spotweld/error.h>
#include <spotweld/matrix_reader.h>

#include "tests/support/files.h"

namespace spotweld {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;
using ::testing::ThrowsMessage;

constexpr std::string_view kMatrix = "%%MatrixMarket matrix coordinate integer general\n2 3 1\n2 3 7\n";
constexpr std::string_view kFeatures = "G1\tTP53\tGene Expression\nG,2\tMYC\tGene Expression\n";
constexpr std::string_view kBarcodes = "AA-1\nAC-1\nAG-1\n";

class Read10x : public ::testing::Test {
 protected:
  void write_sample(const std::string& prefix) const {
    folder_.write(prefix + "matrix.mtx.gz", testing::gzipped(kMatrix));
    folder_.write(prefix + "features.tsv.gz", testing::gzipped(kFeatures));
    folder_.write(prefix + "barcodes.tsv.gz", testing::gzipped(kBarcodes));
  }

  void expect_sample() const {
    const CooMatrix matrix = read_matrix(folder_.path());
    EXPECT_THAT(matrix.row_ids, ElementsAre("G1", "G,2"));
    EXPECT_THAT(matrix.column_ids, ElementsAre("AA-1", "AC-1", "AG-1"));
    EXPECT_THAT(matrix.values.shape, ElementsAre(1));
  }

  void expect_refused(const std::string& message) const {
    EXPECT_THAT([&] { read_matrix(folder_.path()); }, ThrowsMessage<Error>(HasSubstr(message)));
  }

  testing::TemporaryFolder folder_;
};

TEST_F(Read10x, ReadsListsThatASpreadsheetSaved) {
  write_sample("");
  for (const char* features : {"G1,TP53\r\n\"G,2\",MYC\r\n", "G1;TP53\nG,2;MYC\n"}) {
    folder_.write("features.tsv", features);
    expect_sample();
  }
}

TEST_F(Read10x, ReadsVersion3) {
  write_sample("");
  expect_sample();
}

TEST_F(Read10x, ReadsVersion2) {
  folder_.write("matrix.mtx", kMatrix);
  folder_.write("genes.tsv", kFeatures);
  folder_.write("barcodes.tsv", kBarcodes);
  expect_sample();
}

TEST_F(Read10x, TakesOnePrefixButDoesNotChooseBetweenTwo) {
  write_sample("GSM1_");
  folder_.write("._GSM1_matrix.mtx.gz", "a resource fork");
  expect_sample();
  write_sample("GSM2_");
  expect_refused("several matrices, with the prefixes GSM1_, GSM2_");
  write_sample("");
  expect_sample();
}

TEST_F(Read10x, NamesWhatIsMissing) {
  expect_refused("the folder has no matrix.mtx");
  folder_.write("matrix.mtx", kMatrix);
  expect_refused("the folder has no features.tsv or");
  folder_.write("genes.tsv", kFeatures);
  expect_refused("the folder has no barcodes.tsv or");
  EXPECT_THAT([&] { (void)io::open_10x(folder_.path() / "genes.tsv"); },
              ThrowsMessage<Error>(HasSubstr("cannot open the folder")));
}

TEST_F(Read10x, RefusesIdCountsThatDisagreeWithTheMatrix) {
  write_sample("");
  folder_.write("barcodes.tsv", "AA-1\n");
  expect_refused("barcodes.tsv: the file lists 1 ids, but the matrix has 3 columns");
  folder_.write("features.tsv", "id\nG1\nG2\n");
  expect_refused("features.tsv: the file lists 3 ids, but the matrix has 2 rows\n  hint: if its first line");
}

TEST_F(Read10x, ReadsCellRangersOwnFolders) {
  const auto data = testing::shared_data();
  if (!data) GTEST_SKIP() << "the public data files are absent; set SPOTWELD_TEST_DATA";
  const CooMatrix version2 = read_matrix(*data / "10x_v2");
  ASSERT_THAT(version2.row_ids, SizeIs(343));
  ASSERT_THAT(version2.column_ids, SizeIs(12));
  EXPECT_EQ(version2.row_ids.front(), "DSCAM");
  EXPECT_EQ(version2.column_ids.front(), "AACACGTGTACGCTGC-1");
  const CooMatrix version3 = read_matrix(*data / "10x_v3");
  EXPECT_THAT(version3.row_ids, SizeIs(507));
  EXPECT_THAT(version3.column_ids, SizeIs(1107));
  EXPECT_THAT(version3.values.shape, ElementsAre(23866));
}

}  // namespace
}  // namespace spotweld

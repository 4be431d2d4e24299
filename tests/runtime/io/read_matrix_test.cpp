#include <array>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <spotweld/error.h>
#include <spotweld/matrix_reader.h>

#include "tests/support/files.h"

namespace spotweld {
namespace {

using namespace std::string_literals;
using Members = std::map<std::string, NpzMember>;
using Strings = std::vector<std::string>;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

template <class T = std::int32_t>
DenseArray vector_of(std::vector<T> values) {
  const auto owner = std::make_shared<std::vector<T>>(std::move(values));
  return {kind_of<T>, {std::ssize(*owner)}, {owner, owner->data()}};
}

std::string element_text(const DenseArray& array, std::int64_t index) {
  return dispatch(array.kind, [&]<class T>(T) {
    return fmt::format("{}", static_cast<const T*>(array.data.get())[index]);
  });
}

std::string matrix_text(const CooMatrix& matrix) {
  std::string text =
      fmt::format("{}x{} {}", matrix.row_count, matrix.column_count, name_of(matrix.values.kind));
  for (std::int64_t entry = 0; entry < matrix.values.shape.at(0); ++entry) {
    text += fmt::format(" {},{}={}", element_text(matrix.rows, entry), element_text(matrix.columns, entry),
                        element_text(matrix.values, entry));
  }
  return text;
}

// Makes standard input a pipe that holds `bytes`, which must fit in its buffer.
class PipedInput {
 public:
  explicit PipedInput(std::string_view bytes) {
    std::array<int, 2> ends{};
    EXPECT_EQ(::pipe(ends.data()), 0);
    EXPECT_EQ(::write(ends[1], bytes.data(), bytes.size()), std::ssize(bytes));
    ::dup2(ends[0], STDIN_FILENO);
    for (const int end : ends) ::close(end);
  }
  ~PipedInput() {
    ::dup2(saved_, STDIN_FILENO);
    ::close(saved_);
  }

 private:
  int saved_ = ::dup(STDIN_FILENO);
};

class ReadMatrix : public ::testing::Test {
 protected:
  // Reads a 3 x 4 csr matrix with an empty row, in which `changes` replace or add members.
  CooMatrix read_sparse(Members changes) const {
    changes.insert({{"format", "csr"s},
                    {"shape", vector_of<std::int64_t>({3, 4})},
                    {"data", vector_of<float>({1.5, 0, 3})},
                    {"indices", vector_of({2, 0, 1})},
                    {"indptr", vector_of({0, 2, 2, 3})}});
    write_npz(path_, changes);
    return read_matrix(path_);
  }

  void expect_refused(const Members& changes, const std::string& message) const {
    EXPECT_THAT([&] { read_sparse(changes); }, ThrowsMessage<Error>(HasSubstr(message)));
  }

  void expect_same_from_a_pipe() const {
    const std::string bytes = testing::file_contents(path_);
    for (const std::string& piped : {bytes, testing::gzipped(bytes)}) {
      const PipedInput input(piped);
      EXPECT_EQ(matrix_text(read_matrix("-")), matrix_text(read_matrix(path_)));
    }
  }

  testing::TemporaryFolder folder_;
  std::filesystem::path path_ = folder_.path() / "matrix";
};

TEST_F(ReadMatrix, ReadsEachOfScipysFormats) {
  EXPECT_EQ(matrix_text(read_sparse({})), "3x4 f32 0,2=1.5 0,0=0 2,1=3");
  EXPECT_EQ(
      matrix_text(read_sparse({{"format", "csc"s}, {"indptr", vector_of<std::uint64_t>({0, 0, 1, 3, 3})}})),
      "3x4 f32 2,1=1.5 0,2=0 1,2=3");
  EXPECT_EQ(matrix_text(read_sparse(
                {{"format", "coo"s}, {"row", vector_of({2, 2, 0})}, {"col", vector_of({3, 3, 1})}})),
            "3x4 f32 2,3=1.5 2,3=0 0,1=3");
  expect_same_from_a_pipe();
}

TEST_F(ReadMatrix, TakesIdsFromTheArchive) {
  const CooMatrix matrix =
      read_sparse({{"row_ids", Strings{"a", "b", "c"}}, {"column_ids", vector_of({7, 8, 9, 10})}});
  EXPECT_THAT(matrix.row_ids, ElementsAre("a", "b", "c"));
  EXPECT_THAT(matrix.column_ids, ElementsAre("7", "8", "9", "10"));
  expect_refused({{"column_ids", Strings{"a"}}}, "'column_ids' lists 1 ids, but the matrix has 4 columns");
  expect_refused({{"row_ids", vector_of<double>({1, 2, 3})}},
                 "'row_ids' is not a list of strings or integers");
}

TEST_F(ReadMatrix, ChecksOffsetsAndPositions) {
  expect_refused({{"indptr", vector_of({0, 3})}},
                 "'indptr' has 2 elements, but needs one more than the 3 rows");
  expect_refused({{"indptr", vector_of({1, 2, 2, 3})}},
                 "'indptr' runs from 1 to 3, but must run from 0 to 3");
  expect_refused({{"indptr", vector_of({0, 2, 2, 4})}}, "'indptr' runs from 0 to 4");
  expect_refused({{"indptr", vector_of({0, 9, 2, 3})}}, "'indptr' decreases at row 1");
  expect_refused({{"indices", vector_of({0, 4, 1})}}, "entry 1 has column 4, outside 0..3");
  expect_refused({{"indices", vector_of({0, 1, -1})}}, "entry 2 has column -1");
  expect_refused({{"indices", vector_of({0, 1})}}, "'indices' has 2 elements, but 'data' has 3");
  expect_refused({{"indices", vector_of<double>({0, 1, 2})}}, "'indices' holds f64, not integers");
}

TEST_F(ReadMatrix, RefusesArchivesOfOtherThings) {
  expect_refused({{"format", "bsr"s}}, "the sparse format 'bsr' is not supported");
  expect_refused({{"format", "coo"s}}, "the archive has no member 'row'");
  expect_refused({{"shape", vector_of({3})}}, "a matrix has 2 dimensions, but this has 1");
  expect_refused({{"shape", vector_of({-1, 4})}}, "the shape -1 x 4 is negative");
  expect_refused({{"data", Strings{}}}, "'data' is not a vector of numbers");
  write_npz(path_, {{"arr_0", vector_of({1})}});
  EXPECT_THAT([&] { read_matrix(path_); }, ThrowsMessage<Error>(HasSubstr("it is not a sparse matrix")));
}

TEST_F(ReadMatrix, TakesTheNonZeroEntriesOfADenseArray) {
  DenseArray dense = vector_of<std::uint16_t>({0, 5, 0, 7, 0, 9});
  write_npy(path_, dense);
  EXPECT_THAT([&] { read_matrix(path_); }, ThrowsMessage<Error>(HasSubstr("2 dimensions, but this has 1")));
  dense.shape = {2, 3};
  write_npy(path_, dense);
  EXPECT_EQ(matrix_text(read_matrix(path_)), "2x3 u16 0,1=5 1,0=7 1,2=9");
  expect_same_from_a_pipe();
}

TEST_F(ReadMatrix, ReadsMatrixMarketAloneOrInAFolder) {
  path_ = folder_.write("matrix.mtx", "%%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 7\n");
  EXPECT_EQ(matrix_text(read_matrix(path_)), "1x1 i64 0,0=7");
  expect_same_from_a_pipe();
  folder_.write("genes.tsv", "gene\n");
  folder_.write("barcodes.tsv", "cell\n");
  EXPECT_THAT(read_matrix(folder_.path()).row_ids, ElementsAre("gene"));
}

TEST_F(ReadMatrix, SaysHowToExportFromOtherFormats) {
  path_ = folder_.write("counts.h5", "\x89HDF\r\n\x1A\n\0"s);
  EXPECT_THAT([&] { read_matrix(path_); }, ThrowsMessage<Error>(HasSubstr("it is damaged or cut short")));
  path_ = folder_.write("counts.rds", "X\n\0\0\0\3"s);
  EXPECT_THAT([&] { read_matrix(path_); },
              ThrowsMessage<Error>(
                  HasSubstr("counts.rds: this is not text, an .npz file or an .npy file\n  hint: export")));
  path_ = folder_.write("cut.mtx", "%%MatrixMarket matrix coordinate real general\n1 1 1\n\0"s);
  EXPECT_THAT([&] { read_matrix(path_); }, ThrowsMessage<Error>(HasSubstr("line 3 has a zero byte")));
}

TEST_F(ReadMatrix, CallsStandardInputByName) {
  const PipedInput input("");
  EXPECT_THAT([] { read_matrix("-"); }, ThrowsMessage<Error>(HasSubstr("standard input: the file is empty")));
}

}  // namespace
}  // namespace spotweld

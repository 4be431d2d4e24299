#pragma once

#include <cstdint>
#include <vector>

#include <gmock/gmock.h>

#include <spotweld/sparse.h>

namespace spotweld::testing {

template <class T>
void expect_matrix(const Csr<T>& matrix, const std::vector<std::int64_t>& indptr,
                   const std::vector<std::int64_t>& indices, const std::vector<T>& data) {
  EXPECT_THAT(matrix.indptr, ::testing::ElementsAreArray(indptr));
  EXPECT_THAT(matrix.indices, ::testing::ElementsAreArray(indices));
  EXPECT_THAT(matrix.data, ::testing::ElementsAreArray(data));
}

}  // namespace spotweld::testing

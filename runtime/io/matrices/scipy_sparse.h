#pragma once

#include <spotweld/formats.h>

#include "runtime/io/numpy/npz_reader.h"

namespace spotweld::io {

/// The matrix in a file from `scipy.sparse.save_npz`, in the format csr, csc or coo, with every position
/// checked. The members `row_ids` and `column_ids`, where present, are its ids.
[[nodiscard]] CooMatrix read_scipy_sparse(const NpzReader& archive);

}  // namespace spotweld::io

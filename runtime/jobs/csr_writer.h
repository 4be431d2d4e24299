#pragma once

// Writing a matrix to a zarr group, as AnnData lays it out. <spotweld/anndata.h> has the contracts.

#include <cstdint>
#include <filesystem>
#include <memory>

#include "runtime/engine/engine.h"
#include "runtime/jobs/zarr_creation.h"

namespace spotweld::jobs {

struct CsrStorage {
  ChunkEncoding encoding;
  std::int64_t chunk_length = 0;
  bool overwrites = false;
};

class CsrWriter {
 public:
  /// It borrows `engine`.
  CsrWriter(const std::filesystem::path& path, std::int64_t columns, ScalarKind kind, CsrStorage storage,
            runtime::Engine& engine);
  CsrWriter(const CsrWriter&) = delete;
  CsrWriter& operator=(const CsrWriter&) = delete;
  ~CsrWriter();

  /// Rows that are refused leave the writer as it was.
  void append(const ir::Expr& matrix);
  void commit();

  /// The error of any call after `commit`.
  [[noreturn]] static void refuse_closed();

 private:
  struct Files;
  Files& files();

  std::unique_ptr<Files> files_;  ///< Null once they are committed or lost.
};

void write_csr(const std::filesystem::path& path, const ir::Expr& matrix, const CsrStorage& storage,
               runtime::Engine& engine);

}  // namespace spotweld::jobs

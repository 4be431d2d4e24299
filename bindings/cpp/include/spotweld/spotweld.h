#pragma once

// The whole C++ interface. `spotweld::detail` serves its templates, and is not for programs to name.

#include <spotweld/accumulate.h>
#include <spotweld/anndata.h>
#include <spotweld/arithmetic.h>
#include <spotweld/arrow.h>
#include <spotweld/batch.h>
#include <spotweld/checked.h>
#include <spotweld/combiner.h>
#include <spotweld/context.h>
#include <spotweld/control_scope.h>
#include <spotweld/corpus.h>
#include <spotweld/dataset.h>
#include <spotweld/dedup.h>
#include <spotweld/dictionaries.h>
#include <spotweld/error.h>
#include <spotweld/exchange.h>
#include <spotweld/formats.h>
#include <spotweld/inputs.h>
#include <spotweld/joins.h>
#include <spotweld/lsh.h>
#include <spotweld/matrix.h>
#include <spotweld/matrix_reader.h>
#include <spotweld/minhash.h>
#include <spotweld/nulls.h>
#include <spotweld/packing.h>
#include <spotweld/parts.h>
#include <spotweld/ranges.h>
#include <spotweld/reindex.h>
#include <spotweld/sequences.h>
#include <spotweld/settings.h>
#include <spotweld/shingles.h>
#include <spotweld/sparse.h>
#include <spotweld/strings.h>
#include <spotweld/text.h>
#include <spotweld/zarr.h>

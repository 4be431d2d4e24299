#pragma once

#include <memory>

#include "ir/data/source.h"
#include "runtime/io/hdf5/chunks.h"

namespace spotweld::io::hdf5 {

/// The numbers of a stored dataset that has some, in C order.
std::shared_ptr<const ir::Source> source_of(std::shared_ptr<const Chunks> chunks);

}  // namespace spotweld::io::hdf5

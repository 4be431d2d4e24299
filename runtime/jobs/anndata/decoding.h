#pragma once

// Reading AnnData's encodings, from version 0.7 on. No array's items are read.

#include <string>

#include "runtime/jobs/anndata/containers/hierarchy.h"
#include "runtime/jobs/anndata/element.h"

namespace spotweld::jobs::anndata {

/// The root of an AnnData. A member that is damaged or unsupported is unreadable, unless it is an index.
Element decode_anndata(const StoredNode& root);

/// Throws unless there is such a member.
std::unique_ptr<StoredNode> member_of(const StoredNode& group, const std::string& name);
/// An array of one axis.
Element decode_vector(const StoredNode& array);
/// A group whose attributes say that it is a sparse matrix.
Element decode_sparse(const StoredNode& group);
/// A group of "indptr", "indices" and "data".
Element decode_sparse(const StoredNode& group, const Extents& shape, bool is_by_columns);
/// That of a data frame, and its name.
Member decode_index(const StoredNode& frame);

}  // namespace spotweld::jobs::anndata

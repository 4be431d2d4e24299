#pragma once

// Stores on a web server or in S3. Each use of an array reads its metadata, so that is remembered for a few
// seconds.

#include <memory>
#include <string>

#include "runtime/io/http/url.h"
#include "runtime/io/zarr/store/store.h"

namespace spotweld::io::zarr {

std::shared_ptr<const Store> open_remote_store(const http::Url& url);
/// `inner` is as in `open_zip_store`.
std::shared_ptr<const Store> open_remote_zip(const http::Url& archive, const std::string& inner);
/// Fetches the metadata of what its consolidated metadata names, many files at once.
void fetch_remote_metadata(const http::Url& group);
/// Drops what is remembered of `url`, and of all that lies under it.
void forget_remote(const http::Url& url);

}  // namespace spotweld::io::zarr

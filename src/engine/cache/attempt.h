#pragma once

#include <exception>

#include "base/function_ref.h"
#include "base/query_context.h"

namespace rubato::cache {

// Returns whether the action ended well. The cache never fails a query: it then runs the plain way, and meets
// the error itself if it has to. Only cancellation gets through.
inline bool attempt(const QueryContext& query, FunctionRef<void()> action) {
  try {
    action();
    return true;
  } catch (const std::exception&) {
    query.checkCancelled();
    return false;
  }
}

}  // namespace rubato::cache

#include "exec/key_match.h"

#include "type/value.h"

namespace rubato {
namespace {

template <typename T>
bool same(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, double>) {
    return compareDoubles(a, b) == 0;
  } else {
    return a == b;
  }
}

}  // namespace

void markDifferent(const Vector& keys, Rows rows, StoredKey stored, const uint32_t* storedRows,
                   uint8_t* differs) {
  visitScalar(keys.physical(), [&]<typename T>() {
    const T* values = keys.leaf().values<T>();
    const T* storedValues = static_cast<const T*>(stored.values);
    if (keys.mayHaveNulls() || stored.nulls || keys.isConstant()) {
      for (size_t i = 0; i < rows.size(); ++i) {
        const bool null = keys.isNull(rows[i]);
        const bool storedNull = stored.nulls && stored.nulls[storedRows[i]];
        differs[i] |=
            null || storedNull ? null != storedNull : !same(keys.at<T>(rows[i]), storedValues[storedRows[i]]);
      }
      return;
    }
    const uint32_t* indices = keys.isDictionary() ? keys.indices() : nullptr;
    for (size_t i = 0; i < rows.size(); ++i) {
      differs[i] |= !same(values[indices ? indices[rows[i]] : rows[i]], storedValues[storedRows[i]]);
    }
  });
}

}  // namespace rubato

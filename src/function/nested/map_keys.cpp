#include "function/nested/map_keys.h"

#include "function/nested/nested_vectors.h"
#include "type/value_text.h"

namespace rubato {

void checkMapKeys(const Vector& maps, RowErrors& errors) {
  const RangeReader ranges(maps);
  const Vector& keys = *ranges.child();
  ElementSet seen({ranges.child()});
  for (uint32_t row = 0; row < maps.size(); ++row) {
    const auto [offset, size] = ranges[row];
    seen.reset(size);
    for (uint32_t key = offset; key < offset + size; ++key) {
      if (!keys.isNull(key) && seen.insert({0, key})) continue;
      errors.add(row, std::make_shared<Error>(ErrorCode::kInvalidFunctionArgument,
                                              keys.isNull(key)
                                                  ? "map key cannot be null"
                                                  : fmt::format("Duplicate map keys ({}) are not allowed",
                                                                toSqlLiteral(keys.valueAt(key)))));
      break;
    }
  }
}

}  // namespace rubato

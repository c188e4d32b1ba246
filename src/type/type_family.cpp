#include "type/type_family.h"

#include <algorithm>

namespace rubato {

std::vector<Type> scalarTypes(int32_t size, int32_t scale) {
  return {Type::bigint(),
          Type::doublePrecision(),
          Type::decimal(size, scale),
          Type::varchar(size),
          Type::character(size),
          Type::varbinary(),
          Type::boolean(),
          Type::tinyint(),
          Type::smallint(),
          Type::integer(),
          Type::real(),
          Type::json(),
          Type::uuid(),
          Type::ipAddress(),
          Type::color(),
          Type::date(),
          Type::time(size),
          Type::timeWithZone(size),
          Type::timestamp(size),
          Type::timestampWithZone(size),
          Type::intervalYearMonth(),
          Type::intervalDaySecond(),
          Type::unknown()};
}

std::optional<Type> scalarTypeNamed(std::string_view name, int32_t size, int32_t scale) {
  for (const Type& type : scalarTypes(size, scale)) {
    if (type.baseName() == name) return type;
  }
  return std::nullopt;
}

bool isOrderable(const Type& type) {
  return !type.is(TypeKind::kJson) && !type.is(TypeKind::kColor) && !type.is(TypeKind::kMap) &&
         std::ranges::all_of(type.children(), isOrderable);
}

}  // namespace rubato

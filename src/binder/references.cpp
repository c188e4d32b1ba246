#include "binder/references.h"

#include <algorithm>

namespace rubato {

std::vector<std::string> ReferencedTable::namedColumns() const {
  std::vector<std::string> columns;
  for (size_t i = 0; i < named.size(); ++i) {
    if (names(i)) columns.push_back(table->columns()[i].name);
  }
  return columns;
}

ReferencedTable& References::note(const TablePtr& table, const std::string& user, bool throughDefiner) {
  for (ReferencedTable& known : tables) {
    if (known.table == table && known.user == user && known.throughDefiner == throughDefiner) return known;
  }
  return tables.emplace_back(ReferencedTable{.table = table,
                                             .user = user,
                                             .throughDefiner = throughDefiner,
                                             .named = std::vector<char>(table->columns().size())});
}

void References::deny(Error denial) {
  if (!collectsDenials) throw std::move(denial);
  const auto isSame = [&](const Error& known) { return known.message() == denial.message(); };
  if (std::ranges::none_of(denials, isSame)) denials.push_back(std::move(denial));
}

}  // namespace rubato

#include "spi/subfields.h"

#include <algorithm>

#include "base/error.h"
#include "type/value_text.h"

namespace rubato {
namespace {

std::string elementSuffix(const Subfields& parts) {
  if (parts.everyElement) return "[*]";
  if (parts.keys.empty())
    return parts.firstElements == 1 ? "[1]" : fmt::format("[..{}]", parts.firstElements);
  std::string keys;
  for (const Value& key : parts.keys) {
    keys += keys.empty() ? "[" : ", ";
    keys += key.type().isInteger() ? std::to_string(key.asInt64()) : toSqlLiteral(key);
  }
  return keys + "]";
}

void collectPaths(const Subfields& parts, const std::string& name, const Type& type,
                  std::vector<std::string>& paths) {
  if (!parts.isUsed()) return;
  if (parts.covers(type)) return paths.push_back(name);
  const size_t before = paths.size();
  const size_t last = type.children().size() - 1;
  if (type.is(TypeKind::kRow)) {
    for (size_t i = 0; i <= last; ++i) {
      collectPaths(parts.child(i), name + fieldSuffix(type, i), type.children()[i], paths);
    }
  } else if (parts.child(last).isUsed()) {
    collectPaths(parts.child(last), name + elementSuffix(parts), type.children()[last], paths);
  } else if (parts.everyElement) {
    paths.push_back(fmt::format("{}({})", parts.child(0).isUsed() ? "map_keys" : "cardinality", name));
  }
  if (paths.size() == before) paths.push_back(name + " IS NULL");
}

}  // namespace

const Subfields& Subfields::none() {
  static const Subfields kNone;
  return kNone;
}

const Subfields& Subfields::nullness() {
  static const Subfields kNullness{Extent::kSome};
  return kNullness;
}

const Subfields& Subfields::all() {
  static const Subfields kAll{Extent::kAll};
  return kAll;
}

Subfields Subfields::ofChild(size_t index, Subfields parts) {
  Subfields parent{Extent::kSome, std::vector<Subfields>(index + 1)};
  parent.children[index] = std::move(parts);
  return parent;
}

const Subfields& Subfields::child(size_t index) const {
  if (isAll()) return *this;
  return index < children.size() ? children[index] : none();
}

void Subfields::add(const Subfields& other) {
  if (isAll() || !other.isUsed()) return;
  if (other.isAll()) {
    *this = all();
    return;
  }
  extent = Extent::kSome;
  children.resize(std::max(children.size(), other.children.size()));
  for (size_t i = 0; i < other.children.size(); ++i) children[i].add(other.children[i]);
  everyElement |= other.everyElement;
  firstElements = std::max(firstElements, other.firstElements);
  for (const Value& key : other.keys) {
    if (std::ranges::find(keys, key) == keys.end()) keys.push_back(key);
  }
}

bool Subfields::covers(const Type& type) const {
  if (extent != Extent::kSome || !type.isNested()) return isUsed();
  if (!type.is(TypeKind::kRow) && !everyElement) return false;
  for (size_t i = 0; i < type.children().size(); ++i) {
    if (!child(i).covers(type.children()[i])) return false;
  }
  return true;
}

std::string Subfields::signature() const {
  if (extent != Extent::kSome) return isAll() ? "*" : "-";
  std::string text = elementSuffix(*this) + "(";
  for (const Subfields& parts : children) text += parts.signature();
  return text + ")";
}

std::string Subfields::describe(const std::string& name, const Type& type) const {
  std::vector<std::string> paths;
  collectPaths(*this, name, type, paths);
  std::string text;
  for (const std::string& path : paths) text += (text.empty() ? "" : ", ") + path;
  return text;
}

std::string fieldSuffix(const Type& row, size_t field) {
  const std::string& name = row.fieldNames()[field];
  return name.empty() ? fmt::format("[{}]", field + 1) : "." + name;
}

}  // namespace rubato

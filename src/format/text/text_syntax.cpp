#include "format/text/text_syntax.h"

#include <unordered_map>

#include "base/function_ref.h"
#include "format/text/scalar_cells.h"
#include "function/utf8.h"
#include "vector/vector_ops.h"

namespace rubato::text {
namespace {

void setNulls(const Cells& cells, Vector& vector) {
  for (size_t row = 0; row < cells.size(); ++row) {
    if (cells[row].isNull()) vector.mutableNulls()[row] = 1;
  }
}

// `split` adds a cell's parts to `parts`.
void setRanges(const Cells& cells, const Cells& parts, Vector& vector, FunctionRef<void(const Cell&)> split) {
  for (size_t row = 0; row < cells.size(); ++row) {
    const auto before = static_cast<uint32_t>(parts.size());
    if (!cells[row].isNull()) split(cells[row]);
    vector.mutableValues<ElementRange>()[row] = {before, static_cast<uint32_t>(parts.size()) - before};
  }
}

std::string_view bytesOf(const Vector& scalars, uint32_t row) {
  if (scalars.physical() == Physical::kString) return scalars.values<StringView>()[row].view();
  const size_t width = widthOf(scalars.physical());
  return {scalars.values<char>() + row * width, width};
}

// The entries that stay, which are those with a key that is neither NULL nor repeated. Narrows the maps.
std::vector<uint32_t> keepDistinctKeys(const Vector& keys, bool keepsLast, Vector& maps) {
  std::vector<uint32_t> kept;
  for (ElementRange& range : std::span(maps.mutableValues<ElementRange>(), maps.size())) {
    const auto first = static_cast<uint32_t>(kept.size());
    std::unordered_map<std::string_view, size_t> places;
    for (uint32_t entry = range.offset; entry < range.offset + range.size; ++entry) {
      if (keys.isNull(entry)) continue;
      const auto [place, isNew] = places.emplace(bytesOf(keys, entry), kept.size());
      if (isNew) kept.push_back(entry);
      if (keepsLast) kept[place->second] = entry;
    }
    range = {first, static_cast<uint32_t>(kept.size()) - first};
  }
  return kept;
}

[[noreturn]] void failNested() {
  fail(ErrorCode::kNotSupported, "its format cannot hold arrays, maps or rows");
}

}  // namespace

size_t Syntax::wholeRecords(std::string_view text, bool atEnd) const {
  if (atEnd) return text.size();
  // An LF may yet follow a CR at the very end.
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text.find_last_of("\r\n") + 1;
}

VectorPtr Syntax::decode(Cells cells, const Type& type, int depth) const {
  if (!type.isNested()) {
    StringArena arena;
    resolve(cells, type, arena);
    return decodeScalars(cells, type, scalarRules());
  }
  const MutableVectorPtr vector = Vector::flat(type, cells.size());
  setNulls(cells, *vector);
  if (type.is(TypeKind::kArray)) {
    Cells elements;
    setRanges(cells, elements, *vector, [&](const Cell& cell) { splitArray(cell, depth, elements); });
    vector->setChildren({decode(std::move(elements), type.children()[0], depth + 1)});
  } else if (type.is(TypeKind::kMap)) {
    decodeMaps(cells, depth, *vector);
  } else {
    const std::unique_ptr<Records> rows = splitRows(cells, type, depth);
    std::vector<VectorPtr> fields;
    for (const Type& fieldType : type.children()) {
      Cells field;
      rows->column(fields.size(), field);
      fields.push_back(decode(std::move(field), fieldType, depth + 1));
    }
    vector->setChildren(std::move(fields));
  }
  return vector;
}

void Syntax::decodeMaps(const Cells& cells, int depth, Vector& maps) const {
  const std::span<const Type> types = maps.type().children();
  if (types[0].isNested()) fail(ErrorCode::kNotSupported, "a text file cannot hold a {}", maps.type());
  Cells keyCells;
  Cells valueCells;
  setRanges(cells, keyCells, maps, [&](const Cell& cell) { splitMap(cell, depth, keyCells, valueCells); });
  const VectorPtr keys = decode(std::move(keyCells), types[0], depth + 2);
  const std::vector<uint32_t> kept = keepDistinctKeys(*keys, keepsLastKey(), maps);
  maps.setChildren({take(keys, kept), take(decode(std::move(valueCells), types[1], depth + 2), kept)});
}

void Syntax::splitArray(const Cell& /*cell*/, int /*depth*/, Cells& /*elements*/) const { failNested(); }
void Syntax::splitMap(const Cell& /*cell*/, int /*depth*/, Cells& /*keys*/, Cells& /*values*/) const {
  failNested();
}
std::unique_ptr<Records> Syntax::splitRows(const Cells& /*cells*/, const Type& /*type*/,
                                           int /*depth*/) const {
  failNested();
}

std::string_view takeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

Cells splitLines(std::string_view text) {
  Cells lines;
  while (!text.empty()) {
    // Looking for one byte at a time is many times faster than looking for either.
    std::string_view part = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    if (part.ends_with('\r')) part.remove_suffix(1);
    for (size_t end = part.find('\r'); end != part.npos; end = part.find('\r')) {
      lines.emplace_back(part.substr(0, end), Cell::Kind::kBare);
      part.remove_prefix(end + 1);
    }
    lines.emplace_back(part, Cell::Kind::kBare);
  }
  return lines;
}

std::string excerpt(std::string_view text) {
  constexpr size_t kLongest = 60;
  if (text.size() <= kLongest) return std::string(text);
  return std::string(text.substr(0, utf8::previous(text, kLongest))) + "...";
}

}  // namespace rubato::text

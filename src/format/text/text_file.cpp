// Text files that say nothing about themselves: their types are inferred from every value.
#include "format/text/text_file.h"

#include <set>

#include "base/current_query.h"
#include "base/text.h"
#include "format/text/csv_layout.h"
#include "format/text/json_syntax.h"
#include "format/text/text_blocks.h"

namespace rubato {
namespace text {
namespace {

enum class FileKind : uint8_t { kCsv, kTsv, kJson };

constexpr std::pair<std::string_view, FileKind> kSuffixes[] = {
    {".csv", FileKind::kCsv},   {".tsv", FileKind::kTsv},    {".tab", FileKind::kTsv},
    {".json", FileKind::kJson}, {".jsonl", FileKind::kJson}, {".ndjson", FileKind::kJson}};

std::optional<FileKind> kindOf(std::string_view path) {
  path.remove_suffix(compressionSuffix(path).size());
  const std::string name = asciiLower(baseName(path));
  for (const auto& [suffix, kind] : kSuffixes) {
    if (name.ends_with(suffix)) return kind;
  }
  return std::nullopt;
}

// A byte-order mark outweighs the session.
TextCoding codingOf(const InputFile& file, const std::string& encoding) {
  TextCoding coding{.compression = std::string(compressionSuffix(file.path()))};
  const std::string start = openText(file, coding)->readText(3);
  if (start.starts_with("\xFF\xFE")) {
    coding.encoding = "UTF-16LE";
  } else if (start.starts_with("\xFE\xFF")) {
    coding.encoding = "UTF-16BE";
  } else if (start != "\xEF\xBB\xBF" && asciiLower(encoding) != "utf-8") {
    coding.encoding = encoding;
  }
  return coding;
}

// Gives each column a name that no other has, in any case.
class ColumnNamer {
 public:
  std::string name(const std::string& wanted, size_t position) {
    const std::string base = wanted.empty() ? fmt::format("column{}", position + 1) : wanted;
    std::string unique = base;
    for (size_t& copies = copies_[asciiLower(base)]; !taken_.insert(asciiLower(unique)).second;) {
      unique = fmt::format("{}_{}", base, ++copies + 1);
    }
    return unique;
  }

 private:
  std::set<std::string> taken_;
  std::map<std::string, size_t> copies_;
};

struct InferredColumns {
  std::vector<ColumnSchema> columns;
  std::vector<size_t> sources;
  std::vector<Shape> shapes;

  void add(std::string name, size_t source, Shape shape) {
    columns.push_back({std::move(name), shape.type()});
    sources.push_back(source);
    shapes.push_back(std::move(shape));
  }
};

class InferredFooter final : public TextFooter {
 public:
  InferredFooter(BlockIndex index, std::shared_ptr<const Syntax> syntax, InferredColumns inferred)
      : TextFooter(std::move(index), std::move(syntax), std::move(inferred.columns),
                   std::move(inferred.sources)),
        shapes_(std::make_shared<const std::vector<Shape>>(std::move(inferred.shapes))) {}

  const Shape& shape(size_t column) const { return (*shapes_)[column]; }

 private:
  std::shared_ptr<const std::vector<Shape>> shapes_;
};

void addCells(const Cells& cells, const CsvOptions& options, std::string_view points, Shape& shape) {
  for (const Cell& cell : cells) {
    if (cell.isNull() || cell.size == 0) continue;
    if (!options.infersTypes) shape.addPlainText();
    if (shape.isText()) return;
    shape.addAnyText(cell.text(), points);
  }
}

// Semicolons are the delimiter where points separate thousands.
void checkSeparatorIsClear(const std::string& column, const Shape& shape, const CsvDialect& dialect) {
  for (const char point : {',', '.'}) {
    if (!shape.mayGroupThousands(point) || (point == '.' && dialect.delimiter != ';')) continue;
    fail(ErrorCode::kHiveBadData,
         "column '{0}' has numbers like 1{1}234, in which '{1}' may start a fraction or separate thousands. "
         "Set the "
         "session property csv_decimal_separator to '{1}' for the first, or to '{2}' to read them as text",
         column, point, point == ',' ? '.' : ',');
  }
}

// One column without a name is often an index; several suggest captions above the real header.
void checkColumnsAreNamed(const CsvLayout& layout, std::span<const size_t> filled) {
  if (std::ranges::count_if(filled, [&](size_t column) { return layout.names[column].empty(); }) < 2) return;
  fail(ErrorCode::kHiveBadData,
       "its first row leaves several columns without a name. Set the session property csv_skip_lines if the "
       "header is further down, or else csv_header to true or false");
}

FileFooterPtr readCsvFooter(const InputFile& file, char usualDelimiter) {
  const CsvOptions options = CsvOptions::ofCurrentQuery();
  const TextCoding coding = codingOf(file, options.encoding);
  const CsvLayout layout = findCsvLayout(file, coding, options, usualDelimiter);
  std::shared_ptr<const Syntax> syntax = CsvParser::get().makeSyntax(layout.dialect);
  std::vector shapes(indexingWorkers(), std::vector<Shape>(layout.names.size()));
  BlockIndex index =
      indexBlocks(file, coding, layout.start, *syntax, [&](size_t worker, std::string_view text, uint64_t) {
        checkReadable(text);
        const std::unique_ptr<Records> records = syntax->parse(text);
        Cells cells;
        for (size_t column = 0; column < layout.names.size(); ++column) {
          if (shapes[worker][column].isText()) continue;
          records->column(column, cells);
          addCells(cells, options, layout.dialect.points, shapes[worker][column]);
        }
        return records->count();
      });

  InferredColumns inferred;
  ColumnNamer namer;
  for (size_t column = 0; column < layout.names.size(); ++column) {
    Shape shape;
    for (const std::vector<Shape>& ofWorker : shapes) shape.merge(ofWorker[column]);
    // Spreadsheets save empty columns beside the table.
    if (shape.isEmpty() && layout.names[column].empty() && options.header != false) continue;
    std::string name = namer.name(layout.names[column], column);
    if (!options.decimalSeparator) checkSeparatorIsClear(name, shape, layout.dialect);
    inferred.add(std::move(name), column, std::move(shape));
  }
  if (!options.header) checkColumnsAreNamed(layout, inferred.sources);
  if (inferred.columns.empty()) fail(ErrorCode::kHiveBadData, "it has no columns");
  return std::make_shared<InferredFooter>(std::move(index), std::move(syntax), std::move(inferred));
}

FileFooterPtr readJsonFooter(const InputFile& file) {
  const TextCoding coding = codingOf(file, "");
  std::vector<Shape> shapes(indexingWorkers());
  BlockIndex index = indexBlocks(file, coding, offsetAfterLines(file, coding, 0), *makeJsonSyntax({}, false),
                                 [&](size_t worker, std::string_view text, uint64_t offset) {
                                   if (const size_t bad = findInvalidUtf8(text); bad != text.npos)
                                     throw Fault(bad, "is not UTF-8, as JSON has to be");
                                   return addJsonLines(text, offset, shapes[worker]);
                                 });
  Shape all;
  for (const Shape& shape : shapes) all.merge(shape);
  if (all.fieldCount() == 0) fail(ErrorCode::kHiveBadData, "it has no keys, and so no columns");

  InferredColumns inferred;
  ColumnNamer namer;
  std::vector<std::string> keys;
  for (const Shape::Field* field : all.fields()) {
    inferred.add(namer.name(field->key, keys.size()), keys.size(), field->shape);
    keys.push_back(field->key);
  }
  return std::make_shared<InferredFooter>(std::move(index), makeJsonSyntax(keys, false), std::move(inferred));
}

}  // namespace
}  // namespace text

bool isTextFileName(std::string_view path) { return text::kindOf(path).has_value(); }

std::string textOptionsKey(std::string_view path) {
  std::string key;
  if (!currentQuery() || currentQuery()->textOptions().empty() || !isTextFileName(path)) return key;
  for (const auto& [name, value] : currentQuery()->textOptions()) key += fmt::format("{}={:?} ", name, value);
  return key;
}

FileFooterPtr readTextFooter(const InputFile& file) {
  const std::optional<text::FileKind> kind = text::kindOf(file.path());
  if (kind == text::FileKind::kJson) return text::readJsonFooter(file);
  return text::readCsvFooter(file, kind == text::FileKind::kTsv ? '\t' : ',');
}

void agreeOnTextTypes(std::span<FileFooterPtr> footers) {
  std::map<std::string, text::Shape> shapes;
  const auto forEachColumn = [&](FunctionRef<void(FileFooterPtr&, size_t, text::Shape&)> visit) {
    for (FileFooterPtr& footer : footers) {
      if (!dynamic_cast<const text::InferredFooter*>(footer.get())) continue;
      for (size_t i = 0; i < footer->columns().size(); ++i)
        visit(footer, i, shapes[asciiLower(footer->columns()[i].name)]);
    }
  };
  const auto inferred = [](const FileFooterPtr& footer) -> auto& {
    return dynamic_cast<const text::InferredFooter&>(*footer);
  };
  forEachColumn([&](FileFooterPtr& footer, size_t column, text::Shape& shape) {
    shape.merge(inferred(footer).shape(column));
  });
  forEachColumn([&](FileFooterPtr& footer, size_t column, text::Shape& shape) {
    Type type = shape.type();
    if (footer->columns()[column].type == type) return;
    const auto changed = std::make_shared<text::InferredFooter>(inferred(footer));
    changed->setType(column, std::move(type));
    footer = changed;
  });
}

}  // namespace rubato

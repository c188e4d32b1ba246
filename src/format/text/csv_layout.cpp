#include "format/text/csv_layout.h"

#include "base/current_query.h"
#include "base/text.h"
#include "format/text/text_blocks.h"
#include "format/text/value_shape.h"
#include "type/value_text.h"

namespace rubato::text {
namespace {

// The header has to end within the first; the delimiter is told from the second.
constexpr size_t kHeadBytes = 1 << 20;
constexpr size_t kSampleBytes = 16 << 10;
constexpr size_t kMostColumns = 10'000;
constexpr std::string_view kDelimiters = ",;\t|";

char characterOf(const std::string& name, const std::string& value) {
  if (value == "\\t" || asciiLower(value) == "tab") return '\t';
  if (value.size() != 1 || value == "\n" || value == "\r") {
    fail(ErrorCode::kInvalidSessionProperty, "{} is '{}', but should be one ASCII character", name, value);
  }
  return value[0];
}

// Greater is better: whether the first row has the usual number of fields, how many rows have, and that
// number. All zero unless the first row or most rows have several fields.
std::array<size_t, 3> fitOf(std::string_view sample, const CsvDialect& dialect, size_t lines) {
  std::map<size_t, size_t> rowsByFields;
  for (const size_t fields : CsvParser::get().fieldCounts(sample, dialect)) ++rowsByFields[fields];
  const size_t first = CsvParser::get().firstRecord(sample, dialect).fields.size();
  std::array<size_t, 3> best{};
  for (const auto& [fields, rows] : rowsByFields) {
    if (fields == first || rows > lines / 2)
      best = std::max(best, {fields == first && rows > 1, rows, fields});
  }
  return best;
}

char findDelimiter(std::string_view head, CsvDialect dialect) {
  const std::string_view sample = head.substr(0, std::max(kSampleBytes, head.find_first_of("\r\n")));
  const size_t lines = splitLines(sample).size();
  char best = dialect.delimiter;
  std::array<size_t, 3> bestFit = fitOf(sample, dialect, lines);
  for (const char candidate : kDelimiters) {
    dialect.delimiter = candidate;
    const std::array<size_t, 3> fit = fitOf(sample, dialect, lines);
    if (fit > bestFit) best = candidate;
    bestFit = std::max(bestFit, fit);
  }
  return best;
}

// Excel's "sep=;".
std::optional<char> takeSeparatorLine(std::string_view& head) {
  std::string_view rest = head;
  std::string_view line = takeLine(rest);
  if (line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
  if (line.size() != 5 || asciiLower(line.substr(0, 4)) != "sep=") return std::nullopt;
  head = rest;
  return line.back();
}

void skipEmptyRows(std::string_view& head) {
  for (std::string_view rest = head;
       !rest.empty() && takeLine(rest).find_first_not_of(",;\t| ") == head.npos;)
    head = rest;
}

// Says what speaks against the first row being the header, if anything does.
std::string doubtAboutHeader(std::span<const std::string> names) {
  const auto named = std::ranges::count_if(names, [](const std::string& name) { return !name.empty(); });
  if (named == 1 && names.size() > 1 && !names[0].empty()) {
    return fmt::format(
        "looks like a title: '{}'. Set the session property csv_skip_lines to the number of lines above "
        "the header, or csv_header=true",
        excerpt(names[0]));
  }
  for (const std::string& name : names) {
    Shape shape;
    if (!name.empty()) shape.addAnyText(name, ".,");
    if (shape.type().isText()) continue;
    return fmt::format(
        "may be a header or data, as it holds '{}'. Set the session property csv_header to true or false",
        excerpt(name));
  }
  return "";
}

}  // namespace

CsvOptions CsvOptions::ofCurrentQuery() {
  CsvOptions options;
  if (!currentQuery()) return options;
  for (const auto& [name, value] : currentQuery()->textOptions()) {
    if (name == "csv_null_string") options.nullText = value;
    if (value == "AUTO") continue;
    if (name == "csv_delimiter") options.delimiter = characterOf(name, value);
    if (name == "csv_quote") options.quote = value.empty() ? '\0' : characterOf(name, value);
    if (name == "csv_header") options.header = value == "true";
    if (name == "csv_skip_lines") options.skippedLines = parseInteger(value).value_or(0);
    if (name == "csv_encoding") options.encoding = value;
    if (name == "csv_decimal_separator") options.decimalSeparator = characterOf(name, value);
    if (name == "csv_null_padding") options.padsShortRows = value == "true";
    if (name == "csv_infer_types") options.infersTypes = value == "true";
  }
  return options;
}

CsvLayout findCsvLayout(const InputFile& file, const TextCoding& coding, const CsvOptions& options,
                        char usualDelimiter) {
  const uint64_t skipped = offsetAfterLines(file, coding, options.skippedLines);
  const std::unique_ptr<TextSource> source = openText(file, coding);
  source->skip(skipped);
  const std::string text =
      source->readText(coding.seekable() ? std::min<uint64_t>(file.size(), kHeadBytes) : kHeadBytes);
  std::string_view head = text;
  const std::optional<char> declared = takeSeparatorLine(head);
  skipEmptyRows(head);
  if (head.empty()) fail(ErrorCode::kHiveBadData, "it has no rows, and so no columns");

  CsvLayout layout{.start = skipped + (head.data() - text.data())};
  CsvDialect& dialect = layout.dialect;
  dialect = {.delimiter = usualDelimiter,
             .quote = options.quote,
             .nullText = options.nullText,
             .padsShortRows = options.padsShortRows};
  dialect.delimiter = options.delimiter ? *options.delimiter
                      : declared        ? *declared
                                        : findDelimiter(head, dialect);
  if (dialect.delimiter == dialect.quote)
    fail(ErrorCode::kInvalidSessionProperty, "csv_delimiter and csv_quote have to differ");
  // Between commas, "1,2" is as likely a list as a number.
  dialect.points = options.decimalSeparator   ? std::string(1, *options.decimalSeparator)
                   : dialect.delimiter == ',' ? "."
                                              : ".,";

  const auto refuse = [&](std::string problem) {
    failAtLine(file, coding, Fault(layout.start, std::move(problem)));
  };
  const CsvRecord first = CsvParser::get().firstRecord(head, dialect);
  if (first.fields.size() > kMostColumns) refuse(fmt::format("has more than {} fields", kMostColumns));
  if (first.bytes == head.size() && text.size() == kHeadBytes)
    refuse("starts a first row of over 1 MB; is a quote not closed?");
  const std::string_view firstRow = head.substr(0, first.bytes);
  try {
    checkReadable(firstRow);
    CsvParser::get().makeSyntax(dialect)->wholeRecords(firstRow, true);
  } catch (const Fault& fault) {
    refuse(fault.problem);
  }
  dialect.columns = first.fields.size();
  layout.names.resize(dialect.columns);
  if (options.header == false) return layout;
  std::ranges::transform(first.fields, layout.names.begin(), trimBlanks);
  if (const std::string doubt = doubtAboutHeader(layout.names); !options.header && !doubt.empty())
    refuse(doubt);
  layout.start += first.bytes;
  return layout;
}

void checkReadable(std::string_view text) {
  const size_t offset = std::min(findInvalidUtf8(text), text.find('\0'));
  if (offset == text.npos) return;
  throw Fault(
      offset,
      fmt::format(
          "is not UTF-8 text. Set the session property csv_encoding to the file's encoding, such as {}",
          text[offset] == '\0' ? "UTF-16LE" : "windows-1252"));
}

}  // namespace rubato::text

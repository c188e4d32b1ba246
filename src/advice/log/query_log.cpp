#include "advice/log/query_log.h"

#include <cstdio>

#include "advice/log/sql_log.h"
#include "base/error.h"
#include "base/text.h"
#include "base/text_parts.h"
#include "function/json/json_reader.h"
#include "storage/file_system.h"

namespace rubato::advice {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

class LineReader {
 public:
  explicit LineReader(const std::string& path)
      : path_(path), file_(path == "-" ? stdin : std::fopen(path.c_str(), "rb")) {
    if (!file_) failToRead();
  }
  ~LineReader() {
    std::free(buffer_);
    if (file_ != stdin) std::fclose(file_);
  }
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;

  // With its end. Any line may have a byte order mark, since logs are joined with cat.
  std::optional<std::string_view> next() {
    const ssize_t size = ::getline(&buffer_, &capacity_, file_);
    if (size < 0 && std::ferror(file_)) failToRead();
    if (size < 0) return std::nullopt;
    ++number_;
    const std::string_view line(buffer_, size);
    return line.substr(line.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  }

  LogPlace place() const { return {path_, number_}; }

 private:
  [[noreturn]] void failToRead() const {
    fail(ErrorCode::kInvalidArguments, "Cannot read {}: {}", path_, std::strerror(errno));
  }

  const std::string& path_;
  std::FILE* file_;
  char* buffer_ = nullptr;
  size_t capacity_ = 0;
  int64_t number_ = 0;
};

// An event a line. One may also be indented over many lines, or an element of an array.
class EventLog {
 public:
  explicit EventLog(LogVisitor& visitor) : visitor_(visitor) {}

  void addLine(std::string_view line, const LogPlace& place) {
    const std::string_view text = trim(line);
    if (!open_.empty() && line.starts_with('{')) finish();
    if (!open_.empty()) {
      open_ += line;
      if (text.starts_with('}') && line.find('}') == indent_) finish();
    } else if (text == "{") {
      open_ = line;
      indent_ = line.find('{');
      start_ = place;
    } else if (!text.empty() && text != "[" && text != "]" && text != "[]") {
      text.starts_with('[') ? addArray(text, place) : addEvent(text, place);
    }
  }

  void finish() {
    if (!open_.empty()) addEvent(trim(open_), start_);
    open_.clear();
  }

 private:
  void addArray(std::string_view text, const LogPlace& place) {
    json::Reader reader(text);
    try {
      for (reader.value(); reader.nextElement();) {
        const char* begin = reader.position();
        reader.skip(reader.value());
        addEvent({begin, reader.position()}, place);
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kStackOverflow) throw;
      visitor_.badLine(error.message(), place);
    }
  }

  void addEvent(std::string_view text, const LogPlace& place) {
    if (text.ends_with(',')) text.remove_suffix(1);
    std::optional<QueryEvent> event;
    try {
      event = parseEvent(text);
    } catch (const Error& error) {
      visitor_.badLine(error.message(), place);
    }
    if (event) visitor_.query(*std::move(event), place);
  }

  LogVisitor& visitor_;
  std::string open_;
  size_t indent_ = 0;
  LogPlace start_;
};

bool hasSuffix(std::string_view path, std::initializer_list<std::string_view> suffixes) {
  const std::string lower = asciiLower(path);
  return std::ranges::any_of(suffixes, [&](std::string_view suffix) { return lower.ends_with(suffix); });
}

// Empty if the first line is text.
std::string_view unreadableForm(std::string_view line) {
  if (line.starts_with("\xFF\xFE") || line.starts_with("\xFE\xFF"))
    return "The file is in UTF-16: save it as UTF-8";
  if (line.starts_with("\x1F\x8B") || line.starts_with("\x28\xB5\x2F\xFD"))
    return "The file is compressed: unpack it, or pipe it in and name the log -";
  return line.find('\0') == line.npos ? "" : "The file is not UTF-8 text";
}

// `tail` of a log may start inside an event, and has no telling name.
bool looksLikeEvents(std::string_view line) {
  return line.starts_with('{') || line.starts_with('[') ||
         (line.ends_with('}') && line.find("\":") != line.npos);
}

template <typename Log>
void readRest(Log log, std::optional<std::string_view> line, LineReader& lines) {
  for (; line; line = lines.next()) log.addLine(*line, lines.place());
  log.finish();
}

void readLogFile(const std::string& path, LogVisitor& visitor) {
  LineReader lines(path);
  std::optional<std::string_view> line = lines.next();
  while (line && trim(*line).empty()) line = lines.next();
  if (!line) return;
  if (const std::string_view problem = unreadableForm(*line); !problem.empty()) {
    visitor.badLine(problem, lines.place());
  } else if (hasSuffix(path, {".json", ".jsonl", ".ndjson"}) || looksLikeEvents(trim(*line))) {
    readRest(EventLog(visitor), line, lines);
  } else {
    readRest(SqlLog(visitor), line, lines);
  }
}

// Rotation adds to a log's name, as in queries.jsonl.1.
bool isLogName(std::string_view path) {
  const std::vector<std::string_view> parts = split(baseName(path), ".");
  return std::ranges::any_of(std::span(parts).subspan(1), [](std::string_view part) {
    const std::string suffix = asciiLower(part.substr(0, part.find('-')));
    return suffix == "sql" || suffix == "json" || suffix == "jsonl" || suffix == "ndjson" || suffix == "log";
  });
}

}  // namespace

void readQueryLog(const std::string& path, LogVisitor& visitor) {
  const FileSystem& files = *defaultFileSystem();
  const std::optional<FileEntry> entry = localPath(path) == path ? files.find(path) : std::nullopt;
  if (!entry || !entry->isFolder) return readLogFile(path, visitor);
  bool found = false;
  for (const FileEntry& file : files.listRecursively(entry->path)) {
    const bool hidden = file.path.find("/.", entry->path.size()) != std::string::npos;
    if (hidden || !isLogName(file.path)) continue;
    found = true;
    readLogFile(file.path, visitor);
  }
  if (!found)
    fail(ErrorCode::kInvalidArguments, "{} holds no .sql, .json, .jsonl, .ndjson or .log file", path);
}

}  // namespace rubato::advice

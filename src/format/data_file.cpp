#include "format/data_file.h"

#include <algorithm>

namespace rubato {
namespace {

constexpr std::string_view kParquetMagic = "PAR1";
constexpr std::string_view kEncryptedParquetMagic = "PARE";
constexpr std::string_view kOrcMagic = "ORC";

std::string bytesAt(const InputFile& file, uint64_t offset, size_t count) {
  std::string bytes(count, '\0');
  file.read(offset, count, bytes.data());
  return bytes;
}

FileFooterPtr readFooter(const InputFile& file) {
  if (file.size() == 0) fail(ErrorCode::kHiveBadData, "File '{}' is empty", file.path());
  const size_t edge = std::min<uint64_t>(file.size(), kParquetMagic.size());
  const std::string head = bytesAt(file, 0, edge);
  const std::string tail = bytesAt(file, file.size() - edge, edge);

  if (tail == kEncryptedParquetMagic && (head == kParquetMagic || head == tail)) {
    fail(ErrorCode::kNotSupported, "File '{}' is encrypted Parquet, which is not supported", file.path());
  }
  if (head == kParquetMagic) {
    if (tail == kParquetMagic && file.size() > edge) return readParquetFooter(file);
    fail(ErrorCode::kHiveBadData, "File '{}' is cut off: it starts as Parquet but has no footer at its end",
         file.path());
  }
  if (!head.starts_with(kOrcMagic)) {
    fail(ErrorCode::kHiveBadData, "File '{}' is neither ORC nor Parquet", file.path());
  }
  try {
    return readOrcFooter(file);
  } catch (const Error& error) {
    // The oldest ORC files lack the closing magic, so its absence only explains a failure.
    if (error.code() != ErrorCode::kHiveBadData || (tail.starts_with(kOrcMagic) && file.size() > edge)) throw;
    fail(ErrorCode::kHiveBadData, "File '{}' is cut off: it starts as ORC but has no footer at its end",
         file.path());
  }
}

DataFile describe(const FileSystemPtr& fileSystem, const InputFile& file) {
  try {
    return {.path = file.path(), .version = file.version(), .footer = readFooter(file), .fileSystem = fileSystem};
  } catch (...) {
    rethrowNamingFile(file.path());
  }
}

}  // namespace

DataFile readDataFile(const std::string& path) { return describe(defaultFileSystem(), *defaultFileSystem()->open(path)); }

DataFile readDataFile(const FileSystemPtr& fileSystem, const std::string& path, const FileVersion& version) {
  return describe(fileSystem, *fileSystem->reopen(path, version));
}

void rethrowNamingFile(const std::string& path) {
  const Error error = Error::current();
  const bool aboutQuery =
      errorKind(error.code()) == "INSUFFICIENT_RESOURCES" || error.code() == ErrorCode::kUserCanceled;
  if (aboutQuery || error.message().find("'" + path + "'") != std::string::npos) throw Error(error);
  fail(error.code(), "Cannot read file '{}': {}", path, error.message());
}

}  // namespace rubato

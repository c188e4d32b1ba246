#include "server/gateway/ticket.h"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "base/radix_text.h"
#include "base/text_parts.h"
#include "base/url_text.h"
#include "spi/query_directory.h"
#include "state/state_folder.h"

namespace rubato::gateway {
namespace {

constexpr size_t kSignatureBytes = 16;
constexpr size_t kSecretLength = 52;
// Replicas of different releases may serve one query. Change this with the fields.
constexpr std::string_view kVersion = "1";
constexpr size_t kFields = 15;

std::string toDigits(std::string_view bytes) {
  std::string digits(kBase64Url.encodedSize(bytes.size()), '\0');
  kBase64Url.encode(bytes, digits.data());
  digits.resize(digits.find_last_not_of('=') + 1);
  return digits;
}

// The reason comes last, so it needs no encoding.
std::string pack(const Ticket& ticket) {
  const std::optional<Error>& failure = ticket.failure;
  return fmt::format("{} {} {} {} {} {} {} {:d} {} {} {:d} {} {} {} {}", kVersion,
                     fmt::underlying(ticket.kind), ticket.cluster, urlEncode(ticket.path),
                     fmt::underlying(ticket.clusterDialect), fmt::underlying(ticket.effect),
                     fmt::underlying(ticket.clientDialect), ticket.parametricDatetime, urlEncode(ticket.user),
                     urlEncode(ticket.principal), ticket.namesUser,
                     failure ? fmt::underlying(failure->code()) : 0,
                     failure ? urlEncode(failure->message().substr(0, Ticket::kLongestText)) : "",
                     ticket.attempt, ticket.reason);
}

std::optional<Ticket> unpack(std::string_view text) {
  const std::vector<std::string_view> fields = split(text, " ");
  if (fields.size() < kFields || fields[0] != kVersion) return std::nullopt;
  const auto number = [&](size_t index) { return client::integerOf(fields[index]); };
  Ticket ticket{.kind = static_cast<Ticket::Kind>(number(1)),
                .reason = std::string(fields[14].begin(), text.end()),
                .cluster = std::string(fields[2]),
                .path = urlDecode(fields[3]),
                .attempt = static_cast<int>(number(13)),
                .clusterDialect = static_cast<client::Dialect>(number(4)),
                .effect = static_cast<client::Effect>(number(5)),
                .clientDialect = static_cast<client::Dialect>(number(6)),
                .parametricDatetime = number(7) != 0,
                .user = urlDecode(fields[8]),
                .principal = urlDecode(fields[9]),
                .namesUser = number(10) != 0};
  if (ticket.kind == Ticket::Kind::kFailure) {
    ticket.failure.emplace(static_cast<ErrorCode>(number(11)), urlDecode(fields[12]));
  }
  return ticket;
}

std::string readSecret(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.isOpen()) return "";
  std::string secret(kSecretLength, '\0');
  return ::read(file.number(), secret.data(), secret.size()) == std::ssize(secret) ? secret : "";
}

// Of several processes that start together, the first to link its file wins.
void offerSecret(const std::string& path, const std::string& secret) {
  makeFoldersFor(path);
  std::string draft = path + ".XXXXXX";
  const Descriptor file(::mkostemp(draft.data(), O_CLOEXEC));
  if (!file.isOpen()) return;
  if (::write(file.number(), secret.data(), secret.size()) == std::ssize(secret) &&
      ::fsync(file.number()) == 0) {
    std::ignore = ::link(draft.c_str(), path.c_str());
  }
  ::unlink(draft.c_str());
}

}  // namespace

std::string TicketSigner::signature(std::string_view queryId, std::string_view content) const {
  const std::string text = fmt::format("{}/{}", queryId, content);
  unsigned char digest[EVP_MAX_MD_SIZE];
  invariant(
      HMAC(EVP_sha256(), secret_.data(), static_cast<int>(secret_.size()),
           reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest, nullptr) != nullptr,
      "an address cannot be signed");
  return toDigits({reinterpret_cast<const char*>(digest), kSignatureBytes});
}

std::string TicketSigner::address(std::string_view baseUrl, const Ticket& ticket) const {
  const std::string content = toDigits(pack(ticket));
  return fmt::format("{}/v1/statement/executing/{}/{}.{}", baseUrl, urlEncode(ticket.queryId), content,
                     signature(ticket.queryId, content));
}

std::optional<Ticket> TicketSigner::read(std::string_view queryId, std::string_view text) const {
  const size_t dot = text.find('.');
  if (dot == std::string_view::npos) return std::nullopt;
  const std::string_view content = text.substr(0, dot);
  const std::string_view claimed = text.substr(dot + 1);
  const std::string expected = signature(queryId, content);
  if (claimed.size() != expected.size() ||
      CRYPTO_memcmp(claimed.data(), expected.data(), expected.size()) != 0) {
    return std::nullopt;
  }
  std::string packed(kBase64Url.decodedSize(content.size()).value_or(0), '\0');
  if (packed.empty() || !kBase64Url.decode(content, packed.data())) return std::nullopt;
  std::optional<Ticket> ticket = unpack(packed);
  if (ticket) ticket->queryId = queryId;
  return ticket;
}

std::string keptSecret(const std::string& stateFolder) {
  std::string fresh = randomToken(kSecretLength);
  if (!stateFolder.empty()) {
    const std::string path = stateFolder + "/gateway-secret";
    if (::access(path.c_str(), F_OK) != 0) offerSecret(path, fresh);
    if (std::string kept = readSecret(path); !kept.empty()) return kept;
  }
  logEvent(LogLevel::kWarn, "rubato.gateway",
           "The state folder keeps no secret, so forwarded queries will not outlive this process: set "
           "gateway.secret");
  return fresh;
}

}  // namespace rubato::gateway

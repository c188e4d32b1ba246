// Cryptographic hashes. OpenSSL is loaded at the first call, so that it adds nothing to the program's start.
// Its low-level functions need no set-up and allocate nothing, which is most of the cost of a short string.
#define OPENSSL_SUPPRESS_DEPRECATED

#include <openssl/md5.h>
#include <openssl/opensslv.h>
#include <openssl/sha.h>

#include "base/shared_library.h"
#include "function/row_function.h"

namespace rubato {
namespace {

using Text = std::string_view;

template <typename Function>
Function* cryptoFunction(Text algorithm, Text step) {
  const std::string library = fmt::format("libcrypto.so.{}", OPENSSL_SHLIB_VERSION);
  const std::string name = fmt::format("{}_{}", algorithm, step);
  return reinterpret_cast<Function*>(findInLibrary(library.c_str(), name.c_str()));
}

struct DigestKind {
  Text name;
  size_t blockSize;
  size_t resultSize;
};

constexpr DigestKind kMd5{"MD5", MD5_CBLOCK, MD5_DIGEST_LENGTH};
constexpr DigestKind kSha1{"SHA1", SHA_CBLOCK, SHA_DIGEST_LENGTH};
constexpr DigestKind kSha256{"SHA256", SHA256_CBLOCK, SHA256_DIGEST_LENGTH};
constexpr DigestKind kSha512{"SHA512", SHA512_CBLOCK, SHA512_DIGEST_LENGTH};

template <const DigestKind& kKind, typename State>
class Digest {
 public:
  static const Digest& loaded() {
    static const Digest digest;
    return digest;
  }

  static Text hash(Call& call, Text bytes) {
    return loaded().finish(loaded().start({}), bytes, call.strings().allocate(kKind.resultSize));
  }

  // RFC 2104.
  static Text hmac(Call& call, Text bytes, Text key) {
    const KeyedStates& states = call.prepared(key, absorbKey);
    char* result = call.strings().allocate(kKind.resultSize);
    return loaded().finish(states.outer, loaded().finish(states.inner, bytes, result), result);
  }

 private:
  struct KeyedStates {
    State inner;
    State outer;
  };

  static KeyedStates absorbKey(Text key) {
    char hashedKey[kKind.resultSize];
    if (key.size() > kKind.blockSize) key = loaded().finish(loaded().start({}), key, hashedKey);
    const auto startPadded = [&](char pad) {
      char block[kKind.blockSize];
      for (size_t i = 0; i < sizeof block; ++i)
        block[i] = static_cast<char>(i < key.size() ? key[i] ^ pad : pad);
      return loaded().start({block, sizeof block});
    };
    return {startPadded(0x36), startPadded(0x5C)};
  }

  State start(Text bytes) const {
    State state;
    init_(&state);
    if (!bytes.empty()) update_(&state, bytes.data(), bytes.size());
    return state;
  }

  Text finish(State state, Text bytes, char* result) const {
    update_(&state, bytes.data(), bytes.size());
    final_(reinterpret_cast<unsigned char*>(result), &state);
    return {result, kKind.resultSize};
  }

  using Init = int(State*);
  using Update = int(State*, const void*, size_t);
  using Final = int(unsigned char*, State*);

  Init* init_ = cryptoFunction<Init>(kKind.name, "Init");
  Update* update_ = cryptoFunction<Update>(kKind.name, "Update");
  Final* final_ = cryptoFunction<Final>(kKind.name, "Final");
};

template <typename Algorithm>
void registerDigest(FunctionRegistry& registry, Text name, const FunctionDoc& doc, Text hmacName,
                    const FunctionDoc& hmacDoc) {
  registry.scalar(name, doc, {{"(varbinary) -> varbinary", perRow<Algorithm::hash>}});
  registry.scalar(hmacName, hmacDoc, {{"(varbinary, varbinary) -> varbinary", perRow<Algorithm::hmac>}});
}

}  // namespace

void registerDigests(FunctionRegistry& registry) {
  registerDigest<Digest<kMd5, MD5_CTX>>(
      registry, "md5", {"The MD5 hash.", "substr(md5(X'61'), 1, 4)", "0c c1 75 b9"}, "hmac_md5",
      {"The HMAC with MD5 of bytes and a key.", "substr(hmac_md5(X'61', X'62'), 1, 4)", "5e 69 fa e2"});
  registerDigest<Digest<kSha1, SHA_CTX>>(
      registry, "sha1", {"The SHA-1 hash.", "substr(sha1(X'61'), 1, 4)", "86 f7 e4 37"}, "hmac_sha1",
      {"The HMAC with SHA-1 of bytes and a key.", "substr(hmac_sha1(X'61', X'62'), 1, 4)", "8a be 0f d6"});
  registerDigest<Digest<kSha256, SHA256_CTX>>(
      registry, "sha256", {"The SHA-256 hash.", "substr(sha256(X'61'), 1, 4)", "ca 97 81 12"}, "hmac_sha256",
      {"The HMAC with SHA-256 of bytes and a key.", "substr(hmac_sha256(X'61', X'62'), 1, 4)",
       "cb 44 8b 44"});
  registerDigest<Digest<kSha512, SHA512_CTX>>(
      registry, "sha512", {"The SHA-512 hash.", "substr(sha512(X'61'), 1, 4)", "1f 40 fc 92"}, "hmac_sha512",
      {"The HMAC with SHA-512 of bytes and a key.", "substr(hmac_sha512(X'61', X'62'), 1, 4)",
       "68 c1 68 7f"});
}

}  // namespace rubato

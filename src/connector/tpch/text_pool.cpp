#include "connector/tpch/text_pool.h"

#include <array>
#include <cstring>
#include <memory>
#include <mutex>

#include "base/buffer.h"
#include "base/error.h"
#include "connector/tpch/random.h"
#include "connector/tpch/words.h"

namespace rubato::tpch {
namespace {

constexpr int64_t kBlockBytes = 1 << 20;
constexpr int64_t kMaxSentenceBytes = 256;

// The sentence that a block starts in: the generator's state before it, and how far before the block it
// begins. Knowing these, blocks can be written in any order; writing one checks the next one's entry.
struct BlockStart {
  uint32_t state;
  uint32_t lead;
};

constexpr BlockStart kBlockStarts[] = {
#include "connector/tpch/block_starts.inc"
};
constexpr size_t kBlocks = std::size(kBlockStarts);
static_assert(kBlocks * kBlockBytes == kTextPoolBytes);

// A weighted choice of words, each stored with its trailing space at a fixed width for quick copying.
class Vocabulary {
 public:
  explicit Vocabulary(std::string_view list, std::string_view suffix = " ") {
    for (std::string& word : words(list)) {
      word += suffix;
      Entry& entry = entries_.emplace_back();
      entry.size = word.copy(entry.text, sizeof(entry.text));
    }
  }

  char* write(Random& random, char* out) const {
    const Entry& entry = entries_[random.below(entries_.size())];
    std::memcpy(out, &entry, sizeof(entry));
    return out + entry.size;
  }

 private:
  struct Entry {
    char text[31];
    uint8_t size;
  };
  std::vector<Entry> entries_;
};

class Grammar {
 public:
  // Of 11 sentences, 3 are "N V", 3 "N V P", 3 "N V N", 1 "N P V N" and 1 "N P V P".
  char* writeSentence(Random& random, char* out) const {
    const uint32_t form = random.below(11);
    out = writeNounPhrase(random, out);
    if (form >= 9) out = writeNounPhrase(random, prepositions_.write(random, out));
    out = writeVerbPhrase(random, out);
    if ((form >= 3 && form < 6) || form == 10) out = prepositions_.write(random, out);
    if (form >= 3) out = writeNounPhrase(random, out);
    return terminators_.write(random, out - 1);
  }

 private:
  // Of 90, 10 are a bare noun, 20 have an adjective, 10 have two, and 50 have an adverb and an adjective.
  char* writeNounPhrase(Random& random, char* out) const {
    const uint32_t form = random.below(90);
    if (form >= 30) out = (form < 40 ? listedAdjectives_ : adverbs_).write(random, out);
    if (form >= 10) out = adjectives_.write(random, out);
    return nouns_.write(random, out);
  }

  // Of 72, 30 are a bare verb, 1 has an auxiliary, 40 have an adverb, and 1 has both.
  char* writeVerbPhrase(Random& random, char* out) const {
    const uint32_t form = random.below(72);
    if (form == 30 || form == 71) out = auxiliaries_.write(random, out);
    out = verbs_.write(random, out);
    return form > 30 ? adverbs_.write(random, out) : out;
  }

  static constexpr std::string_view kAdjectives =
      "special*20, pending*20, unusual*20, express*20, furious, sly, careful, blithe, quick, fluffy, "
      "slow, quiet, ruthless, thin, close, dogged, daring, brave, stealthy, permanent, enticing, idle, "
      "busy, regular*50, final*40, ironic*40, even*30, bold*20, silent*10";
  Vocabulary adjectives_{kAdjectives};
  Vocabulary listedAdjectives_{kAdjectives, ", "};
  Vocabulary nouns_{
      "packages*40, requests*40, accounts*40, deposits*40, foxes*20, ideas*20, theodolites*20, pinto "
      "beans*20, instructions*20, dependencies*10, excuses*10, platelets*10, asymptotes*10, courts*5, "
      "dolphins*5, multipliers, sauternes, warthogs, frets, dinos, attainments, somas, Tiresias, "
      "patterns, forges, braids, frays, warhorses, dugouts, notornis, epitaphs, pearls, tithes, waters, "
      "orbits, gifts, sheaves, depths, sentiments, decoys, realms, pains, grouches, escapades, hockey "
      "players"};
  Vocabulary verbs_{
      "sleep*20, wake*20, are*20, cajole*20, haggle*20, nag*10, use*10, boost*10, affix*5, detect*5, "
      "integrate*5, maintain, nod, was, lose, sublate, solve, thrash, promise, engage, hinder, print, "
      "x-ray, breach, eat, grow, impress, mold, poach, serve, run, dazzle, snooze, doze, unwind, kindle, "
      "play, hang, believe, doubt"};
  Vocabulary adverbs_{
      "sometimes, always, never, furiously*50, slyly*50, carefully*50, blithely*40, quickly*30, "
      "fluffily*20, slowly, quietly, ruthlessly, thinly, closely, doggedly, daringly, bravely, "
      "stealthily, permanently, enticingly, idly, busily, regularly, finally, ironically, evenly, boldly,"
      " silently"};
  Vocabulary auxiliaries_{
      "do, may, might, shall, will, would, can, could, should, ought to, must, will have to, shall have "
      "to, could have to, should have to, must have to, need to, try to"};
  // The misspelling is part of the data.
  Vocabulary prepositions_{
      "about*50, above*50, according to*50, across*50, after*50, against*40, along*40, alongside of*30, "
      "among*30, around*20, at*10, atop, before, behind, beneath, beside, besides, between, beyond, by, "
      "despite, during, except, for, from, in place of, inside, instead of, into, near, of, on, outside, "
      "over, past, since, through, throughout, to, toward, under, until, up, upon, whithout, with, within",
      " the "};
  Vocabulary terminators_{".*50, ;, :, ?, !, --"};
};

// The block's text, with the sentence that it starts in and enough of the next block for any comment.
std::unique_ptr<char[]> writeBlock(size_t block) {
  static const Grammar grammar;
  const auto [state, lead] = kBlockStarts[block];
  auto text = std::make_unique_for_overwrite<char[]>(lead + kBlockBytes + kMaxCommentBytes +
                                                     kMaxSentenceBytes + kBufferPadding);
  const char* const end = text.get() + lead + kBlockBytes;
  Random random(state);
  BlockStart next{};
  for (char* out = text.get(); out < end + kMaxCommentBytes; out = grammar.writeSentence(random, out)) {
    if (out <= end) next = {random.state(), static_cast<uint32_t>(end - out)};
  }
  invariant(block + 1 == kBlocks ||
                (next.state == kBlockStarts[block + 1].state && next.lead == kBlockStarts[block + 1].lead),
            "a block of TPC-H text does not lead to the next");
  return text;
}

struct Block {
  std::once_flag written;
  std::unique_ptr<char[]> text;
};

}  // namespace

const char* poolText(int64_t offset) {
  static std::array<Block, kBlocks> blocks;
  const size_t index = offset / kBlockBytes;
  Block& block = blocks[index];
  std::call_once(block.written, [&] { block.text = writeBlock(index); });
  return block.text.get() + kBlockStarts[index].lead + offset % kBlockBytes;
}

}  // namespace rubato::tpch

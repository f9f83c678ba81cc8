"""Generates the texts on which the package is compared with Python's tokenizers."""

import random
from collections.abc import Iterator

PROSE = """The weaver sat down at her loom, and didn't get up until it was dark. "I'll finish it," she said; they're waiting!
We've 12 yards of linen, 3.5 of wool and 1,024 threads: that's $78.90 (or so). I'M SURE HE'D DO IT, but do not ask.
Über die Straße läuft ein größerer Bär. Où est le café? ¿Mañana? İstanbul'da ılık bir gün. ΟΔΥΣΣΕΥΣ ὁδός. Tiếng Việt.
Ткач сидит за станком. 织布的人坐在窗前。 機織りのカタカナとひらがな。 베를 짜는 사람. बुनकर क्षण भर रुका। ช่างทอผ้า النسّاج אוֹרֵג
func main() { x := y[0] + z_1; return &camelCase } // https://example.com/a?b=c#d unbelievably antidisestablishmentarianism"""

SPACES = [" "] * 12 + ["", "", "", "  ", "   ", "\n", "\n\n", "\r\n", "\t", " \n "]
SPACES += ["\u00a0", "\u3000", "\u2028", "\u0085", "\u180e"]

# What has tripped tokenizers up: marks to sort and compose, joiners, things that normalize to nothing or to many.
AWKWARD = [
    *"\x00\x01\x1c\x7f\u00ad\u200b\u200c\u200d\ufeff\ufffd\ufe0f\u061d\u2e43\u0600\u0d4e",
    *"\u0300\u0301\u0307\u0308\u0323\u0327\u0334\u0344\u0345\u034f\u0903\u093c\u094d\u0e33\u0f73\u3099\uff9e",
    *"\u1100\u1161\u11a8\uac00\uac01\u0915\u0b47\u0b3e\u212a\u212b\u017f",
    *"\ufb01\ufdfa\u2026\u2460\u00b2\u00bd\u00aa\u00a9\u2122\uff21\uff76",
    *"▁Ġ#'_-.|İßaex0",
    *["##", "'s", "'S", "'ll", "n't", "\U0001f1e9\U0001f1ea", "\U0001f469\u200d\U0001f4bb", "\U0001f44d\U0001f3fd"],
    *["<0x41>", "</w>"],
]

CODES = [code for code in range(0x110000) if not 0xD800 <= code < 0xE000]

# Most of Unicode is unassigned, so texts also draw on the parts that are in use.
BUSY_RANGES = [range(0x80), range(0x250), range(0x3400), range(0xD800), range(0xF900, 0x12000), range(0x1D000, 0x1FB00)]


def generate(count: int, added: list[str], seed: int = 1) -> Iterator[str]:
    """Yields texts with some of a tokenizer's added tokens in them. The first 100,000 have every Unicode character."""
    rng = random.Random(seed)
    words = PROSE.split()

    def assigned() -> str:
        return chr(rng.choice(rng.choice(BUSY_RANGES)))

    unused: list[int] = []
    for index in range(count):
        if index % 100_000 == 0:
            unused = rng.sample(CODES, min(len(CODES), 15 * count))
        # One text in four is left without these, so that short and plain texts occur.
        parts = [chr(unused.pop()) for _ in range(min(15, len(unused)))] if index % 4 else []
        for _ in range(rng.choice([0, 1, 2, 3, 5, 8, 13, 21])):
            match rng.randrange(12):
                case 0 | 1 | 2:
                    parts.append("".join(rng.choice(AWKWARD) for _ in range(rng.randint(1, 4))))
                case 3 | 4:
                    parts.append(assigned() + rng.choice(["", "", assigned(), rng.choice(AWKWARD)]))
                case 5:
                    parts.append(rng.choice([assigned(), *"a.-0 \n"]) * rng.choice([2, 3, 4, 5, 7, 11, 101]))
                case 6 if added:
                    parts.append(rng.choice(added))
                case _:
                    parts.append(rng.choice(words))
        rng.shuffle(parts)
        yield rng.choice(["", "", "", *SPACES[10:]]) + "".join(part + rng.choice(SPACES) for part in parts)

"""Writes tables.txt, by asking Python's tokenizers how it treats every character.

    pip install tokenizers==0.23.3 regex==2025.11.3
    python generate.py

Only the classes that end grapheme clusters come from elsewhere, since tokenizers does not show them. They are Unicode 17's,
as are those of that release of the regex module.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

import regex
import tokenizers
from tokenizers import Regex, normalizers, pre_tokenizers

CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
EVERYTHING = "".join(CHARACTERS)

CATEGORIES = "Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Co Cn"
SCRIPTS = """Arabic Armenian Bengali Bopomofo Cyrillic Devanagari Ethiopic Georgian Greek Gujarati Gurmukhi Han Hangul Hebrew
Hiragana Kannada Katakana Khmer Lao Latin Malayalam Mongolian Myanmar Oriya Sinhala Tamil Telugu Thai Tibetan"""
GRAPHEME_CLASSES = "Control Extend SpacingMark Prepend Regional_Indicator L V T"

Table = tuple[str, Iterable[str]]


def where(test: Callable[[str], bool]) -> list[str]:
    return [c for c in CHARACTERS if test(c)]


def matching(pattern: str) -> str:
    """Returns the characters that Oniguruma matches with a pattern."""
    splitter = pre_tokenizers.Split(Regex(pattern + "+"), "removed", invert=True)
    return "".join(word for word, _ in splitter.pre_tokenize_str(EVERYTHING))


def removed_by(normalizer: normalizers.Normalizer) -> list[str]:
    return where(lambda c: normalizer.normalize_str(c) == "")


def splitting(splitter: pre_tokenizers.PreTokenizer, words: int) -> list[str]:
    """Returns the characters that give so many words when they stand between two letters."""
    return where(lambda c: len(splitter.pre_tokenize_str(f"a{c}a")) == words)


def pattern_tables() -> Iterable[Table]:
    for name in CATEGORIES.split() + SCRIPTS.split():
        yield f"pattern/{name}", matching(rf"\p{{{name}}}")
    yield "pattern-word", matching(r"[\w]")


def component_tables() -> Iterable[Table]:
    yield "space", splitting(pre_tokenizers.WhitespaceSplit(), 2)
    yield "word", splitting(pre_tokenizers.Whitespace(), 1)
    yield "punctuation", splitting(pre_tokenizers.Punctuation(), 3)
    yield "number", splitting(pre_tokenizers.Digits(), 3)
    yield "mark", removed_by(normalizers.StripAccents())
    yield "control", removed_by(normalizers.BertNormalizer(True, False, False, False))
    yield "nonspacing", removed_by(normalizers.BertNormalizer(False, False, True, False))
    spacer = normalizers.BertNormalizer(False, True, False, False)
    yield "ideograph", where(lambda c: spacer.normalize_str(c) != c)

    # U+0345 has the highest combining class and U+0334 the lowest, so any other class is sorted past one of them.
    nfkd = normalizers.NFKD()
    yield "normalizable", where(lambda c: any(nfkd.normalize_str(s) != s for s in (f"\u0345{c}", f"{c}\u0334")))


def script_tables() -> Iterable[Table]:
    """Groups the characters that UnicodeScripts keeps together. It drops a lone character of no script."""
    splitter = pre_tokenizers.UnicodeScripts()
    scripts: list[list[str]] = []
    for run, _ in splitter.pre_tokenize_str("".join(where(lambda c: bool(splitter.pre_tokenize_str(c))))):
        script = next((s for s in scripts if len(splitter.pre_tokenize_str(s[0] + run[0])) == 1), None)
        if script is None:
            scripts.append(list(run))
        else:
            script.extend(run)
    for script in scripts:
        yield f"script/{ord(script[0]):X}", script


def grapheme_tables() -> Iterable[Table]:
    properties = {name: f"GCB={name}" for name in GRAPHEME_CLASSES.split()}
    properties |= {"Pictographic": "Extended_Pictographic", "Consonant": "InCB=Consonant", "Linker": "InCB=Linker"}
    for name, value in properties.items():
        yield f"grapheme/{name}", regex.findall(rf"\p{{{value}}}", EVERYTHING)


def lowercase_tables() -> Iterable[Table]:
    """Groups the characters by the distance to their lower case, where that is one character."""
    lowercase = normalizers.Lowercase()
    groups: dict[int, list[str]] = {}
    for c in CHARACTERS:
        lower = lowercase.normalize_str(c)
        if lower != c and len(lower) == 1:
            groups.setdefault(ord(lower) - ord(c), []).append(c)
    for distance, group in sorted(groups.items()):
        yield f"lowercase/{distance}", group


def ranges(characters: Iterable[str]) -> str:
    runs: list[list[int]] = []
    for code in map(ord, characters):
        if runs and runs[-1][1] == code - 1:
            runs[-1][1] = code
        else:
            runs.append([code, code])
    return " ".join(f"{first:X}" if first == last else f"{first:X}-{last:X}" for first, last in runs)


def main() -> None:
    lines = [f"# Written by generate.py from tokenizers {tokenizers.__version__}. Do not edit."]
    for tables in (pattern_tables, component_tables, script_tables, grapheme_tables, lowercase_tables):
        lines += [f"{name} {ranges(characters)}" for name, characters in tables()]
    Path(__file__).with_name("tables.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()

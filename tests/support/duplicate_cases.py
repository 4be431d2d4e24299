"""Small corpora, each with the keeper that every interface must give each of its texts."""

import random
import unicodedata


def script_case(first, last):
    """600 characters with no spaces, a copy with two changed, one with other line breaks, and a stranger."""
    chance = random.Random(first)
    text, other = ([chr(chance.randint(first, last)) for _ in range(600)] for _ in range(2))
    changed = [*text[:200], other[0], *text[201:400], other[1], *text[401:]]

    def wrapped(characters, width):
        return "\n".join("".join(characters[start : start + width]) for start in range(0, 600, width))

    return [wrapped(text, 40), wrapped(changed, 40), wrapped(text, 37), wrapped(other, 40)], [0, 0, 0, 3]


def retyped(text, retype):
    assert retype(text) != text
    return [text, retype(text)], [0, 0]


def nfd(text):
    return unicodedata.normalize("NFD", text)


def windows_case():
    """Windows four apart have 0.81, and five apart 0.77."""
    words = [f"w{number}" for number in range(500)]
    return [" ".join(words[5 * i : 5 * i + 200]) for i in range(60)], [i - i % 5 for i in range(60)]


CASES = {
    "numbers whose 32-bit hashes collide": (["order 4686", "order 254192"], [0, 1]),
    "short texts that differ in a symbol": (["C++ tutorial", "C# tutorial", "c++  TUTORIAL\n"], [0, 1, 0]),
    "symbols alone": (["?!", ":-)", "\uff1f\uff01", "👍", "👎", "👍"], [0, 1, 0, 3, 4, 3]),
    "blank texts": (["", "", " \n", " \n", None, None], [0, 1, 2, 3, 4, 5]),
    "one shingle, and two": (["a a a a a", "a a a a a a", "a, a a a a", "a, a a a a a"], [0, 1, 2, 1]),
    "windows": windows_case(),
    "Chinese": script_case(0x4E00, 0x5DFF),
    "Thai": script_case(0x0E01, 0x0E2E),
    "Japanese": script_case(0x3041, 0x3096),
    "Korean in NFD": retyped("오늘 아침 에 나는 친구 와 함께 도서관 에서 책 을 읽었다", nfd),
    "French in NFD": retyped("l'été dernier, les élèves sont allés à la forêt près du château", nfd),
    "Russian in capitals": retyped("вчера мы долго гуляли по старому городу и пили чай", str.upper),
    "German in capitals": retyped("die große Straße führt über den Fluß bis zur Brücke", str.upper),
    "curly quotes": retyped(
        'she said "it\'s late" and he said "I don\'t mind" to them',
        lambda text: text.replace(' "', " \u201c").replace('"', "\u201d").replace("'", "\u2019"),
    ),
}

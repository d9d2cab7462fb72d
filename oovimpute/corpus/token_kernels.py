"""Find the tokens of a text. docs/text.md states the rules.

Most words are a run of letters before a space, which costs one look-up for each character. The rules run only at marks.
The text must start and end in two line breaks, which saves every bounds check.
"""

from typing import Any

import numpy as np

from oovimpute.core.jit import helper, kernel, subroutine

SPACE, OTHER, LETTER, DIGIT, MARK, JOINER, DISGUISE, INVISIBLE, UNSPACED, EMOJI, EMOJI_PART, FLAG = range(12)
ZERO_WIDTH_JOINER = 0x200D
NEWLINE, BANG, QUOTE, HASH, DOLLAR, AND, APOSTROPHE, OPEN, CLOSE, STAR, PLUS = b"\n!\"#$&'()*+"
COMMA, DASH, DOT, SLASH, COLON, SEMICOLON, LESS, EQUALS, GREATER, AT = b",-./:;<=>@"
LEFT_BRACKET, RIGHT_BRACKET, CARET, UNDERSCORE, THREE, BRACE, BACKSLASH = b"[]^_3{\\"
_LONGEST_NAME = 256  # Of a host, a file or a placeholder. It bounds how far a rule looks ahead.


def _words(text: str) -> np.ndarray:
    return np.array([int.from_bytes(word.encode()) for word in text.split()])


def _marks(text: str) -> np.ndarray:
    return np.isin(np.arange(128), list(text.encode()))


# What ends the names of hosts and files. Words such as "it" and "me" are left out: they follow a full stop more often.
_ENDINGS = _words(
    "com org net edu gov mil io info biz tv uk de fr ru cn jp nl pl ca au nz eu ch js ts py rb php html htm css xml "
    "json yaml yml txt csv pdf doc docx xls xlsx jpg jpeg png gif svg mp3 mp4 zip gz tar exe dll jar java cpp sh conf "
    "cfg ini aspx jsp tex sty sql"
)
_PLACEHOLDERS = _words("unk pad cls sep mask url user link name email number")
_WEB, _DOCTOR = _words("www ph")
_VOWELS, _MOUTHS, _CLOSES_LINK = _marks("aeiouAEIOU"), _marks(")(DdPpOo/\\|*3Ss]["), _marks('<>"|[]{}\\`')
_EYES, _OPENS_WORD = _marks(":;=<>^-"), _marks("@#.<[$*")
_AFTER_LINK, _AFTER_VARIABLE = _marks(".,;:!?'*"), _marks("$_^{(\\=[-+/<>;)")


@helper
def _among(marks: np.ndarray, code: int) -> bool:
    return code < 128 and marks[code]


@helper
def _is_word(kind: int) -> bool:
    return LETTER <= kind <= MARK


@helper
def _run_end(kinds: np.ndarray, at: int) -> int:
    while LETTER <= kinds[at] <= MARK:
        at += 1
    return at


@helper
def _repeat_end(codes: np.ndarray, at: int) -> int:
    end = at + 1
    while codes[end] == codes[at]:
        end += 1
    return end


@helper
def _packed(codes: np.ndarray, start: int, end: int) -> int:
    """Return a short ASCII word, in lower case, as one number."""
    value = 0
    for at in range(start, min(end, start + 7)):
        value = value * 256 + (codes[at] | 32 if codes[at] < 128 else 255)
    return value


@subroutine
def _is_listed(words: np.ndarray, codes: np.ndarray, start: int, end: int) -> bool:
    value, found = _packed(codes, start, end), False
    for word in words:
        found |= word == value
    return found


@subroutine
def _link_end(codes: np.ndarray, kinds: np.ndarray, at: int) -> int:
    depth = 0
    while SPACE < kinds[at] < INVISIBLE and not _among(_CLOSES_LINK, codes[at]):
        depth += (codes[at] == OPEN) - (codes[at] == CLOSE)
        if depth < 0 or (codes[at] > 127 and not _is_word(kinds[at])):
            break
        at += 1
    while _among(_AFTER_LINK, codes[at - 1]):
        at -= 1
    return at


@subroutine
def _dotted_end(codes: np.ndarray, kinds: np.ndarray, start: int, at: int) -> int:
    """From the dot at `at`, return the end of a link, a host, a file's name or an abbreviation; else `at`."""
    if _packed(codes, start, at) == _WEB:
        return _link_end(codes, kinds, at)
    end = found = letters = at
    is_short = kinds[at - 1] == LETTER and (at - start == 1 or _packed(codes, start, at) == _DOCTOR)
    while (codes[end] == DOT or codes[end] == DASH) and _is_word(kinds[end + 1]) and end - at < _LONGEST_NAME:
        part, end = end + 1, _run_end(kinds, end + 1)
        is_short &= codes[part - 1] == DOT and end - part == 1 and kinds[part] == LETTER
        letters = end if is_short else letters
        if codes[part - 1] == DOT:
            is_ending = _is_listed(_ENDINGS, codes, part, end)
            is_code = end - part == 2 and kinds[part] == LETTER and codes[end] == SLASH and _is_word(kinds[end + 1])
            if codes[end] == SLASH and (is_ending or is_code):
                return _link_end(codes, kinds, end)
            found = end if is_ending and codes[end] != OPEN else found
    return max(found, letters + (letters > at and codes[letters] == DOT and not _is_word(kinds[letters + 1])))


@subroutine
def _disguise_end(codes: np.ndarray, kinds: np.ndarray, start: int, at: int, in_bold: bool) -> int:
    """From the marks at `at`, return where they end if they stand for letters or end a name; else `at`."""
    end, same, code = at, _repeat_end(codes, at), codes[at]
    while kinds[end] == DISGUISE:
        end += 1
    if _is_word(kinds[end]):
        is_short = min(at - start, _run_end(kinds, end) - end) <= 2
        between_letters = kinds[at - 1] != DIGIT and kinds[end] != DIGIT
        if same < end:  # Mixed, as in f#$%ing; but "no!*cries*" is two words.
            joins = between_letters and code != BANG and code != DOLLAR
        elif code == BANG:  # It stands for an i, so it follows a consonant, and keeps the case.
            keeps_case = (codes[at - 1] ^ codes[end]) & 32 == 0
            joins = between_letters and end - at == 1 and is_short and keeps_case and not _among(_VOWELS, codes[at - 1])
        elif code == AND:
            joins = between_letters and end - at == 1 and is_short and _run_end(kinds, end) - start <= 6
        else:
            joins = code == AT or (between_letters and (code == STAR or is_short or end - at > 1))
        return end if joins else at
    size, count = at - start, same - at
    if code == STAR and not in_bold and kinds[at - 1] == LETTER and count >= 2 and (size <= count + 1 or count > 3):
        return same
    if code == DOLLAR and count >= 2 and _among(_VOWELS, codes[at - 1]) and kinds[start - 1] == SPACE:
        return same
    return same if code == HASH and size == count == 1 and kinds[start] == LETTER else at


@subroutine
def _word_end(codes: np.ndarray, kinds: np.ndarray, start: int, in_bold: bool) -> int:
    at = start
    while True:
        at = end = _run_end(kinds, at)
        kind, code = kinds[at], codes[at]
        if kind == SPACE:
            return at
        if kind == JOINER or kind == INVISIBLE:
            end = at + 1
            while kind == INVISIBLE == kinds[end]:
                end += 1
            end = end if _is_word(kinds[end]) else at
        elif kind == DISGUISE:
            end = _disguise_end(codes, kinds, start, at, in_bold)
        elif kinds[at - 1] == DIGIT == kinds[at + 1]:
            end += code == DOT or code == COMMA or code == SLASH or code == COLON
        elif code == DOT and _is_word(kinds[at + 1]):
            end = _dotted_end(codes, kinds, start, at)
        elif code == COLON and codes[at + 1] == SLASH == codes[at + 2] and _is_word(kinds[at + 3]):
            return _link_end(codes, kinds, at)
        elif code == SLASH:  # N/A, w/o and I/O
            end += (
                at - start == 1
                and kinds[start] == LETTER == kinds[at + 1]
                and kinds[start - 1] == SPACE == kinds[at + 2]
            )
        elif code == PLUS == codes[at + 1] and kinds[at + 2] != LETTER and codes[at + 2] != PLUS:
            is_name = codes[start] | 32 == 99 or codes[start] | 32 == 103 if at - start == 1 else kinds[at + 2] == SPACE
            end += 2 * (is_name or codes[at + 2] == COMMA or codes[at + 2] == DOT)  # C++ and g++, but not i++.
        if end == at or not (_is_word(kinds[end]) or (kinds[end] == JOINER and _is_word(kinds[end + 1]))):
            return end
        at = end


@subroutine
def _emoticon_end(codes: np.ndarray, kinds: np.ndarray, at: int) -> int:
    code, end, is_apart = codes[at], at, kinds[at - 1] == SPACE
    if code == COLON or code == SEMICOLON or (code == EQUALS and is_apart):
        mouth = at + 1 + (codes[at + 1] == DASH or codes[at + 1] == APOSTROPHE or codes[at + 1] == CARET)
        smiles = codes[mouth] == CLOSE or codes[mouth] == OPEN
        follows_text = kinds[at - 1] == LETTER or codes[at - 1] == BANG or codes[at - 1] == DOT
        if _among(_MOUTHS, codes[mouth]) and (is_apart or (smiles and follows_text)):
            end = _repeat_end(codes, mouth)
    elif code == LESS and (is_apart or kinds[at - 1] == LETTER) and codes[at + 1 + (codes[at + 1] == SLASH)] == THREE:
        end = _repeat_end(codes, at + 1 + (codes[at + 1] == SLASH))
    elif code != LESS and is_apart:  # ^^, ^_^, -_- and >.<
        eye = _repeat_end(codes, at + 1) if codes[at + 1] == UNDERSCORE or codes[at + 1] == DOT else at + 1
        if codes[eye] == (LESS if code == GREATER else code) and (eye > at + 1 or code == CARET):
            end = eye + 1
    ends_well = kinds[end] == SPACE or kinds[end] >= UNSPACED or _among(_AFTER_LINK, codes[end]) or codes[end] == QUOTE
    return end if ends_well and not (codes[end] == DOT and _is_word(kinds[end + 1])) else at


@subroutine
def _marked_end(codes: np.ndarray, kinds: np.ndarray, at: int) -> int:
    """Return the end of the token that starts with the mark at `at`, or `at` if none does."""
    code, is_apart = codes[at], kinds[at - 1] == SPACE or codes[at - 1] == OPEN or codes[at - 1] == QUOTE
    face = _emoticon_end(codes, kinds, at) if _among(_EYES, code) else at
    if face > at:
        return face
    if (_is_word(kinds[at - 1]) and not (code == LESS and codes[at + 1] == SLASH)) or codes[at - 1] == code:
        return at
    if code == AT and codes[at + 1] == DOLLAR == codes[at + 2]:
        return _run_end(kinds, _repeat_end(codes, at + 1))
    first = at + 1 + (code == LESS and codes[at + 1] == SLASH)
    first = _repeat_end(codes, at) if code == STAR else first
    if not _among(_OPENS_WORD, code) or not _is_word(kinds[first]):
        return at
    end = _run_end(kinds, first)
    if code == LESS:
        return end + 1 if codes[end] == GREATER and kinds[first] == LETTER else at
    if code == LEFT_BRACKET:
        is_listed = codes[end] == RIGHT_BRACKET and _is_listed(_PLACEHOLDERS, codes, first, end)
        return end + 1 if is_listed and codes[end + 1] != OPEN and (is_apart or codes[at - 1] == RIGHT_BRACKET) else at
    if code == HASH:
        while kinds[first] == DIGIT:
            first += 1
        starts = first < end
    elif code == DOT:
        starts = is_apart and _is_listed(_ENDINGS, codes, first, end)
    elif code == DOLLAR:  # $hit, but not a price, a formula or a variable in use.
        starts = is_apart and kinds[first] == LETTER and end - first > 2 and not _among(_AFTER_VARIABLE, codes[end])
    elif code == STAR:
        starts = is_apart and first - at > 2 and codes[first] >= 97 and codes[end] != STAR and end - first < 5
    else:
        starts = True
    return _word_end(codes, kinds, first if _is_word(kinds[first]) else at + 1, np.bool_(False)) if starts else at


@subroutine
def _symbols_end(codes: np.ndarray, kinds: np.ndarray, at: int) -> int:
    """Return the end of an emoji, or of a run of a script that has no spaces."""
    if kinds[at] == UNSPACED:
        while kinds[at] == UNSPACED or kinds[at] == MARK:
            at += 1
        return at
    at += 2 if kinds[at] == FLAG and kinds[at + 1] == FLAG else 1
    while kinds[at] == EMOJI_PART or (codes[at] == ZERO_WIDTH_JOINER and kinds[at + 1] == EMOJI):
        at += 1 + (kinds[at] != EMOJI_PART)
    return at


@kernel
def look_up(table: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """table[codes], which numpy would first widen to 64 bits."""
    found = np.empty(len(codes), table.dtype)
    for at in range(len(codes)):
        found[at] = table[np.uint32(codes[at])]
    return found


@kernel
def find_tokens(codes: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each token starts and ends."""
    starts, ends = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32)
    at: Any  # Typed as numpy's, or numba would compile each rule once more for the constant 0.
    count, at, in_bold = 0, np.int64(0), np.bool_(False)  # Stars that close Markdown's bold type disguise nothing.
    while at < len(codes):
        kind, end = kinds[at], at
        if kind == LETTER or kind == DIGIT:
            end = _run_end(kinds, at)
            if codes[at] == UNDERSCORE and _repeat_end(codes, at) == end:  # A rule or a blank, not a word.
                at = end
            elif kinds[end] != SPACE:
                end = _word_end(codes, kinds, at, in_bold)
        elif kind == SPACE:
            in_bold &= codes[at] != NEWLINE
        elif kind == UNSPACED or kind == EMOJI or kind == FLAG:
            end = _symbols_end(codes, kinds, at)
        elif codes[at] < 128:
            end = _marked_end(codes, kinds, at)
            if end == at and codes[at] == STAR == codes[at - 1]:
                in_bold = _is_word(kinds[at + 1])
        is_subscript = (
            end > at + 1 and codes[end - 1] == UNDERSCORE and (codes[end] == BRACE or codes[end] == BACKSLASH)
        )
        starts[count], ends[count] = at, end - is_subscript
        count, at = count + (end > at), max(end, at + (kind != LETTER))
    return starts[:count], ends[:count]

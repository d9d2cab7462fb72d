"""The addresses of well-known tables."""

import re
from pathlib import Path

# From the publishers' pages: the READMEs of stanfordnlp/GloVe and alexandres/lexvec, fastText's docs, gensim's source.
_GLOVE = "https://huggingface.co/stanfordnlp/glove/resolve/main"
_GLOVE_2024 = "https://nlp.stanford.edu/data/wordvecs"
_FASTTEXT = "https://dl.fbaipublicfiles.com/fasttext"
_GENSIM = "https://github.com/RaRe-Technologies/gensim-data/releases/download"
_LEXVEC = "https://www.dropbox.com/s"
# Patterns of lower-cased names. None is a file's name: a wrong working folder must not start a download of gigabytes.
_LANGUAGE = r"(?!txt|vec|bin|oov|zip|csv|tsv|gz|xz|zst)([a-z]{2,3}|simple|[a-z]{2,3}_[a-z_]+)"
ADDRESSES = {
    r"glove\.6b\.(50|100|200|300)d": rf"{_GLOVE}/glove.6B.zip#glove.6B.\1d.txt",
    r"glove\.(42|840)b\.300d": rf"{_GLOVE}/glove.\1B.300d.zip",
    r"glove\.twitter\.27b\.(25|50|100|200)d": rf"{_GLOVE}/glove.twitter.27B.zip#glove.twitter.27B.\1d.txt",
    r"glove\.2024\.(?:dolma\.300|wikigiga\.(?:50|100|200|300))d": rf"{_GLOVE_2024}/\g<0>.zip",
    r"wiki-news-300d-1m((?:-subword)?)": rf"{_FASTTEXT}/vectors-english/wiki-news-300d-1M\1.vec.zip",
    r"crawl-300d-2m": f"{_FASTTEXT}/vectors-english/crawl-300d-2M.vec.zip",
    r"crawl-300d-2m-subword": f"{_FASTTEXT}/vectors-english/crawl-300d-2M-subword.zip#crawl-300d-2M-subword.bin",
    rf"wiki\.{_LANGUAGE}": rf"{_FASTTEXT}/vectors-wiki/wiki.\1.vec",
    rf"wiki\.{_LANGUAGE}-subword": rf"{_FASTTEXT}/vectors-wiki/wiki.\1.zip#wiki.\1.bin",
    r"cc\.([a-z]{2,3})\.300": rf"{_FASTTEXT}/vectors-crawl/cc.\1.300.vec.gz",
    r"cc\.([a-z]{2,3})\.300-subword": rf"{_FASTTEXT}/vectors-crawl/cc.\1.300.bin.gz",
    r"word2vec-google-news-300": rf"{_GENSIM}/\g<0>/\g<0>.gz",
    r"lexvec\.commoncrawl\.300d": rf"{_LEXVEC}/flh1fjynqvdsj4p/\g<0>.W.pos.vectors.gz?dl=1",
    r"lexvec\.enwiki\+newscrawl\.300d": (
        f"{_LEXVEC}/kguufyc2xcdi8yk/lexvec.enwiki%2Bnewscrawl.300d.W.pos.vectors.gz?dl=1"
    ),
}
EXAMPLES = "glove.6B.50d, glove.2024.wikigiga.300d, cc.de.300, wiki.de, crawl-300d-2M and word2vec-google-news-300"


def url_of(source: str) -> str | None:
    """Return the address that `source` is or names. A file of that name comes first."""
    if re.match("(?i)https?://", source):
        return source
    for pattern, address in ADDRESSES.items():
        if (name := re.fullmatch(pattern, source.lower())) and not Path(source).is_file():
            return name.expand(address)
    return None

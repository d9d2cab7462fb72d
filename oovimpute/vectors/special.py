"""Special tokens, as Keras, torchtext and transformers spell them."""

import re

PADDING = re.compile(r"(?i)|[<\[]pad(ding)?[>\]]|<\|\w*pad\w*\|>")
SPECIAL = re.compile(
    r"(?i)[<\[](unk(nown)?|oov|cls|sep|mask|bos|eos|sos|start|end|/?s|unused\d+|extra_id_\d+)[>\]]|<\|\w+\|>"
)

"""Open a corpus where the job needs it: in memory, in a temporary file or on a cluster."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from oovimpute.corpus import Corpus, CorpusSource, read_whole
from oovimpute.corpus.numbering import Reading
from oovimpute.corpus.shards import Sharded, spilled


def opened(
    corpus: CorpusSource | None, reading: Reading, in_memory: bool, client: Any
) -> AbstractContextManager[Sharded | None]:
    if corpus is None or (isinstance(corpus, Sharded) and not isinstance(corpus, Corpus)):
        return nullcontext(corpus)
    if in_memory or isinstance(corpus, Corpus):
        return nullcontext(read_whole(corpus, reading))
    if client is not None:
        from oovimpute.corpus.cluster import OnWorkers, parts_of

        if parts := parts_of(corpus, reading, client):
            return nullcontext(OnWorkers(corpus, parts, reading, client))
    return spilled(corpus, reading)

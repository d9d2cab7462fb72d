"""The main job with no files to find: Python's own documentation, in a small model's word vectors."""

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def documentation() -> list[str]:
    from pydoc_data.topics import topics

    return list(dict.fromkeys(paragraph for topic in topics.values() for paragraph in topic.split("\n\n")))

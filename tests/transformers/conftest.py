import pytest


@pytest.fixture(scope="session")
def make_tokenizer(language):
    from extension_cases import tokenizer_maker  # It needs torch.

    return tokenizer_maker(language)

import pytest

from claimwatch.extract import Extractor


@pytest.fixture(scope="session")
def extractor():
    return Extractor()


@pytest.fixture
def texts(extractor):
    """The text of each statement of a reply."""
    return lambda reply, question=None: [statement.text for statement in extractor.extract(reply, question)]


@pytest.fixture
def claims(extractor):
    """Every claim of a reply."""
    return lambda reply, question=None: [
        claim for statement in extractor.extract(reply, question) for claim in statement.claims
    ]

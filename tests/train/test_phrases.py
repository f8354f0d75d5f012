from streamsed.caption.vocabulary import Vocabulary
from train import phrases


def test_no_word_shares_its_row_with_a_joiner():
    pieces = Vocabulary(phrases.by_sound(), [], ()).pieces
    assert len(set(pieces)) == len(pieces)


def test_the_shipped_captioner_was_trained_on_these_phrases(model):
    assert model.captioner.phrases == phrases.by_sound()

"""Tag "John hit the ball", and print what counts alone say about each tag.

The corpus was written for this example. Its tags are model-labelled: no person has checked them.
"""

from itertools import product

import probkern as pk

SUBJECTS = ["John/PROPN", "Mary/PROPN", "she/PRON", "the/DET coach/NOUN", "a/DET child/NOUN"]
VERBS = ["hit/VERB", "threw/VERB", "caught/VERB", "dropped/VERB"]
OBJECTS = [
    "the/DET ball/NOUN",
    "a/DET ball/NOUN",
    "the/DET bat/NOUN",
    "the/DET glove/NOUN",
    "it/PRON",
]
OTHERS = ["the/DET song/NOUN was/AUX a/DET hit/NOUN", "they/PRON bat/VERB first/ADV"]

lines = [" ".join(parts) for parts in product(SUBJECTS, VERBS, OBJECTS)] + OTHERS
lines.remove("John/PROPN hit/VERB the/DET ball/NOUN")
pairs = [[token.split("/") for token in line.split()] for line in lines]
sentences, tags = ([[pair[i] for pair in line] for line in pairs] for i in (0, 1))

tagger = pk.Tagger(precision=0.9).fit(sentences, tags)
words = tagger.split("John hit the ball")
result = tagger.label([words])
print(result, end="\n\n")

bounds = [tagger.tag_bounds(words, context=context) for context in ("word", "neighbours")]
print(f"{'word':6}{'tag':7}{'accepted':10}{'given the word':16}and its neighbours")
for i, (word, tag) in enumerate(zip(words, result.guesses[0], strict=True)):
    t = tagger.classes_.tolist().index(tag)
    ends = "".join(f"{b.lower[i, t]:.2f} to {b.upper[i, t]:.2f}    " for b in bounds)
    print(f"{word:6}{tag:7}{result.accepted[0][i]!s:10}{ends}")
print("All four tags, given all four words:", tagger.bounds(words, result.guesses[0]))

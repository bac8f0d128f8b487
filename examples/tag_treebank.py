"""Pre-tag a treebank from a random few of its sentences, and score the result on the rest.

Usage: python tag_treebank.py TREEBANK.conllu [SENTENCES]
"""

import os
import random
import sys

import probkern as pk


def main(path: str, n: str = "100") -> None:
    corpus = pk.read_corpus(path)
    pairs = list(zip(corpus.sentences, corpus.tags, strict=True))
    random.Random(0).shuffle(pairs)
    size = min(int(n), len(pairs) // 2)
    sentences, tags = zip(*pairs, strict=True)
    tagger = pk.Tagger(precision=0.97).fit(
        sentences[:size], tags[:size], unlabelled=sentences[size:]
    )
    result = tagger.label(sentences[size:])
    right = [
        mine == truth
        for ours, theirs in zip(result.tags, tags[size:], strict=True)
        for mine, truth in zip(ours, theirs, strict=True)
        if mine and truth
    ]
    print(result)
    if right:
        print(f"In fact {sum(right) / len(right):.1%} of the accepted tags are right.")
    print("Most worth tagging next:")
    for s in result.suggestions[:3]:
        print(" ", *sentences[size + s])


if __name__ == "__main__":
    if len(sys.argv) < 2 or not os.path.isfile(sys.argv[1]):
        sys.exit(__doc__)
    main(*sys.argv[1:3])

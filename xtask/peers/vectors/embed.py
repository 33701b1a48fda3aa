"""Embeds WordNet's definitions with all-MiniLM-L6-v2.

Usage: embed.py WORDNET_FOLDER OUTPUT_FILE

The output is rows of 384 little-endian floats of unit length, in WordNet's own order, which is by topic.
"""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSION = 384
BATCH = 64
ROWS = 101_000


def definitions(folder: Path) -> list[str]:
    """The distinct glosses, without their example sentences."""
    lines = (
        line
        for part in ("noun", "verb", "adj", "adv")
        for line in (folder / f"data.{part}").read_text().splitlines()
        if " | " in line
    )
    distinct = dict.fromkeys(line.split(" | ", 1)[1].split('; "')[0].strip() for line in lines)
    return list(distinct)[:ROWS]


def main(folder: Path, output: Path) -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)

    tokens = [tokenizer.encode(text).ids for text in definitions(folder)]
    lengths = np.array([len(ids) for ids in tokens])
    vectors = np.zeros((len(tokens), DIMENSION), dtype="<f4")
    # Texts of one length go together, so that no time is spent on padding.
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        for start in range(0, len(rows), BATCH):
            batch = rows[start : start + BATCH]
            ids = np.array([tokens[row] for row in batch], dtype=np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors[batch] = model.run(None, inputs)[0].mean(axis=1)
        print(f"embedded {lengths[lengths <= length].sum() / lengths.sum():.0%} of the text", file=sys.stderr)

    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    partial = output.with_suffix(".partial")
    vectors.tofile(partial)
    partial.rename(output)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))

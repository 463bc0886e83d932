"""What can be imported. No set is bundled."""

from typing import NamedTuple


class Format(NamedTuple):
    source: str
    licence: str


FORMATS = {
    "yaml": Format("your own files; `fixmill new` writes an example", "yours"),
    "swebench": Format(
        "huggingface.co/datasets/SWE-bench/SWE-bench_Verified, and others of that shape",
        "MIT; each repository's code has its own",
    ),
    "humaneval": Format("github.com/openai/human-eval, data/HumanEval.jsonl.gz", "MIT"),
    "mbpp": Format("github.com/google-research/google-research, mbpp/mbpp.jsonl", "CC BY 4.0"),
}

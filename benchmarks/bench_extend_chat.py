"""Add words to a chat model, and ask it "What is X?" before and after. It prints every answer.

python benchmarks/bench_extend_chat.py train.csv --column question_body --column answer

An answer is right if it holds a key word, other than in the word itself. A language model wrote that list.
"""

import argparse
import html
import re
from copy import deepcopy
from time import perf_counter
from typing import Any

import transformers
from measure import add_corpus_options, print_table, read_texts

from oovimpute.transformers import extend

KEY_WORDS = {
    "nginx": "web server|proxy",
    "jQuery": "javascript",
    "PostgreSQL": "database",
    "Kubernetes": "container",
    "Ubuntu": "linux|operating system",
    "Drupal": "content management",
    "Magento": "commerce",
    "LaTeX": "typeset|document",
    "Xcode": "development environment|IDE|apple",
    "Redis": "in-memory|database|key-value|data store",
    "Hadoop": "big data|distributed|large data",
    "Debian": "linux|operating system",
    "Joomla": "content management",
    "Haskell": "functional|programming language",
    "Photoshop": "image|graphic|photo edit",
    "Lightroom": "image|photo",
    "Tomcat": "java|web server|servlet",
    "Maven": "build|java",
    "Emacs": "editor",
    "AngularJS": "javascript|framework",
    "SharePoint": "collaborat|microsoft",
    "Mathematica": "software|comput",
    "Inkscape": "vector|graphic",
    "Dropbox": "cloud|file",
    "Thunderbird": "mail",
    "VirtualBox": "virtuali[sz]ation|virtual machine",
    "PowerShell": "command|script",
    "SQLite": "database",
    "MongoDB": "database",
    "Minecraft": "game",
    "Skyrim": "game",
    "Talmud": "jewish|juda",
    "Shabbat": "jewish|juda|sabbath",
    "Hogwarts": "school|wizard",
    "Voldemort": "harry potter|wizard|dark lord",
    "Schengen": "europe|border|visa",
    "sourdough": "bread",
    "derailleur": "bicycle|bike|gear",
    "MOSFET": "transistor|semiconductor",
    "eigenvalue": "matrix|linear|scalar",
    "Tolkien": "author|writer|fantasy",
    "OAuth": "authori|authentic",
    "Selenium": "test|brows|element|mineral",
    "Gradle": "build",
    "iptables": "firewall|packet|traffic",
    "rsync": "file|copy",
    "Unity3D": "game",
    "Matplotlib": "plot|visuali",
    "Wireshark": "network|packet",
    "Heroku": "cloud|platform",
}


def ask(model: Any, tokenizer: Any, words: list[str]) -> list[str]:
    chats = [[{"role": "user", "content": f"What is {word}?"}] for word in words]
    options = {"add_generation_prompt": True, "padding": True, "return_tensors": "pt", "return_dict": True}
    inputs = tokenizer.apply_chat_template(chats, **options)
    written = model.generate(**inputs, max_new_tokens=48, do_sample=False)[:, inputs["input_ids"].shape[1] :]
    return tokenizer.batch_decode(written, skip_special_tokens=True)


def is_right(word: str, answer: str) -> bool:
    return bool(re.search(rf"\b(?:{KEY_WORDS[word]})", re.sub(word, "", answer, flags=re.IGNORECASE), re.IGNORECASE))


def main(arguments: argparse.Namespace) -> None:
    original = transformers.AutoModelForCausalLM.from_pretrained(arguments.model)
    old = transformers.AutoTokenizer.from_pretrained(arguments.model, padding_side="left")
    texts = list(map(html.unescape, read_texts(arguments.corpus, arguments.column)))
    words = [word for word in KEY_WORDS if len(old.tokenize(f" {word}")) > 1]
    before = zip(words, ask(original, old, words), strict=True)
    answers = {"unchanged": {word: answer for word, answer in before if is_right(word, answer)}}
    words, seconds = list(answers["unchanged"]), {"unchanged": 0.0}
    for refine in (0, 1):
        model, tokenizer, start = deepcopy(original), deepcopy(old), perf_counter()
        print(extend(model, tokenizer, texts, words, refine=refine))
        seconds[name := f"refine={refine}"] = perf_counter() - start
        answers[name] = dict(zip(words, ask(model, tokenizer, words), strict=True))
    for word, answer in answers["refine=1"].items():
        print("right" if is_right(word, answer) else "WRONG", word, repr(answer))
    rows = [
        [
            name,
            f"{sum(is_right(*pair) for pair in own.items())} of {len(words)}",
            f"{sum(answer.lower().count(word.lower()) for word, answer in own.items())}",
            f"{seconds[name] / len(words):.1f}",
        ]
        for name, own in answers.items()
    ]
    print_table([arguments.model, "right", "uses of the word", "seconds a word"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_corpus_options(parser)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    main(parser.parse_args())

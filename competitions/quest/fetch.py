"""Fetch the extra features from the Stack Exchange API into OUT/extras.csv, where main.py finds them.

python competitions/quest/fetch.py --data DIR --out DIR

A day allows 300 requests, or 10,000 with a free key from stackapps.com in STACK_EXCHANGE_KEY.
"""

import argparse
import os
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from competitions.common.options import run, say
from competitions.quest.data import read_data
from competitions.quest.extras import TEXTS, fetch_extras
from competitions.quest.stackexchange import API, Client
from oovimpute.core.outputs import replacing


def main() -> None:
    parser, home = argparse.ArgumentParser(description=__doc__), Path(__file__).parent
    parser.add_argument("--data", type=Path, default=home / "data", metavar="DIR")
    parser.add_argument("--out", type=Path, default=home / "out", metavar="DIR")
    parser.add_argument("--api", default=API, metavar="URL")
    arguments = parser.parse_args()
    frame = read_data(arguments.data, folds=1).frame
    client = Client(arguments.out / "cache" / "stackexchange", os.environ.get("STACK_EXCHANGE_KEY"), arguments.api)
    extras = fetch_extras(frame, client)
    # A spreadsheet would run a comment that starts like a formula.
    extras[TEXTS] = extras[TEXTS].map(lambda text: re.sub(r"^(?=[-+=@])", "'", text), na_action="ignore")
    with replacing(arguments.out / "extras.csv") as draft:
        extras.to_csv(draft, index=False)
    say(f"Wrote extras.csv to {arguments.out}; {extras['upvotes'].isna().sum()} of {len(extras)} answers are gone")


if __name__ == "__main__":
    run(main)

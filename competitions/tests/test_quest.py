"""The Google QUEST solution."""

import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr

torch, pd = pytest.importorskip("torch"), pytest.importorskip("pandas")
pytest.importorskip("transformers")
pytest.importorskip("sklearn")

from competitions.common import cache, folds, training
from competitions.quest import (
    blending,
    data,
    encoders,
    finetuning,
    generated,
    postprocessing,
    reports,
    ridge,
    scores,
    truncation,
)
from oovimpute import OovImputeError

HOME = Path(__file__).parents[1] / "quest"
FAMILIES = ["bert", "roberta", "xlnet"]


def run(out, *options, script="main.py"):
    return subprocess.check_output(
        [sys.executable, HOME / script, "--profile", "smoke", "--out", out, *options], text=True
    )


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    out = tmp_path_factory.mktemp("quest")
    return out, run(out)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    return {family: encoders.Encoder.open(generated.write_tiny_model(family, folder)) for family in FAMILIES}


@pytest.fixture
def kaggle(tmp_path):
    generated.write_generated(tmp_path)
    return tmp_path


def test_all_eight_models_and_their_blend_learn(smoke):
    out, log = smoke
    assert "Fine-tuning: 16 to fit" in log  # Eight models in two folds.
    raw = dict(re.findall(r"^\| (.+?) +\| (0\.\d+)", log, re.MULTILINE))
    matrices = [*(f"{family}, 21 + 9" for family in FAMILIES), "bert, 30", "roberta, 30"]
    others = [
        *(f"{name}, generated.vec" for name in ("GRU", "Conv1D", "dense")),
        "frozen bert, ridge",
        "frozen bert, network",
    ]
    assert min(float(raw[name]) for name in matrices + others) > 0.4
    truth, held = (
        pd.read_csv(path, index_col="qa_id")[data.TARGETS] for path in (out / "generated/train.csv", out / "oof.csv")
    )
    score = np.mean([spearmanr(truth[name], held[name])[0] for name in data.TARGETS])
    assert score == pytest.approx(float(raw["blend, fitted weights"]), abs=0.005)
    assert score > 0.75


def test_the_submission_and_the_reports(smoke):
    submission, test = (
        pd.read_csv(smoke[0] / name, index_col="qa_id") for name in ("submission.csv", "generated/test.csv")
    )
    assert (list(submission.columns), list(submission.index)) == (data.TARGETS, list(test.index))
    assert ((submission >= 0) & (submission <= 1) & (submission.nunique() > 1)).all(axis=None)
    asked = test["question_body"].str.contains(generated.WORDS[0])
    assert spearmanr(asked, submission[data.TARGETS[0]])[0] > 0.7
    assert [(smoke[0] / name).read_text().count("<figure>") for name in ("exploration.html", "errors.html")] == [41, 20]


def test_a_finished_run_fits_nothing(smoke):
    before = (smoke[0] / "submission.csv").read_bytes()
    assert re.findall(r"(\d+) to fit", run(smoke[0])) == ["0"] * 5
    assert (smoke[0] / "submission.csv").read_bytes() == before


def test_the_comparison_and_a_trial_with_added_tokens(smoke):
    assert re.search(
        r"dense +\| all rows +\| 0\.\d+ +\| 0\.\d+ +\| [-+]0\.\d+ ±",
        run(smoke[0], "--baseline", "dense", script="compare.py"),
    )
    log = run(smoke[0], "fold", "--finetune", "bert", "--add-tokens", "3", "--as-published", script="trial.py")
    assert "3 new tokens" in log
    assert float(re.search(r"fine-tuned \w+ +\| ([\d.]+)", log)[1]) > 0.4


def test_the_comparison_of_added_tokens_on_one_seed(smoke):
    log = run(smoke[0], "--finetune", "bert", "--add-tokens", "3", "--seeds", "1", script="compare.py")
    assert "added tokens: 4 to fit, 4 already done" in log  # The main run had the fits without them.
    without, gain, interval = map(float, re.search(r"all rows +\| (\S+) +\| \S+ +\| (\S+) ± (\S+)", log).groups())
    assert without == float(re.search(r"\| bert, 21 \+ 9 +\| (\S+)", smoke[1])[1])
    assert (gain != 0, 0 < interval < 0.1) == (True, True)


@pytest.mark.parametrize("family", FAMILIES)
def test_only_the_top_layers_learn(tiny, family):
    encoded = encoders.encode(tiny[family].tokenizer(), [["bal", "ban bar"], ["dal", "dan dar"]], 20)
    tuning, targets = finetuning.Tuning(tiny[family], "all", training.Schedule(1, 2, 0.1), layers=1), np.eye(2)
    network = finetuning.Tuned(tuning, 1, targets)
    step = training.Stepper(network, finetuning.adam(network, tuning))
    step(finetuning.inputs_of(encoded | {"features": np.zeros((2, 1))}), targets)
    before, model = tiny[family].model().state_dict(), network.encoder.model
    changed = [name for name, own in model.state_dict().items() if "layer." in name and not own.equal(before[name])]
    assert {re.search(r"layer\.(\d+)", name)[1] for name in changed} == {str(model.config.num_hidden_layers - 1)}
    assert model.get_input_embeddings().weight.equal(tiny[family].model().get_input_embeddings().weight)


def test_users_text_stays_text(kaggle):
    attack = '<script>alert(1)</script>"><img src=x>'
    read = data.read_data(kaggle, 2)
    read.frame[[*data.TEXTS, "host", "category"]] = attack
    for page in (reports.exploration(read), reports.error_analysis(read, read.labels[::-1])):
        parser, tags, texts = HTMLParser(), [], []
        parser.handle_starttag, parser.handle_data = lambda name, _: tags.append(name), texts.append  # noqa: B023
        parser.feed(page)
        assert (attack in texts, {"script", "img"} & set(tags)) == (True, set())


def test_no_question_spans_two_folds(kaggle):
    frame = pd.read_csv(kaggle / "train.csv")
    frame.loc[2, "question_body"] = frame.loc[1, "question_body"].upper() + " \n"
    frame.to_csv(kaggle / "train.csv", index=False)
    read = data.read_data(kaggle, 5)
    own = folds.grouped_folds(read.questions[: len(frame)], read.labels, 5)
    assert frame.assign(fold=own).groupby("url")["fold"].nunique().eq(1).all()
    assert (frame["url"].duplicated().sum(), np.bincount(own).min() > 55) == (110, True)


def test_truncation_keeps_heads_and_tails():
    assert truncation.head_and_tail(range(10), 5) == [0, 1, 2, 8, 9]
    assert [truncation.head_and_tail(range(3), room) for room in (0, 1, 3, 9)] == [[], [0], [0, 1, 2], [0, 1, 2]]
    assert truncation.share_out([range(2), range(100, 200), range(200, 230)], 10) == [
        [0, 1],
        [100, 101, 198, 199],
        [200, 201, 228, 229],
    ]


@pytest.mark.parametrize(
    ("family", "expected", "types", "summary"),
    [
        ("bert", "[CLS] bal ban bel [SEP] dal dan del [SEP]", "000001111", 0),
        ("roberta", "<s> Ġbal Ġban Ġbel </s> </s> Ġdal Ġdan Ġdel </s>", "0000000000", 0),
        ("xlnet", "▁bal ▁ban ▁bel <sep> ▁dal ▁dan ▁del <sep> <cls>", "000011112", 8),
    ],
)
def test_each_family_gets_its_own_special_tokens(tiny, family, expected, types, summary):
    tokenizer = tiny[family].tokenizer()
    texts = [["bal", "bal"], ["ban bar bas bel", "ban"], ["dal dan dar das del", tokenizer.sep_token]]
    found = encoders.encode(tokenizer, texts, len(expected.split()))
    assert " ".join(tokenizer.convert_ids_to_tokens(found["tokens"][0] - 1)) == expected
    assert ("".join(map(str, found["types"][0])), found["summary"][0]) == (types, summary)
    assert found["tokens"][1, found["summary"][1]] - 1 == tokenizer.cls_token_id
    assert tokenizer.sep_token_id + 1 not in found["tokens"][1][found["owners"][1] > 0]  # Though it was typed.
    whole = encoders.encode(tokenizer, [["bal"], ["dal dan"]], 20)["tokens"][0]
    assert list(whole[whole > 0] - 1) == tokenizer("bal", "dal dan")["input_ids"]


@pytest.mark.parametrize("family", FAMILIES)
def test_padding_changes_nothing(tiny, family):
    encoded = encoders.encode(tiny[family].tokenizer(), [["bal", "ban bar bas bel"], ["dal", "dan dar"]], 20)
    tuning = finetuning.Tuning(tiny[family], "all", training.Schedule(1, 2, 0.1))
    network, inputs = (
        finetuning.Tuned(tuning, 1, np.full((2, 3), 0.5)),
        finetuning.inputs_of(encoded | {"features": np.zeros((2, 1))}),
    )
    together = training.predict(network, inputs)
    np.testing.assert_allclose(together, training.predict(network, inputs, batch=1), atol=1e-5)
    assert np.abs(together[0] - together[1]).max() > 1e-3


@pytest.mark.parametrize("model", ["fine-tuned", "ridge"])
def test_a_fold_starts_afresh_and_never_sees_its_own_labels(tiny, kaggle, model):
    read = data.read_data(kaggle, 3)
    own = folds.grouped_folds(read.questions[: len(read.labels)], read.labels, 3)
    cache.save_arrays(kaggle / "tokens.npz", finetuning.encode_part(tiny["bert"], read.frame, "question", 20))

    def fit(labels, fold=0):
        rows = {
            "labels": labels,
            "folds": own,
            "questions": read.questions,
            "features": np.zeros((len(read.frame), 1), np.float32),
        }
        cache.save_arrays(kaggle / "rows.npz", rows)
        if model == "ridge":
            return ridge.fit_ridge(
                kaggle / "rows.npz", None, [list(read.frame[name]) for name in data.TEXTS], "question"
            )["held"][own == fold]
        tuning = finetuning.Tuning(tiny["bert"], "question", training.Schedule(1, 64, 0.01))
        return finetuning.finetune(tuning, kaggle / "rows.npz", kaggle / "tokens.npz", fold, 0, "cpu")["held"]

    first, flipped = (
        fit(read.labels),
        [np.where((own == fold)[:, None], 1 - read.labels, read.labels) for fold in (0, 1)],
    )
    assert not np.array_equal(fit(flipped[1]), first)
    fit(read.labels, fold=1)
    np.testing.assert_array_equal(fit(flipped[0]), first)


def test_binning_as_published():
    labels = np.array([[0, 0.2], [0.2, 1]])  # So there are 30 edges to 0.2, and 30 more to 1.
    predictions = np.array([[0.0, 0.501], [0.101, 0.502], [0.21, 0.503], [1.0, 0.504]])
    expected = [0.2 / 30, 16 * 0.2 / 30, 0.2 + 0.8 / 30, 1]
    np.testing.assert_allclose(
        postprocessing.binned(predictions, labels), np.column_stack([expected, predictions[:, 1]])
    )


def test_matching_gives_the_labels_distribution_and_no_constant_column():
    labels = np.column_stack([np.repeat([0, 0.5, 1], [50, 25, 25]), np.eye(100)[0]])
    predictions = np.array([[0.3, 0.1], [0.9, 0.2], [0.1, 0.3], [0.4, 0.4]])
    assert postprocessing.matched(predictions, labels).T.tolist() == [[0, 1, 0, 0.5], [0.1, 0.2, 0.3, 0.4]]
    assert all(np.ptp(way(predictions, labels), axis=0).all() for way in postprocessing.WAYS)


def test_what_is_fitted_on_predictions_never_sees_the_labels_that_score_it():
    random, own = np.random.default_rng(0), np.arange(600) % 3
    labels = (random.random((600, 30)) < 0.1).astype(float)
    members = [
        folds.Prediction(labels + noise * random.standard_normal(labels.shape), np.zeros((3, 2, 30)))
        for noise in (0.3, 3)
    ]
    flipped = np.where((own == 0)[:, None], 1 - labels, labels)
    (blended, weights), (other, _) = (blending.blend(members, truth, own) for truth in (labels, flipped))
    assert ((blended.held == other.held).all(axis=1) == (own == 0)).all()
    assert weights[0].min() > 0.75
    treated, other = (postprocessing.chosen_in_folds(blended.held, truth, own) for truth in (labels, flipped))
    assert ((treated == other).all(axis=1) == (own == 0)).all()
    assert scores.mean_spearman(labels, treated) > scores.mean_spearman(labels, blended.held) + 0.2


def test_the_model_that_ranks_best_gets_the_weight_whatever_its_scale():
    random, own = np.random.default_rng(0), np.arange(1500) % 3
    truth = random.standard_normal((1500, 30))
    labels, linear = (truth > 1.6).astype(float), truth + 0.3 * random.standard_normal(truth.shape)
    curved = 1 / (1 + np.exp(6 - 3 * (linear + 0.4 * random.standard_normal(truth.shape))))
    members = [folds.Prediction(held, np.stack([held[:50]] * 3)) for held in (linear / 99, curved)]
    blended, weights = blending.blend(members, labels, own)
    assert weights[0].min() > 0.7
    assert scores.mean_spearman(linear[:50], blended.test) > 0.97


def test_a_few_rows_dont_choose_their_columns_post_processing():
    """The first column's three rows are ranked in the middle, which alone would speak for tying nothing."""
    random = np.random.default_rng(0)
    truth = random.standard_normal((2000, 30))
    labels, held = (truth > 1.5).astype(float), scores.quantiles(truth + 0.1 * random.standard_normal(truth.shape))
    labels[:, 0] = np.isin(np.arange(2000), np.argsort(held[:, 0])[1300:1303])
    alone = np.argmax([scores.spearman(labels, way(held, labels))[0] for way in postprocessing.WAYS])
    treated = postprocessing.choose_ways(held, labels)(held, labels)
    assert (alone, np.mean(treated[:, 0] == 0) > 0.99) == (len(postprocessing.WAYS) - 1, True)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame.drop(columns="answer_helpful"), "no columns are named 'answer_helpful'"),
        (
            lambda frame: frame.assign(answer_helpful=frame["qa_id"]),
            "answer_helpful of qa_id '2' is '2', not a number from 0 to 1",
        ),
        (lambda frame: frame.assign(answer_helpful=1), "answer_helpful is the same in every row"),
    ],
)
def test_bad_data_is_named(kaggle, spoil, message):
    spoil(pd.read_csv(kaggle / "train.csv")).to_csv(kaggle / "train.csv", index=False)
    with pytest.raises(OovImputeError, match=message):
        data.read_data(kaggle, 2)


def test_data_as_a_spreadsheet_saves_it(kaggle):
    clean, frame = data.read_data(kaggle, 2), pd.read_csv(kaggle / "train.csv")
    content = frame.rename(columns=str.title).to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    (kaggle / "train.csv").write_bytes(f"QUEST\r\n\r\n{content}\r\n".encode("utf-8-sig"))
    again = data.read_data(kaggle, 2)
    assert again.frame.equals(clean.frame)
    np.testing.assert_allclose(again.labels, clean.labels)


def test_a_trial_ends_in_a_submission_and_a_forecast(smoke):
    out, _ = smoke
    log = run(out, "--trial")
    trial, expected = (pd.read_csv(folder / "submission.csv", index_col=0) for folder in (out / "trial", out))
    assert (trial.index.equals(expected.index), list(trial), trial.stack().between(0, 1).all()) == (
        True,
        data.TARGETS,
        True,
    )
    assert re.search(r"Fine-tuning: 8 to fit.*Fine-tuning +\| 16 .*The whole run should take \d+", log, re.DOTALL)


def test_fine_tuning_learns_in_mixed_precision(tiny, monkeypatch):
    monkeypatch.setattr("competitions.common.devices.cpu_has_bfloat16", lambda: True)
    tuning, types = finetuning.Tuning(tiny["bert"], "all", training.Schedule(1, 4, 0.01)), set()
    encoded = encoders.encode(tiny["bert"].tokenizer(), [["a b", "c d e"]], 8) | {
        "features": np.zeros((2, 1), np.float32)
    }
    network = finetuning.Tuned(tuning, 1, targets := np.array([[0.0], [1.0]]))
    network.output.dense.register_forward_hook(lambda _, __, values: types.add(values.dtype))
    step = training.Stepper(network, finetuning.adam(network, tuning))
    losses = [float(step(finetuning.inputs_of(encoded), targets)) for _ in range(30)]
    assert (types, losses[-1] < 0.3 * losses[0]) == ({torch.bfloat16}, True)

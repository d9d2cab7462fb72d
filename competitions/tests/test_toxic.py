"""The Toxic Comment solution, and the code that competitions share."""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

torch, pd = pytest.importorskip("torch"), pytest.importorskip("pandas")
pytest.importorskip("lightgbm")
roc_auc_score = pytest.importorskip("sklearn.metrics").roc_auc_score

import oovimpute
from competitions.common import cache, folds, gru, training
from competitions.toxic import data, ensemble, fitting, generated, networks, profiles, scores, text
from oovimpute import OovImputeError

HOME = Path(__file__).parents[1] / "toxic"


def command(out, *options, script="main.py"):
    return [sys.executable, HOME / script, "--profile", "smoke", "--out", out, *options]


def final_score(out, labels):
    predictions, truth = pd.read_csv(out / "oof.csv"), pd.read_csv(labels)
    assert list(predictions["id"]) == list(truth["id"])
    return roc_auc_score(truth[data.LABELS], predictions[data.LABELS])


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    """A run that is killed after a few fits, and then started again."""
    out = tmp_path_factory.mktemp("smoke")
    with subprocess.Popen(command(out), stdout=subprocess.DEVNULL) as process:
        while len(list(out.glob("cache/*.npz"))) < 9 and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    return out, subprocess.check_output(command(out), text=True)


@pytest.fixture
def kaggle(tmp_path):
    generated.write_generated(tmp_path / "data")
    return tmp_path / "data"


def test_smoke_learns(smoke):
    out, log = smoke
    assert final_score(out, out / "generated" / "train.csv") > 0.98
    for model in [*networks.NETWORKS, "NB-SVM", "RNN v2 + pseudo-labels", "RNN v2 + disguises", "2a.", "2b."]:
        assert float(re.search(rf"^\| {re.escape(model)}[^|+]*[| ]+([\d.]+)", log, re.MULTILINE)[1]) > 0.95
    submission, truth = pd.read_csv(out / "submission.csv"), pd.read_csv(out / "generated" / "test_labels.csv")
    assert (list(submission.columns), list(submission["id"])) == (["id", *data.LABELS], list(truth["id"]))
    scored = truth["toxic"] >= 0
    assert roc_auc_score(truth[scored][data.LABELS], submission[scored][data.LABELS]) > 0.98


def test_a_killed_run_resumes_and_a_finished_one_fits_nothing(smoke):
    out, log = smoke
    new, old = map(int, re.search(r"The four networks: (\d+) to fit, (\d+) already done", log).groups())
    assert (new > 0, old >= 5) == (True, True)
    before = (out / "submission.csv").read_bytes()
    assert re.findall(r"(\d+) to fit", subprocess.check_output(command(out), text=True)) == ["0"] * 4
    assert (out / "submission.csv").read_bytes() == before


def test_shuffled_labels_miss_the_cache_and_score_by_chance(smoke, kaggle, tmp_path):
    shutil.copytree(smoke[0] / "cache", tmp_path / "cache")
    frame = pd.read_csv(kaggle / "train.csv")
    frame[data.LABELS] = np.random.default_rng(0).permutation(frame[data.LABELS].to_numpy())
    frame.to_csv(kaggle / "train.csv", index=False)
    options = ["--data", kaggle, "--vectors", kaggle / "generated.vec", "--seeds", "1"]
    assert re.findall(r"(\d+) already", subprocess.check_output(command(tmp_path, *options), text=True)) == ["0"] * 4
    assert final_score(tmp_path, kaggle / "train.csv") == pytest.approx(0.5, abs=0.05)


def test_the_comparison_shows_what_zeros_lose_on_disguises(smoke, tmp_path):
    cues = oovimpute.load(smoke[0] / "generated/generated.vec").words[:24]
    (tmp_path / "pairs.tsv").write_text("".join(f"{word.upper()}{word[-1] * 3}\t{word}\n" for word in cues))
    options = "--disguises", tmp_path / "pairs.tsv"
    log = subprocess.check_output(command(smoke[0], *options, script="compare.py"), text=True)
    found = {line[2:8]: [float(x) for x in re.findall(r"\| (\d\.\d+)", line)] for line in log.splitlines()}
    for zeros, noise, _, blend in (found["genera"], found["people"]):
        lost = found["as wri"][0] - zeros
        assert (lost > 0.03, noise - zeros < 0.25 * lost, blend - zeros > 0.7 * lost) == (True, True, True)


def test_peoples_disguises_replace_whole_words_and_are_tokenised_as_written():
    pairs = [("ID1OT", "idiot"), ("l o", "Lo")]
    assert text.rewritten(["Idiot, idiots! lo"], pairs) == ["ID1OT, idiots! l o"]
    ids = {"a": 1}
    assert text.rows_of_ids(["b A b c", "", "a"], ids, 3)[1].tolist() == [[2, 1, 2], [0] * 3, [1, 0, 0]]
    assert ids == {"a": 1, "b": 2, "c": 3}


def test_without_data_it_says_what_to_do_in_two_lines(tmp_path):
    result = subprocess.run([sys.executable, HOME / "main.py", "--data", tmp_path], capture_output=True, text=True)
    assert result.returncode == 1
    assert re.fullmatch(r"No .*kaggle competitions download.*\n.*--profile smoke\n", result.stderr)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame.drop(columns="threat"), "no columns are named 'threat'"),
        (lambda frame: frame.drop(columns="comment_text"), "no columns are named 'comment_text'"),
        (lambda frame: frame.assign(insult=frame["insult"].where(frame["id"] != 7)), "insult of id '7' is ''"),
        (lambda frame: frame.assign(threat=0), "threat is 1 in 0 of 800 rows"),
        (lambda frame: frame.assign(id=1), "the id '1' is repeated"),
        (lambda frame: frame[:0], "no rows"),
    ],
)
def test_bad_data_is_named(kaggle, spoil, message):
    spoil(pd.read_csv(kaggle / "train.csv")).to_csv(kaggle / "train.csv", index=False)
    with pytest.raises(OovImputeError, match=f"train.csv.*{message}"):
        data.read_data(kaggle, 2)


def test_data_as_a_spreadsheet_saves_it(kaggle):
    clean, frame = data.read_data(kaggle, 2), pd.read_csv(kaggle / "train.csv")
    frame.loc[0, "comment_text"] = "NA"
    content = frame.rename(columns=str.upper).to_csv(sep=";", index=False, lineterminator="\r\n")
    (kaggle / "train.csv").write_bytes(f"Comments, as exported\r\n\r\n{content};;;;;;;\r\n\r\n".encode("utf-8-sig"))
    pd.read_csv(kaggle / "test_labels.csv")[::-1].to_csv(kaggle / "test_labels.csv", index=False)
    again = data.read_data(kaggle, 2)
    assert again.texts == ["NA", *clean.texts[1:]]
    np.testing.assert_array_equal(
        np.vstack([again.labels, again.test_labels]), np.vstack([clean.labels, clean.test_labels])
    )


@pytest.mark.parametrize("name", networks.NETWORKS)
def test_padding_changes_nothing(name):
    torch.manual_seed(0)
    network = networks.Classifier(name, torch.randn(9, 6).index_fill(0, torch.tensor(0), 0), 0.1).eval()
    tokens = np.array([[3, 1, 4, 0, 0, 0, 0], [5, 2, 6, 5, 3, 5, 8], [7, 0, 0, 0, 0, 0, 0], [0] * 7])
    alone = np.vstack([training.predict(network, (row[None],)) for row in tokens])
    np.testing.assert_allclose(training.predict(network, (tokens,)), alone, atol=1e-5)
    assert np.abs(alone[0] - alone[1]).max() > 1e-3


def test_the_gru_equals_torchs_packed_one():
    ours, theirs = gru.BiGRU(3, 4), torch.nn.GRU(3, 4, batch_first=True, bidirectional=True)
    theirs.load_state_dict(ours.ahead.state_dict() | {f"{k}_reverse": v for k, v in ours.back.state_dict().items()})
    values, lengths, rnn = torch.randn(2, 5, 3, requires_grad=True), torch.tensor([5, 2]), torch.nn.utils.rnn
    mask = (torch.arange(5) < lengths[:, None])[..., None]
    expected = rnn.pad_packed_sequence(theirs(rnn.pack_padded_sequence(values, lengths, True))[0], True)[0]
    found, pull = ours(values, mask) * mask, torch.randn_like(expected)
    torch.testing.assert_close(found, expected)
    gradients = [
        torch.autograd.grad(y, [values, *m.parameters()], pull) for y, m in [(found, ours), (expected, theirs)]
    ]
    torch.testing.assert_close(*gradients)


def test_batches_cover_each_row_once_with_little_padding():
    random = np.random.default_rng(0)
    tokens = (np.arange(250) < random.integers(1, 250, (1000, 1))).astype(int)
    groups = training.batches(tokens, 32, random)
    assert sorted(np.concatenate(groups)) == list(range(1000))
    assert sum(training.take((tokens,), rows)[0].size for rows in groups) < 1.2 * tokens.sum()


def test_folds_share_out_rare_labels():
    labels = (np.random.default_rng(0).random((1000, 3)) < [0.3, 0.01, 0.1]).astype(np.float32)
    own = folds.stratified_folds(labels, 4)
    assert np.ptp([labels[own == fold].sum(axis=0) for fold in range(4)], axis=0).max() <= 2
    np.testing.assert_array_equal(folds.out_of_fold(own, [labels[own == fold] for fold in range(4)]), labels)


@pytest.mark.parametrize("patience", [None, 1])
def test_a_fit_never_depends_on_the_labels_that_score_it(kaggle, tmp_path, patience):
    read = data.read_data(kaggle, 3)
    encoded, own = text.encode(read.texts, 20), folds.stratified_folds(read.labels, 3)
    matrix = np.random.default_rng(0).standard_normal((len(encoded.ids) + 1, 8), np.float32)
    cache.save_arrays(tmp_path / "matrix.npz", {"matrix": matrix})
    recipe = profiles.Recipe(training.Schedule(4, 64, 0.02, patience), 0.05, 0.5)

    def fit(labels):
        cache.save_arrays(tmp_path / "rows.npz", {"tokens": encoded.tokens, "labels": labels, "folds": own})
        return fitting.fit_network(
            tmp_path / "rows.npz", fitting.Task("CNN", tmp_path / "matrix.npz", recipe, 0, 0), "cpu"
        )

    flipped = [np.where((own == fold)[:, None], 1 - read.labels, read.labels) for fold in (0, 2)]
    np.testing.assert_array_equal(fit(read.labels)["held"], fit(flipped[0])["held"])
    assert not np.array_equal(fit(read.labels)["held"], fit(flipped[1])["held"])


def test_the_stack_never_scores_a_row_that_it_fitted():
    random = np.random.default_rng(0)
    labels, own = (random.random((600, 2)) < 0.3).astype(np.float32), np.arange(600) % 3
    member = folds.Prediction(labels + random.standard_normal((600, 2)), np.zeros((3, 5, 2)))
    flipped = np.where((own == 0)[:, None], 1 - labels, labels)
    first, second = (ensemble.fit_stack([member], member, truth, own, 0)["held"] for truth in (labels, flipped))
    assert ((first == second).all(axis=1) == (own == 0)).all()


def test_keys_follow_content(tmp_path):
    (path := tmp_path / "vectors").write_text("a 1")
    shutil.copy(path, tmp_path / "copy")
    before = cache.key_of(path)
    assert before == cache.key_of(tmp_path / "copy")
    time.sleep(0.02)
    path.write_text("a 2")
    big, schedule = np.zeros(5000), training.Schedule(1, 2, 0.1)
    inputs = [
        path,
        big,
        np.eye(1, 5000, 2500)[0],
        big.reshape(2, -1),
        ["ab"],
        ["a", "b"],
        schedule,
        training.Schedule(1, 2, 0.2),
    ]
    assert len({before, *map(cache.key_of, inputs)}) == 1 + len(inputs)


def test_scores_match_scikit_learn_and_intervals_cover():
    random, covered = np.random.default_rng(0), 0
    labels = (random.random((400, 2)) < 0.3).astype(np.float32)
    tied = np.round(labels + random.standard_normal(labels.shape))
    unscored = np.vstack([labels, -np.ones((9, 2))]), np.vstack([tied, np.ones((9, 2))])
    assert scores.mean_auc(*unscored) == pytest.approx(roc_auc_score(labels, tied))
    for _ in range(100):  # Two equally good models, each with its own errors and a little noise from the seed.
        models = labels + random.standard_normal((2, 1, 400, 2)) + 0.1 * random.standard_normal((2, 3, 400, 2))
        gain, margin = scores.paired_difference(labels, *map(list, models))
        covered += abs(gain) < margin < 0.08
    assert covered >= 90


def test_a_trial_ends_in_a_submission_and_a_forecast(smoke):
    out, _ = smoke
    real, log = (out / "submission.csv").read_text(), subprocess.check_output(command(out, "--trial"), text=True)
    trial, expected = (pd.read_csv(folder / "submission.csv", index_col="id") for folder in (out / "trial", out))
    assert (trial.index.equals(expected.index), list(trial), trial.stack().between(0, 1).all()) == (
        True,
        data.LABELS,
        True,
    )
    assert "The four networks: 8 to fit" in log
    assert re.search(r"The four networks +\| 32 .*The whole run should take \d+", log, re.DOTALL)
    assert (out / "submission.csv").read_text() == real

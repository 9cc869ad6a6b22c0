import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streettrees.errors import UserError
from streettrees.photos import embeddings_file
from streettrees.photos.embeddings_file import read_embeddings, write_embeddings
from streettrees.progress import Progress

VECTORS = np.eye(4, dtype=np.float32)
reusing_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trees.npz"


@reusing_tmp_path
@given(st.permutations(range(4)), st.integers(1, 4), st.sampled_from([int, float, str]))
def test_ids_match_in_any_order_and_type(path, order, count, kind):
    write_embeddings(path, range(4), VECTORS, "dinov2")
    found = read_embeddings(path, count, [kind(key) for key in order[:count]])
    assert found.vectors.argmax(1).tolist() == order[:count]
    assert found.encoder == "dinov2"


@pytest.mark.parametrize("dtype", ["f2", ">f4", "f8", "i1"])
def test_the_authors_layout_is_in_the_layers_order(path, dtype):
    table = np.asfortranarray(np.array([[3, 4], [0, 2], [5, 0]], dtype))
    np.savez_compressed(path, img_embs=table, labels=np.array([{}] * 3))
    found = read_embeddings(path, 3)
    assert found.vectors == pytest.approx(np.array([[0.6, 0.8], [0, 1], [1, 0]]))
    assert (found.vectors.dtype, found.encoder) == (np.float32, None)


def test_trees_without_a_usable_vector_are_left_out_and_counted(path, monkeypatch):
    monkeypatch.setattr(embeddings_file, "BLOCK", 2)
    np.savez(path, ids=list("abcde"), embeddings=[[np.nan, 1], [1, 0], [0, 0], [np.inf, 1], [0, 1]])
    warnings = []
    found = read_embeddings(path, 7, [*"xabcde", None], Progress(warn=warnings.append))
    assert (found.trees.tolist(), found.vectors.tolist()) == ([2, 5], [[1, 0], [0, 1]])
    assert "2 trees whose id is not" in warnings[0]
    assert "3 trees whose vector is zero or holds NaN" in warnings[1]


def test_repeated_ids_are_fine_while_they_are_unambiguous(path):
    np.savez(path, ids=[1, 1, 2], embeddings=VECTORS[:3])
    assert read_embeddings(path, 3, [1, 1, 2]).vectors.argmax(1).tolist() == [0, 1, 2]
    np.savez(path, ids=[1, 1, 2], embeddings=VECTORS[[0, 0, 2]])
    assert read_embeddings(path, 3, [2, 1, 1]).vectors.argmax(1).tolist() == [2, 0, 0]


@pytest.mark.parametrize(
    ("arrays", "ids", "message"),
    [
        ({"img_embs": VECTORS[:3]}, None, "3 vectors and no ids, but there are 4"),
        ({"ids": range(4), "embeddings": VECTORS}, None, "Choose the ID field"),
        ({"ids": range(4), "embeddings": VECTORS}, range(3, 7), "Only 1 of 4"),
        ({"ids": range(3), "embeddings": VECTORS}, range(4), "3 ids for 4 vectors"),
        ({"ids": [0, 1, 1, 2], "embeddings": VECTORS}, range(4), "under one id, such as '1'"),
        ({"ids": np.arange(4).astype(object), "embeddings": VECTORS}, range(4), "never loaded"),
        ({"img_embs": VECTORS.astype(object)}, None, "never loaded"),
        ({"features": VECTORS}, None, "named 'embeddings'"),
        ({"img_embs": np.ones(4)}, None, "one row for each tree"),
        ({"img_embs": 0 * VECTORS}, None, "no usable vector"),
    ],
)
def test_a_file_that_does_not_fit_is_explained(path, arrays, ids, message):
    np.savez(path, **arrays)
    with pytest.raises(UserError, match=message):
        read_embeddings(path, 4, ids)


def test_a_file_past_the_limit_is_refused(path, monkeypatch):
    monkeypatch.setattr(embeddings_file, "MAX_BYTES", 100)
    np.savez(path, img_embs=VECTORS)
    with pytest.raises(UserError, match="unpacks to over"):
        read_embeddings(path, 4)


@reusing_tmp_path
@given(st.integers(0, 200), st.integers(0, 255))
def test_a_damaged_file_gives_the_right_vectors_or_a_message(path, place, byte):
    np.savez_compressed(path, img_embs=VECTORS)
    damaged = bytearray(path.read_bytes())
    damaged[place % len(damaged)] = byte
    path.write_bytes(damaged)
    try:
        found = read_embeddings(path, 4)
    except UserError:
        return
    assert (found.vectors == VECTORS).all()

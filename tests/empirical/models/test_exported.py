"""Exported files against PyTorch's own modules, and files that must not be run."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

from empirical.models import draw, examine_critic, load_model, model_kind, train_mode_note

torch = pytest.importorskip("torch")
nn, functional = torch.nn, torch.nn.functional
GRAPH, WEIGHTS = "models/model.json", "data/weights/model_weights_config.json"
# PyTorch's own exporter uses names that it has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")


class Assorted(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.utils.parametrizations.spectral_norm(nn.Linear(4, 8))
        self.second = nn.utils.parametrizations.weight_norm(nn.Linear(8, 8))
        self.norm = nn.LayerNorm(8)
        self.constant = torch.randn(8, 8)
        self.register_buffer("shift", torch.randn(8), persistent=False)

    def forward(self, z):
        x = functional.gelu(self.norm(self.second(self.first(z))), approximate="tanh")
        with torch.autocast(z.device.type, torch.bfloat16):
            x = (x @ self.constant.to(z.device)).float() + self.shift
        x = torch.cond(x.sum() > 0, lambda a: a + 1, lambda a: a - 1, (x,))
        x = x + torch.randn_like(x) + x.new_empty(z.shape[0], 1).normal_()
        left, right = x.clamp(max=torch.inf).view(z.shape[0] * 2, 4).chunk(2, dim=1)
        joined = torch.cat([left[:, [1, 0]], right * torch.arange(2, device=z.device)], 1)
        return joined.reshape(-1, 8)


def mlp():
    return nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 2))


def dcgan():
    return nn.Sequential(
        *(nn.ConvTranspose2d(4, 8, 4), nn.BatchNorm2d(8), nn.ReLU(True)),
        *(nn.Upsample(scale_factor=2), nn.ReflectionPad2d(1), nn.Conv2d(8, 4, 3)),
        *(nn.GroupNorm(2, 4), nn.LeakyReLU(0.2), nn.PixelShuffle(2), nn.Tanh()),
    )


def export(model, *shape, batch=None, **options):
    sizes = batch and ({0: batch},)
    model = model.requires_grad_(False)
    return torch.export.export(model, (torch.randn(*shape, **options),), dynamic_shapes=sizes)


def saved(program, folder):
    torch.export.save(program, folder / "g.pt2")
    return folder / "g.pt2"


@pytest.mark.parametrize(
    ("build", "shape", "dynamic"), [(mlp, [4], False), (dcgan, [4, 1, 1], True)]
)
def test_a_file_gives_the_samples_of_its_module(build, shape, dynamic, tmp_path):
    model = build().double()
    model(torch.randn(50, *shape).double())
    batch = torch.export.Dim("n", max=100) if dynamic else None
    program = export(model.eval(), 7, *shape, batch=batch, dtype=torch.float64)
    path = saved(program, tmp_path)
    assert model_kind(path) == "exported"
    for generator in (program, program.module(), load_model(path), path):
        np.testing.assert_allclose(draw(generator, 300, rng=0), draw(model, 300, rng=0), atol=1e-12)


def test_a_decomposed_program(tmp_path):
    model = dcgan().eval()
    path = saved(export(model, 7, 4, 1, 1).run_decompositions(), tmp_path)
    np.testing.assert_allclose(draw(path, 20, rng=0), draw(model, 20, rng=0), atol=1e-4)


def test_constants_blocks_and_size_arithmetic(tmp_path):
    program = export(Assorted(), 7, 4, batch=torch.export.Dim("n"))
    path = saved(program, tmp_path)
    np.testing.assert_array_equal(draw(path, 600, rng=0), draw(program, 600, rng=0))


def test_an_export_in_train_mode_runs_as_it_is_in_its_batch_size(tmp_path):
    program = export(nn.Sequential(nn.Linear(4, 2), nn.BatchNorm1d(2)), 10, 4)
    before = {name: each.clone() for name, each in program.state_dict.items()}
    for generator in (program, saved(program, tmp_path)):
        samples = draw(generator, 35, rng=0)
        assert samples.shape == (35, 2)
        np.testing.assert_allclose(samples[:30].reshape(3, 10, 2).mean(axis=1), 0, atol=1e-5)
    torch.testing.assert_close(program.state_dict, before, atol=0, rtol=0)
    with pytest.raises(ValueError, match="exported for latent_dim=4, not 5"):
        draw(program, 10, latent_dim=5)


def test_an_exported_critic_with_a_batch_of_one(tmp_path):
    critic = nn.Linear(1, 1)
    report = examine_critic(saved(export(critic, 1, 1), tmp_path), [0, 1, 2], [1, 2, 5])
    assert report.estimate == pytest.approx(-5 / 3 * critic.weight.item(), abs=1e-6)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_an_export_from_a_gpu_runs_there_or_without_one(tmp_path, monkeypatch):
    program = export(Assorted().cuda(), 7, 4, device="cuda")
    path = saved(program, tmp_path)
    np.testing.assert_array_equal(draw(path, 20, rng=0), draw(program, 20, rng=0))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert load_model(path).example.device.type == "cpu"
    assert np.isfinite(draw(path, 20)).all()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    program = export(mlp().eval(), 7, 4, batch=torch.export.Dim("n"))
    return saved(program, tmp_path_factory.mktemp("original"))


@pytest.fixture
def entries(original):
    with zipfile.ZipFile(original) as archive:
        contents = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    return {k: json.loads(v) if k.endswith(".json") else v for k, v in contents.items()}


@pytest.fixture
def marker(tmp_path):
    """A file that the code in a test's archive would create."""
    yield tmp_path / "ran"
    assert not (tmp_path / "ran").exists()


def touching(marker):
    class Touch:
        def __reduce__(self):
            return Path.touch, (marker,)

    return pickle.dumps(Touch())


def rewritten(entries, folder, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(folder / "changed.pt2", "w", compression) as archive:
        for name, content in entries.items():
            archive.writestr(
                f"g/{name}", content if type(content) is bytes else json.dumps(content)
            )
    return folder / "changed.pt2"


def nodes(entries):
    return entries[GRAPH]["graph_module"]["graph"]["nodes"]


def test_a_file_marked_for_a_gpu_opens_without_one(original, entries, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for name in (GRAPH, WEIGHTS):
        entries[name] = json.loads(json.dumps(entries[name]).replace('"cpu"', '"cuda"'))
    samples = draw(rewritten(entries, tmp_path), 10, rng=0)
    np.testing.assert_array_equal(samples, draw(original, 10, rng=0))


def test_code_in_parts_that_are_not_needed_never_runs(original, entries, marker, tmp_path):
    code = f"open({str(marker)!r}, 'w')"
    text = json.dumps(entries[GRAPH]).replace('"linear"', json.dumps(f"x = {code}; y"))
    text = text.replace("positive=True", json.dumps(f"positive={code}")[1:-1])
    assert text.count("open(") > 3
    entries[GRAPH] = json.loads(text) | {"guards_code": [code], "verifiers": [code]}
    entries["data/sample_inputs/model.pt"] = touching(marker)
    entries["data/aotinductor/model/model.so"] = b"not a library"
    samples = draw(rewritten(entries, tmp_path), 10, rng=0)
    np.testing.assert_array_equal(samples, draw(original, 10, rng=0))


@pytest.mark.parametrize("place", ["weight", "object", "legacy"])
def test_pickles_are_refused(place, entries, marker, tmp_path):
    payload = entries[WEIGHTS]["config"]["0.weight"]
    if place == "weight":
        payload["use_pickle"] = True
        entries[f"data/weights/{payload['path_name']}"] = touching(marker)
    elif place == "object":
        config = entries["data/constants/model_constants_config.json"]["config"]
        config["c"] = {"path_name": "opaque_obj_0", "use_pickle": True, "tensor_meta": None}
        entries["data/constants/opaque_obj_0"] = touching(marker)
    else:
        entries["data/weights/model.pt"] = touching(marker)
    with pytest.raises(ValueError, match=r"not opened, because .* pickled"):
        load_model(rewritten(entries, tmp_path))


@pytest.mark.parametrize(
    "target",
    [
        "torch.os.getcwd",
        "torch.load",
        "_operator.call",
        "torch.ops.aten.from_file.default",
        "torch.ops.aten.save.default",
        "torch.ops.aten.resize_.default",
        "torch.ops.aten.linear.__class__",
        "torch.ops.mine.linear.default",
        "torch.ops.higher_order.triton_kernel_wrapper_functional",
    ],
)
def test_unlisted_operators_are_refused_by_name(target, entries, tmp_path):
    nodes(entries)[-1]["target"] = target
    with pytest.raises(ValueError, match=f"calls '{target}', which is not a listed"):
        load_model(rewritten(entries, tmp_path))


def nest(entries):
    module = entries[GRAPH]["graph_module"]
    for _ in range(20):
        block = {"arg": {"as_graph": {"graph": module["graph"]}}}
        node = {"target": "torch.ops.higher_order.cond", "inputs": [block], "outputs": []}
        module["graph"] = module["graph"] | {"nodes": [node]}


def compiled_only(entries):
    del entries[GRAPH]
    entries["data/aotinductor/model/model.so"] = b"not a library"


def second_input(entries):
    specs = entries[GRAPH]["graph_module"]["signature"]["input_specs"]
    specs.append(specs[-1])


def weight_meta(entries):
    return entries[WEIGHTS]["config"]["0.weight"]["tensor_meta"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (nest, "nested more than 16 deep"),
        (compiled_only, "AOTInductor"),
        (second_input, "takes 2 inputs"),
        (lambda e: nodes(e)[-1]["inputs"][0].update(arg={"as_operator": "a"}), "not plain data"),
        (lambda e: e[GRAPH]["schema_version"].update(major=9), "not version 8"),
        (lambda e: e.update({"extra/zeros": bytes(10**7)}), "100 times its size"),
        (lambda e: weight_meta(e).update(storage_offset={"as_int": 1}), "damaged"),
        (lambda e: nodes(e).reverse(), "damaged.*never computes"),
        (lambda e: e.update({GRAPH: b"[" * 10**5}), "damaged"),
        (lambda e: e.pop(WEIGHTS), "damaged"),
    ],
)
def test_other_refusals(change, message, entries, tmp_path):
    change(entries)
    with pytest.raises(ValueError, match=message):
        load_model(rewritten(entries, tmp_path, zipfile.ZIP_DEFLATED))


def test_operators_that_need_a_guard():
    from empirical.models.exported.operators import find_operator

    with pytest.raises(OverflowError):
        find_operator("_operator.pow")(2, 2**62)
    with pytest.raises(ValueError, match="other than sizes"):
        find_operator("_operator.mul")([0], 5)
    batch_norm = find_operator("torch.ops.aten._native_batch_norm_legit_no_training.default")
    with pytest.raises(ValueError, match="do not match"):
        batch_norm(torch.ones(2, 9), None, None, torch.ones(1), torch.ones(1), 0.1, 1e-5)
    torch.ones(999)  # Freed at once, for the next tensor to inherit.
    assert not find_operator("torch.ops.aten.empty.memory_format")([999]).any()


def test_every_listed_operator_exists():
    from empirical.models.exported.operators import _ATEN

    unknown = {name for name in _ATEN if not hasattr(torch.ops.aten, name)}
    assert not {name for name in unknown if name + "_" in unknown}


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (mlp().state_dict(), "state dict.*torch.export.save"),
        ({"epoch": 3, "generator": mlp().state_dict()}, "state dict.*torch.export.save"),
        (mlp(), "whole model pickled.*torch.export.save"),
        (torch.ones(3, 2), "tensor pickled.*numpy.save"),
    ],
)
def test_torch_save_files_are_named(content, message, zipped, tmp_path):
    torch.save(content, tmp_path / "g.pt2", _use_new_zipfile_serialization=zipped)
    with pytest.raises(ValueError, match=message):
        load_model(tmp_path / "g.pt2")


def test_torchscript_is_refused_as_a_file_and_sampled_in_memory(tmp_path):
    model = mlp()
    script = torch.jit.script(model)
    script.save(str(tmp_path / "g.pt"))
    with pytest.raises(ValueError, match=r"TorchScript.*torch\.export\.save"):
        load_model(tmp_path / "g.pt")
    np.testing.assert_allclose(
        draw(script, 9, latent_dim=4, rng=0), draw(model, 9, rng=0), atol=1e-6
    )
    assert script.training


def test_a_truncated_file_and_a_needless_seed(original, tmp_path):
    (tmp_path / "cut.pt2").write_bytes(original.read_bytes()[:-200])
    with pytest.raises(ValueError, match="not an intact"):
        load_model(tmp_path / "cut.pt2")
    with pytest.raises(ValueError, match="drop the seed"):
        load_model(original, seed=1)


class Rare(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.cell = nn.Embedding(2, 3, max_norm=1), nn.RNNCell(3, 3)
        self.turn = nn.utils.parametrizations.orthogonal(nn.Linear(3, 2))

    def forward(self, z):
        x = self.cell(z, self.table((z[:, 0] > 0).long())).arcsinh().cummax(1).values
        size = torch.slogdet(torch.eye(3) + x[:, None] * x[..., None])[1]
        return (
            self.turn(x)
            + torch.atleast_2d(size + functional.cosine_similarity(x, z)).T
            + torch.ops.aten._cdist_forward(x, self.table.weight, 1.0, None)
        )


@pytest.mark.filterwarnings("ignore:No complete tensor")
def test_rarer_operators(tmp_path):
    model = Rare().eval()
    path = saved(export(model, 256, 3), tmp_path)
    np.testing.assert_allclose(draw(path, 9, rng=0), draw(model, 9, latent_dim=3, rng=0), atol=1e-5)


@pytest.mark.parametrize("by_keyword", [False, True])
def test_constant_and_keyword_arguments(tmp_path, by_keyword):
    class Scaled(nn.Module):
        def forward(self, scale, z, label=None, shift=0.0):
            return scale * z + shift

    z = torch.randn(8, 2)
    given = ((3,), {"shift": 1.5, "z": z}) if by_keyword else ((3, z, None, 1.5), {})
    program = torch.export.export(Scaled(), *given)
    expected = 3 * draw(lambda z: z, 8, latent_dim=2, rng=0) + 1.5
    for generator in (program, program.module(), saved(program, tmp_path)):
        np.testing.assert_allclose(draw(generator, 8, rng=0), expected, atol=1e-5)


@pytest.mark.parametrize("training", [True, False])
def test_an_export_in_train_mode_is_named(tmp_path, training):
    program = export(mlp().train(training), 8, 4)
    for generator in (program, program.module(), load_model(saved(program, tmp_path))):
        note = train_mode_note(generator)
        assert "batch normalisation and dropout" in note if training else note is None
    assert train_mode_note(mlp()) is None

import pytest
import torch
from safetensors.torch import load_file, save_file
from tokenizers import ByteLevelBPETokenizer
from transformers import GPT2Config, GPT2LMHeadModel, GPT2Tokenizer

from origo import ROOT, assert_agree

TEXT = ROOT / "LICENSE"
CONTEXT = 24


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    learner = ByteLevelBPETokenizer()
    learner.train([str(TEXT)], vocab_size=300, special_tokens=["<|endoftext|>"], show_progress=False)
    folder = tmp_path_factory.mktemp("tokenizer")
    learner.save_model(str(folder))
    return GPT2Tokenizer.from_pretrained(folder)


def gpt2(symbols, **config):
    """Fresh biases are zero and fresh attention is uniform, which would hide mistakes."""
    torch.manual_seed(0)
    sizes = {"vocab_size": symbols, "n_positions": CONTEXT, "n_embd": 24, "n_layer": 2, "n_head": 3}
    model = GPT2LMHeadModel(GPT2Config(**sizes | config, bos_token_id=None, eos_token_id=None))
    for parameter in model.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    return model.eval()


def imported(programs, folder, *flags):
    return programs.train(folder / "run", "gpt", "--data", TEXT, "--init", folder, "--freeze", "--steps", "1", *flags)


def assert_same_logits(model, run):
    inputs, ours = run.example(3)
    with torch.no_grad():
        assert_agree(model(torch.from_numpy(inputs)).logits.numpy(), ours)


def save_whole(model, folder):
    model.save_pretrained(folder)


def save_base_with_masks(model, folder):
    """The form of the published checkpoints."""
    model.config.save_pretrained(folder)
    masks = {f"h.{i}.attn.bias": torch.ones(1, 1, CONTEXT, CONTEXT).tril() for i in range(model.config.n_layer)}
    save_file(model.transformer.state_dict() | masks, folder / "model.safetensors")


def save_state_dict(model, folder):
    model.config.save_pretrained(folder)
    save_file({name: tensor.clone() for name, tensor in model.state_dict().items()}, folder / "model.safetensors")


def save_bfloat16(model, folder):
    model.bfloat16().save_pretrained(folder)
    model.float()


def save_shards(model, folder):
    model.save_pretrained(folder, max_shard_size="20KB")
    assert not (folder / "model.safetensors").exists()


def save_pickle(model, folder):
    model.config.save_pretrained(folder)
    torch.save(model.state_dict(), folder / "pytorch_model.bin")


SAVERS = [save_whole, save_base_with_masks, save_state_dict, save_bfloat16, save_shards, save_pickle]


@pytest.mark.parametrize("save", SAVERS)
def test_their_gpt2_gives_the_same_logits(programs, tokenizer, tmp_path, save):
    model = gpt2(len(tokenizer))
    save(model, tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert_same_logits(model, imported(programs, tmp_path))


def test_their_gpt2_continues_a_text_in_the_same_way(programs, tokenizer, tmp_path):
    model = gpt2(len(tokenizer))
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    run = imported(programs, tmp_path)
    prompt = "the café's 2"
    symbols = tokenizer(prompt, return_tensors="pt").input_ids
    theirs = tokenizer.decode(model.generate(symbols, max_new_tokens=10, do_sample=False)[0])
    ours = programs.run("origo", "sample", run.folder, "--prompt", prompt, "--count", "10", "--temperature", "0")
    # Bytes that spell no character become one replacement, or one each.
    assert ours.replace("\ufffd", "") == theirs.replace("\ufffd", "") + "\n"
    assert len(set(ours[len(prompt) :])) > 3
    assert programs.run("origo", "sample", tmp_path, "--prompt", prompt, "--count", "10", "--temperature", "0") == ours


def test_a_padded_embedding_is_kept_and_its_padding_is_not_drawn(programs, tokenizer, tmp_path):
    model = gpt2(len(tokenizer) + 20)
    model.transformer.wte.weight.data[len(tokenizer) :] *= 5
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    run = imported(programs, tmp_path)
    assert_same_logits(model, run)
    symbols = tokenizer("the", return_tensors="pt").input_ids
    assert model(symbols).logits[0, -1].argmax() >= len(tokenizer)
    padding = list(range(len(tokenizer), model.config.vocab_size))
    theirs = tokenizer.decode(model.generate(symbols, max_new_tokens=10, do_sample=False, suppress_tokens=padding)[0])
    for folder in (tmp_path, run.folder):
        ours = programs.run("origo", "sample", folder, "--prompt", "the", "--count", "10", "--temperature", "0")
        assert ours.replace("\ufffd", "") == theirs.replace("\ufffd", "") + "\n"


def test_a_new_embedding_reads_characters(programs, tmp_path):
    model = gpt2(300)
    model.save_pretrained(tmp_path)
    with pytest.raises(RuntimeError, match=r"(?s)status 2.*--replace-head.*transformer\.wte\.weight is .*300 24"):
        imported(programs, tmp_path)
    ours = load_file(imported(programs, tmp_path, "--replace-head").model)
    theirs = model.state_dict()
    assert {name for name in ours if not torch.equal(ours[name], theirs[name])} == {"transformer.wte.weight"}


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"activation_function": "relu"}, "activation_function"),
        ({"scale_attn_by_inverse_layer_idx": True}, "scale_attn_by_inverse_layer_idx"),
        ({"tie_word_embeddings": False}, "lm_head.weight"),
        ({"n_inner": 40}, "mlp.c_fc.weight"),
    ],
)
def test_a_variant_with_other_numbers_is_refused(programs, tokenizer, tmp_path, config, cause):
    gpt2(len(tokenizer), **config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    with pytest.raises(RuntimeError, match=f"(?s)status 2.*{cause}"):
        imported(programs, tmp_path)


def test_transformers_loads_ours(trained):
    run = trained("gpt")
    model = gpt2(len(run.schema.classes), n_positions=20, n_head=4)
    # The head is the embedding.
    assert model.load_state_dict(load_file(run.model), strict=False) == (["lm_head.weight"], [])
    assert_same_logits(model, run)

"""Records what `transformers` computes, for the tests to compare with.

pip install torch transformers
make.py                    rewrites the references in this folder
make.py OUT MODEL...       records other checkpoints in OUT, for IRAC_REFERENCES=OUT
"""

import json
import sys
from pathlib import Path

import torch
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    BertConfig,
    BertForPreTraining,
    BertTokenizer,
)

HERE = Path(__file__).parent
MODELS = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "cross-encoder/nli-MiniLM2-L6-H768",
    "cross-encoder/nli-deberta-v3-base",
]
RULE = "A landlord must return the deposit within thirty days. See Fr. Rev. Stat. § 47-210(a)."
# The long one reaches the distances at which DeBERTa's positions share rows.
LONG = (HERE / "long.txt").read_text(encoding="utf-8").replace("\n", " ").strip()
PAIRS = [(RULE, "The tenant's café is closed."), (LONG, "The buyer may reject the goods.")]
TOKENS_KEPT = 12


def record(name, model, tokenizer, pairs, out, classifier=None):
    cases = []
    for first, second in pairs:
        inputs = tokenizer(first, second, return_tensors="pt", return_token_type_ids=None)
        with torch.inference_mode():
            hidden = model(**inputs).last_hidden_state[0]
            logits = classifier(**inputs).logits[0].tolist() if classifier else None
        kept = torch.linspace(0, len(hidden) - 1, TOKENS_KEPT).long().tolist()
        cases.append(
            {
                "first": first,
                "second": second,
                "tokens": inputs["input_ids"][0].tolist(),
                "hidden": {at: [round(value, 4) for value in hidden[at].tolist()] for at in kept},
                "logits": logits,
            }
        )
    reference = json.dumps({"model": name, "cases": cases}, separators=(",", ":"))
    (out / f"{Path(name).name}.json").write_text(reference + "\n", encoding="utf-8")


def record_checkpoint(name, out):
    classifier = None
    if "Classification" in AutoConfig.from_pretrained(name).architectures[0]:
        classifier = AutoModelForSequenceClassification.from_pretrained(name).eval()
    model = AutoModel.from_pretrained(name).eval()
    record(name, model, AutoTokenizer.from_pretrained(name), PAIRS, out, classifier)


def save_in_legal_bert_form(model, vocabulary, folder, zipped):
    """A pickle and a vocab.txt, with the bert. prefix, gamma and beta, and pre-training heads."""
    folder.mkdir(exist_ok=True)
    tensors = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): tensor
        for name, tensor in model.state_dict().items()
    }
    torch.save(tensors, folder / "pytorch_model.bin", _use_new_zipfile_serialization=zipped)
    model.config.to_json_file(folder / "config.json")
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n", encoding="utf-8")


def record_loss_curve(folder):
    """Twenty steps of focal loss and AdamW with dropout off, from a head that is recorded too."""
    model = AutoModelForSequenceClassification.from_pretrained(folder, num_labels=2).eval()
    head = {name: tensor.flatten().tolist() for name, tensor in model.classifier.named_parameters()}
    rows = [torch.randint(5, 70, (length,)) for length in [9, 14, 6, 11, 13, 7, 10, 12]]
    labels = torch.tensor([1, 0, 0, 0, 0, 1, 0, 1])
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3, weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 10, (20 - step) / 10)
    )
    losses = []
    for step in range(20):
        batch = slice(step % 2 * 4, step % 2 * 4 + 4)
        tokens = torch.nn.utils.rnn.pad_sequence(rows[batch], batch_first=True)
        logits = model(input_ids=tokens, attention_mask=tokens > 0).logits
        p = logits.softmax(-1)[torch.arange(4), labels[batch]]
        loss = (-(0.25 + 0.5 * labels[batch]) * (1 - p) ** 0.4 * p.log()).mean()
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.2)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
    curve = {"head": head, "rows": [row.tolist() for row in rows], "labels": labels.tolist()}
    (HERE / "training").mkdir(exist_ok=True)
    (HERE / "training" / "curve.json").write_text(json.dumps(curve | {"losses": losses}) + "\n")


def record_legal_bert_forms():
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *".-()'", "the", "must"]
    vocabulary += [f"##{letter}" for letter in letters]
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        intermediate_size=64,
        num_attention_heads=2,
        num_hidden_layers=2,
        max_position_embeddings=128,
    )
    model = BertForPreTraining(config).eval()
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    for name, zipped in [("tiny-bert-zip", True), ("tiny-bert-legacy", False)]:
        save_in_legal_bert_form(model, vocabulary, HERE / name, zipped)
        record(name, model.bert, BertTokenizer.from_pretrained(HERE / name), PAIRS[:1], HERE)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        record_legal_bert_forms()
        record_loss_curve(HERE / "tiny-bert-zip")
    for checkpoint in sys.argv[2:] or MODELS:
        record_checkpoint(checkpoint, Path(sys.argv[1]) if len(sys.argv) > 1 else HERE)

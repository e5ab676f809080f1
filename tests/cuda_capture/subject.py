"""PyTorch programs with planted mistakes, for run.py. A comment marks each line that a finding must name."""

import os
import sys

import torch
from torch import nn

LENGTH, WIDTH, HEADS = 32, 64, 4


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.register_buffer("hidden", torch.ones(LENGTH, LENGTH, dtype=torch.bool).triu(1).repeat(2, HEADS, 1, 1))

    def forward(self, x):
        q, k, v = self.qkv(x).view(2, LENGTH, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        scores = (q @ k.transpose(-1, -2)).masked_fill(self.hidden, float("-inf"))  # mask
        weights = scores.softmax(-1)  # softmax
        return (weights @ v).transpose(1, 2).reshape(x.shape)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.attn = Attention()

    def forward(self, x):
        return x + self.attn(self.norm(x))


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.Sequential(Block(), Block())

    def forward(self, x):
        return self.blocks(x)


def train(each_step=lambda model, step, out: 0, steps=5):
    model = Model().cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(steps):
        out = model(torch.randn(2, LENGTH, WIDTH, device="cuda"))
        loss = out.square().mean() + each_step(model, step, out)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(loss.item().hex())


def healthy():
    """What looks like a NaN, or is one only inside an operator, raises no alarm."""
    train()
    torch.full((1 << 16,), -1, dtype=torch.int32, device="cuda").sum()
    cache = torch.empty(256, 256, device="cuda")
    for row in range(2):
        cache.index_copy_(0, torch.tensor([row], device="cuda"), torch.ones(1, 256, device="cuda"))
    zeros = torch.zeros(4, 8, device="cuda", requires_grad=True)
    zeros.norm(dim=1).sum().backward()
    q = torch.randn(1, 1, 8, 8, device="cuda")
    with nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH):
        nn.functional.scaled_dot_product_attention(q, q, q, torch.zeros(8, 8, dtype=torch.bool, device="cuda"))


def forward():
    def hide_a_row(model, step, _):
        if step == 2:
            model.blocks[1].attn.hidden = model.blocks[1].attn.hidden.clone()
            model.blocks[1].attn.hidden[1, 3, 20] = True
        return 0

    train(hide_a_row)


def backward():
    train(lambda _, step, out: (out - out).sqrt().sum() * 0 if step == 1 else 0)  # backward


def optimizer():
    weight = nn.Parameter(torch.ones(8, device="cuda"))
    adam = torch.optim.Adam([weight], eps=0)
    (weight * 0).sum().backward()
    adam.step()  # adam


def overflow():
    x = torch.arange(64, dtype=torch.float16, device="cuda")
    large = x.exp()  # exp
    scaled = large * 0.5
    return scaled - scaled  # difference


def scaler():
    model = Model().cuda()
    sgd = torch.optim.SGD(model.parameters(), lr=1e-3)
    scaling = torch.amp.GradScaler(init_scale=2.0**40, backoff_factor=1 / 256)
    for _ in range(8):
        with torch.autocast("cuda", torch.float16):
            loss = model(torch.randn(2, LENGTH, WIDTH, device="cuda")).square().mean()
        sgd.zero_grad()
        scaling.scale(loss).backward()
        scaling.unscale_(sgd)
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        scaling.step(sgd)
        scaling.update()
    assert scaling.get_scale() < 2.0**40


def compiled():
    function = torch.compile(lambda x: (x - 1).log() * 2)  # compiled
    for value in (2.0, 3.0, 0.0):
        function(torch.full((4, 100), value, device="cuda"))


def triton_kernel():
    import triton
    import triton.language as tl

    globals()["tl"] = tl

    @triton.jit
    def square_root(x, y):
        offsets = tl.arange(0, 128)
        tl.store(y + offsets, tl.sqrt(tl.load(x + offsets)))

    x = torch.ones(128, device="cuda")
    x[77] = -1
    square_root[(1,)](x, torch.empty_like(x))  # triton


def graph():
    x = torch.ones(16, 16, device="cuda")
    (x.log() + 1).sum()
    replayed = torch.cuda.CUDAGraph()
    with torch.cuda.graph(replayed):
        y = (x * 2).log()  # graph
        total = (y + 1).sum()
    for replay in range(4):
        x[3, 5] = -1 if replay == 2 else 1
        replayed.replay()
    return total


def leak():
    kept = []

    def keep(_model, _step, out):
        kept.append(out.detach().clone())  # leak
        return 0

    train(keep, steps=8)


class Hoarder(nn.Module):
    def forward(self, _):
        return torch.empty(1 << 28, dtype=torch.uint8, device="cuda")  # hoard


def out_of_memory():
    torch.cuda.set_per_process_memory_fraction((1 << 30) / torch.cuda.mem_get_info()[1])
    held = nn.ModuleDict({"big": Hoarder()})
    held.forward = lambda: [held["big"](0) for _ in range(3)]
    tensors = [held(), [torch.empty(1 << 18, dtype=torch.uint8, device="cuda") for _ in range(64)][::2]]
    try:
        tensors.append(torch.empty(1 << 29, dtype=torch.uint8, device="cuda"))  # out-of-memory
    except torch.OutOfMemoryError:
        print(torch.cuda.max_memory_allocated(), torch.cuda.memory_reserved())


def streams(waits=False, records=False):
    side = torch.cuda.Stream()
    x = torch.ones(1 << 20, device="cuda")
    if waits:
        side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        y = x * 2  # side
    if records:
        x.record_stream(side)
    del x
    z = torch.zeros(1 << 20, device="cuda")  # reuse
    torch.cuda.synchronize()
    return y, z


def waste():
    x = torch.randn(1024, 1024, device="cuda")
    on_host = x.cpu()  # pageable
    x = on_host.cuda()  # round-trip
    return [x[row].sum().item() for row in range(5)]  # stall


def runs():
    def differ(_model, step, out):
        return out.mul(float(sys.argv[2])).mean() if step == 1 else 0  # differs

    train(differ, steps=3)


def profiled():
    train(steps=1)
    with torch.profiler.profile():
        train(steps=1)


def distributed():
    torch.distributed.init_process_group("nccl" if os.environ["WORLD_SIZE"] == "1" else "gloo")
    model = nn.parallel.DistributedDataParallel(Model().cuda())
    sgd = torch.optim.SGD(model.parameters(), lr=0.01)
    for _ in range(3):
        model(torch.randn(2, LENGTH, WIDTH, device="cuda")).square().mean().backward()
        sgd.step()
    torch.distributed.destroy_process_group()


def transformers_program():
    import transformers

    config = transformers.GPT2Config(n_layer=2, n_embd=128, n_head=4, vocab_size=1000, eos_token_id=None)
    model = transformers.GPT2LMHeadModel(config).cuda().bfloat16()
    adam = torch.optim.AdamW(model.parameters())
    tokens = torch.randint(1000, (4, 64), device="cuda")
    mask = torch.arange(64, device="cuda").lt(64 - torch.arange(4, device="cuda")[:, None]).long()
    for attention_mask in (None, mask, mask):
        model(tokens, attention_mask=attention_mask, labels=tokens).loss.backward()
        adam.step()
        adam.zero_grad()
    model.eval().generate(
        tokens, attention_mask=mask.flip(1), max_new_tokens=8, do_sample=True, top_k=10, pad_token_id=0
    )


def torchvision_program():
    import torchvision

    torch.backends.cudnn.benchmark = True
    model = torchvision.models.resnet18(num_classes=10).cuda()
    sgd = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    data = torchvision.datasets.FakeData(32, (3, 64, 64), transform=torchvision.transforms.ToTensor())
    for images, labels in torch.utils.data.DataLoader(data, 8, num_workers=2, pin_memory=True):
        out = model(images.cuda(non_blocking=True))
        nn.functional.cross_entropy(out, labels.cuda(non_blocking=True)).backward()
        sgd.step()
        sgd.zero_grad()


def reuse():
    streams(waits=True)


def ordered():
    streams(waits=True, records=True)


if __name__ == "__main__":
    torch.manual_seed(0)
    globals()[sys.argv[1]]()
